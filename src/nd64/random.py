"""Random arrays, filled in parallel.

The bits come from NumPy's generators, but the values are not those that NumPy gives for the same seed. A seed gives
the same values on any number of threads and on any CPU.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np

from nd64 import _core
from nd64._base.dtypes import bool_, finfo, float32, float64, iinfo, inexact_dtype, int64, uint64
from nd64._base.missing import no_such_name
from nd64._ops.elementwise import isfinite, log, where
from nd64._ops.indexing import take
from nd64._ops.joining import concat
from nd64._ops.searching import count_nonzero, searchsorted
from nd64._ops.sets import unique_all
from nd64._ops.sorting import argsort, sort, top_k
from nd64._ops.views import broadcast_shapes, broadcast_to, reshape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType, DTypeLike, Out, Shape

__all__ = ["Generator", "default_rng"]

Seed: TypeAlias = Union[
    int, Sequence[int], np.random.SeedSequence, np.random.BitGenerator, np.random.Generator, "Generator", None
]

_BLOCK = 1 << 18  # elements drawn from one stream; changing it changes what a seed gives
_SPARSEST_SHUFFLED = 8  # a sample of more than one value in so many is cut from a permutation
_HEADROOM = 32.0  # more than any standard normal value and an offset need; a power of two, which changes no digit
_LARGE_FLOAT32, _LARGE_FLOAT64 = finfo(float32).max / _HEADROOM, finfo(float64).max / _HEADROOM


def _shape_for(operation: str, size: Shape | None, out: Out, *parameters: NDArray) -> tuple[int, ...]:
    if size is not None:
        return _core.parse_shape(operation, size)
    return broadcast_shapes(*(x.shape for x in parameters)) if out is None else out.shape


def _with_headroom(first: NDArray, second: NDArray, dtype: DTypeLike) -> tuple[NDArray, NDArray, NDArray | None]:
    """Two parameters, reduced where they could overflow on the way to a value, and the factor that undoes it."""
    large = _LARGE_FLOAT32 if _core.dtype(dtype) == float32 else _LARGE_FLOAT64
    if all(abs(_core.item(x)) <= large if x.size == 1 else (abs(x) <= large).all() for x in (first, second)):
        return first, second, None
    room = where((abs(first) > large) | (abs(second) > large), _HEADROOM, 1.0)
    return first / room, second / room, room


class Generator:
    """A source of random arrays; get one from `default_rng`. Without a `size`, a method returns a 0-d array."""

    def __init__(self, bit_generator: np.random.BitGenerator) -> None:
        self.bit_generator = bit_generator

    def _fill(self, size: int, fill: Callable[[slice, np.random.BitGenerator], None]) -> None:
        """Fill a small array from our own stream, and each block of a large one from a stream seeded by ours."""
        if size <= _BLOCK:
            fill(slice(None), self.bit_generator)
            return
        entropy = self.bit_generator.random_raw(4).tolist()

        def fill_block(block: int) -> None:
            stream = np.random.SFC64(np.random.SeedSequence(entropy, spawn_key=(block,)))
            fill(slice(block * _BLOCK, (block + 1) * _BLOCK), stream)

        _core.parallel("random", fill_block, -(-size // _BLOCK))

    def _floats(self, operation: str, shape: Shape, dtype: DTypeLike, out: Out, *parameters: NDArray) -> _core.Result:
        if _core.dtype(dtype) not in (float32, float64):
            raise TypeError(f"{operation}: dtype must be float32 or float64, not {_core.dtype(dtype)}")
        result = _core.Result(operation, out, shape, dtype, parameters, exact=True, contiguous=True)
        for parameter in parameters:
            broadcast_to(parameter, result.array.shape)
        flat, normal = reshape(result.array, -1), operation.endswith("normal")
        self._fill(flat.size, lambda part, bits: _core.fill_random_floats(flat[part], bits, normal))
        return result

    def _scaled(
        self,
        operation: str,
        offset: NDArray,
        scale: NDArray,
        room: NDArray | None,
        size: Shape | None,
        dtype: DTypeLike,
        out: Out,
    ) -> NDArray:
        result = self._floats(operation, _shape_for(operation, size, out, offset, scale), dtype, out, offset, scale)
        values = result.array
        values *= scale.astype(dtype, copy=False)
        values += offset.astype(dtype, copy=False)
        if room is not None:
            values *= room
        return result.done()

    def random(self, size: Shape | None = None, dtype: DTypeLike = float64, out: Out = None) -> NDArray:
        """Uniform values in [0, 1), as float32 or float64."""
        return self._floats("random", _shape_for("random", size, out), dtype, out).done()

    def standard_normal(self, size: Shape | None = None, dtype: DTypeLike = float64, out: Out = None) -> NDArray:
        """Normal values with mean 0 and standard deviation 1, as float32 or float64."""
        return self._floats("standard_normal", _shape_for("standard_normal", size, out), dtype, out).done()

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Shape | None = None,
        *,
        dtype: DTypeLike = float64,
        out: Out = None,
    ) -> NDArray:
        """Uniform values from `low` to `high`, which broadcast."""
        low, high, room = _with_headroom(_core.asarray(low).astype(float64), _core.asarray(high), dtype)
        width = high - low
        if not (isfinite(width) & (width >= 0)).all():
            raise ValueError("uniform: high - low must be finite and not negative")
        return self._scaled("uniform", low, width, room, size, dtype, out)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Shape | None = None,
        *,
        dtype: DTypeLike = float64,
        out: Out = None,
    ) -> NDArray:
        """Normal values with mean `loc` and standard deviation `scale`, which broadcast."""
        scale = _core.asarray(scale)
        if (scale < 0).any():
            raise ValueError("normal: scale must not be negative")
        return self._scaled("normal", *_with_headroom(_core.asarray(loc), scale, dtype), size, dtype, out)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Shape | None = None,
        dtype: DTypeLike = int64,
        endpoint: bool = False,
        *,
        out: Out = None,
    ) -> NDArray:
        """Unbiased integers in [low, high), or in [0, low) without `high`. `endpoint` includes the upper bound."""
        dtype = _core.dtype(dtype)
        if dtype.kind not in "biu":
            raise TypeError(f"integers: dtype must be an integer type, not {dtype}")
        low, high = (0, low) if high is None else (low, high)
        least, most = _bound(low, 0, dtype), _bound(high, not endpoint, dtype)
        result = _core.Result(
            "integers", out, _shape_for("integers", size, out, least, most), dtype, exact=True, contiguous=True
        )
        if result.array.size and (least > most).any():
            raise ValueError(f"integers: there are none from {low} to {high}")
        least, most = (reshape(broadcast_to(x, result.array.shape), -1) for x in (least, most))
        flat = reshape(result.array, -1)
        self._fill(flat.size, lambda part, bits: _core.fill_random_integers(flat[part], bits, least[part], most[part]))
        return result.done()

    def permutation(self, x: int | ArrayLike, axis: int = 0, *, out: Out = None) -> NDArray:
        """The integers below `x` in random order, or a copy of the array `x` shuffled along an axis."""
        values = _core.asarray(x)
        count = (
            operator.index(values)
            if values.ndim == 0
            else values.shape[_core.normalize_axis("permutation", axis, values.ndim)]
        )
        # Sorting random keys runs in parallel and out of core, which swapping elements does not.
        keys = self.integers(2**64, size=count, dtype=uint64)
        return argsort(keys, out=out) if values.ndim == 0 else take(values, argsort(keys), axis=axis, out=out)

    def shuffle(self, x: NDArray, axis: int = 0) -> None:
        """Shuffle an array in place along an axis, by way of a copy. A list is shuffled too."""
        if isinstance(x, list):
            x[:] = [x[i] for i in self.permutation(len(x)).tolist()]
        else:
            self.permutation(x, _core.normalize_axis("shuffle", axis, x.ndim), out=x)

    def _distinct(self, population: int, count: int) -> NDArray:
        """The first distinct values of a stream of draws, which for a small sample is far less work than a shuffle."""
        if count > population // _SPARSEST_SHUFFLED:
            return self.permutation(population)[:count].copy()
        drawn = _core.empty("choice", 0, int64)
        while drawn.size < count:
            drawn = concat([drawn, self.integers(population, size=2 * (count - drawn.size))])
            drawn = drawn[sort(unique_all(drawn).indices)]
        return drawn[:count]

    def _weighted(self, population: int, count: int, p: NDArray, replace: bool) -> NDArray:
        if p.shape != (population,) or not p.min(initial=0) >= 0:
            raise ValueError(f"choice: p must be a vector of {population} probabilities, none negative or NaN")
        if abs((total := float(p.sum(dtype=float64))) - 1) > math.sqrt(finfo(inexact_dtype(p.dtype)).eps):
            raise ValueError(f"choice: the probabilities add up to {total}, not 1")
        if replace:
            ends = p.cumsum(dtype=float64)
            return searchsorted(ends / ends[-1], self.random(count), "right")
        if (possible := int(count_nonzero(p))) < count:
            raise ValueError(f"choice: {count} distinct values cannot be drawn, since only {possible} are possible")
        # Each value arrives after an exponential wait at its own rate, and the first to arrive are taken.
        return top_k(log(p.astype(float64)) - log(-log(self.random(population))), count).indices

    def choice(
        self,
        a: int | ArrayLike,
        size: Shape | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> NDArray:
        """A sample of the integers below `a`, or of the array `a` along an axis, with probabilities `p`.

        It is in random order, whatever `shuffle` is.
        """
        values, shape = _core.asarray(a), _shape_for("choice", size, None)
        count = math.prod(shape)
        population = (
            values.shape[_core.normalize_axis("choice", axis, values.ndim)] if values.ndim else operator.index(values)
        )
        if population < (min(count, 1) if replace else count):
            raise ValueError(
                f"choice: {count} values cannot be drawn from {population}{'' if replace else ' without replacement'}"
            )
        if p is not None:
            picks = self._weighted(population, count, _core.asarray(p), replace)
        else:
            picks = self.integers(max(population, 1), size=count) if replace else self._distinct(population, count)
        return take(values, reshape(picks, shape), axis) if values.ndim else reshape(picks, shape)


def _bound(value: ArrayLike, excess: int, dtype: DType) -> NDArray:
    """`value - excess` as `dtype`, which must hold it."""
    lowest, highest = (0, 1) if dtype == bool_ else (iinfo(dtype).min, iinfo(dtype).max)
    bound = int(value) if isinstance(value, int | float) else _core.asarray(value)
    extremes = (bound,) if isinstance(bound, int) else (int(bound.min()), int(bound.max())) if bound.size else ()
    if not all(lowest <= extreme - excess <= highest for extreme in extremes):
        raise ValueError(f"integers: the bound {value} leaves no range within {dtype}")
    return _core.as_values(bound - int(excess), dtype).astype(dtype, copy=False)


def default_rng(seed: Seed = None) -> Generator:
    """A generator from a seed, a NumPy generator or fresh entropy. One of ours is returned as it is."""
    return seed if isinstance(seed, Generator) else Generator(np.random.default_rng(seed).bit_generator)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise no_such_name("random", name)
