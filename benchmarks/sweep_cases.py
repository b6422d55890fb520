"""Every function that works on its data, over the main dtypes, signs and row lengths.

A case is a line of source, in which `xp` is the library and each single letter is one of INPUTS. PyTorch runs the same
line unless another follows " | ".
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from case import Call, Case, normal

import nd64 as nd
from nd64 import _core

ROW_LENGTHS = (3, 16, 100, 2500)


def _whole(n: int, low: int, high: int) -> Any:
    return np.random.default_rng(high).integers(low, high, n)


def _mixed(n: int, dtype: str, seed: int = 0) -> Any:
    """Of both signs, and never zero."""
    values = normal(*[1] * seed, n, dtype="complex128" if dtype[0] == "c" else "float64").ravel()
    return (np.copysign(np.ceil(abs(values) * 30), values) if dtype[0] == "i" else values).astype(dtype)


INPUTS: dict[str, Callable[[int, str], Any]] = {
    "a": _mixed,
    "b": partial(_mixed, seed=1),
    "c": partial(_mixed, seed=2),
    "p": lambda n, dtype: (abs(_mixed(n, dtype)) + 1).astype(dtype),
    "q": lambda n, dtype: (_mixed(n, dtype, 1) + np.sign(_mixed(n, dtype, 1))).astype(dtype),  # far from zero
    "u": lambda n, dtype: (np.tanh(_mixed(n, dtype)) * 0.99).astype(dtype),
    "o": lambda n, dtype: (1 + _mixed(n, dtype) / 4000).astype(dtype),  # whose products stay in range
    "h": lambda n, dtype: np.where(np.arange(n) % 7 == 3, np.nan, _mixed(n, dtype)).astype(dtype),
    "g": lambda n, dtype: np.linspace(-4, 4, n, dtype=dtype),
    "e": lambda n, dtype: _whole(n, 0, 5).astype(dtype if dtype[0] == "i" else "int32"),
    "k": lambda n, dtype: _whole(n, 0, 1000),
    "i": lambda n, dtype: _whole(n, 0, n),
    "m": lambda n, dtype: _whole(n, 0, 2) > 0,
    "z": lambda n, dtype: _mixed(n, "complex64" if dtype == "float32" else "complex128"),
}

FLOATS = ("float32", "float64")
ELEMENTWISE_DTYPES = (*FLOATS, "float16", "complex64", "int32", "int64", "int8")

# The operands of the operations that are not defined for any values.
OPERANDS = {
    **dict.fromkeys(["acos", "asin", "atanh"], "u"),
    **dict.fromkeys(["acosh", "log", "log10", "log1p", "log2", "sqrt"], "p"),
    **dict.fromkeys(["bitwise_left_shift", "bitwise_right_shift"], "a, e"),
    **dict.fromkeys(["divide", "floor_divide"], "a, q"),
    "reciprocal": "q",
    "clip": "a, -p, p",
    "where": "m, a, b",
}
# Its own `positive`, and `conj` of reals, hand back their argument.
IN_PYTORCH = {"bitwise_invert": "bitwise_not", "conj": "clone", "equal": "eq", "positive": "clone", "rint": "round"}

ARITHMETIC = """
    a ** 2; a ** 3; a * 3; a % 7; a // 7; a / 7; a > 0; xp.clip(a, -1, 1); xp.maximum(a, 0) | xp.relu(a)
    xp.divmod(a, b) | a // b, a % b; xp.isclose(a, b); xp.allclose(a, a); xp.array_equal(a, a) | xp.equal(a, a + 0)
"""

# Each is run for every row length, along the rows; and down the columns too, for the shortest and the longest.
ALONG_AXES = """
    xp.sum(a, axis); xp.mean(a, axis); xp.prod(o, axis); xp.amax(a, axis); xp.argmin(a, axis)
    xp.var(a, axis) | xp.var(a, axis, correction=0); xp.any(m, axis); xp.count_nonzero(m, axis)
    xp.nansum(h, axis); xp.nanmean(h, axis); xp.nanmax(h, axis); xp.nanstd(h, axis); xp.nanargmax(h, axis)
    xp.ptp(a, axis) | a.amax(axis) - a.amin(axis); xp.average(a, axis, p) | (a * p).sum(axis) / p.sum(axis)
    xp.linalg.vector_norm(a, axis=axis); xp.vecdot(a, b, axis=axis) | xp.linalg.vecdot(a, b, dim=axis)
    xp.cumsum(a, axis); xp.cumprod(o, axis); xp.maximum.accumulate(a, axis) | a.cummax(axis)[0]; xp.diff(a, 1, axis)
    xp.sort(a, axis) | a.sort(axis)[0]; xp.argsort(a, axis, stable=True) | a.argsort(dim=axis, stable=True)
    xp.median(a, axis) | a.median(axis)[0]; xp.quantile(a, 0.3, axis)
    xp.partition(a, 2, axis).take(2, axis) | a.kthvalue(3, axis)[0]
    xp.roll(a, 1, axis); xp.concatenate([a, b], axis); xp.repeat(a, 2, axis) | a.repeat_interleave(2, axis)
    xp.gradient(a, axis=axis); xp.trapezoid(a, axis=axis)
    special.softmax(a, axis); special.log_softmax(a, axis); special.logsumexp(a, axis)
    xp.fft.rfft(a, None, axis); xp.fft.fft(z, None, axis)
"""

OF_VECTORS = """
    xp.sum(a); xp.prod(o); xp.min(a); xp.argmax(a); xp.std(a) | a.std(correction=0); xp.nansum(h); xp.nanprod(o)
    xp.nanmin(h); xp.nanvar(h); xp.nanargmin(h); xp.median(a); xp.nanmedian(h); xp.percentile(a, [5, 50, 95])
    xp.nanquantile(h, 0.9); xp.average(a, weights=p) | a @ p / p.sum(); xp.sum(a, where=m) | (a * m).sum()
    xp.cumsum(a, 0); xp.cumprod(o, 0); xp.nancumsum(h); xp.dot(a, b); xp.vdot(a, b); xp.linalg.norm(a)
    xp.sort(a) | a.sort()[0]; xp.argsort(a, stable=True); xp.partition(a, 1000)[1000] | a.kthvalue(1001)[0]
    a[xp.argpartition(a, 1000)[1000]]; xp.lexsort((a, k)); xp.unique(a); xp.searchsorted(g[::6000] + 0, a)
    xp.searchsorted(g, a[:500_000]); xp.digitize(a, g[::600_000]) | xp.bucketize(a, g[::600_000] + 0, right=True)
    xp.histogram(a, 64, (-4, 4))[0] | xp.histc(a, 64, -4, 4); xp.histogram2d(a, b, 32, [(-4, 4)] * 2)[0]
    xp.bincount(k, a); xp.interp(a, g[::6000], b[::6000]); xp.polyval(b[:6], u); xp.polyfit(u, b, 3)
    xp.convolve(a, b[:5]); xp.convolve(a, b[:32], "same"); xp.correlate(a, b[:1000]); xp.unwrap(u * 5); xp.ediff1d(a)
    a[i]; a[m]; xp.extract(m, a); xp.select([m, a > 0], [a, b]); xp.choose(e % 3, [a, b, c])
    xp.nonzero(a) | a.nonzero(as_tuple=True)
    xp.piecewise(a, [m], [xp.exp, 0]); xp.delete(a, k[:100]); xp.insert(a, k[:100], 0); xp.append(a, b)
    xp.pad(a, 5); xp.stack([a, b], 1); xp.column_stack([a, b, c]); xp.tile(a, (2,)); xp.resize(a[:1000], len(a))
    xp.outer(a[:2500], b[:2400]); xp.vander(u[:1_000_000], 6); xp.where(m, a, 0); xp.round(a, decimals=4)
    xp.nan_to_num(h); xp.sinc(a); xp.i0(a); xp.float_power(p, b); p ** 1.7; xp.ldexp(a, e); xp.frexp(a); xp.modf(a)
    xp.spacing(a); xp.angle(z); xp.isposinf(a); special.erf(a); special.erfc(a); special.expit(a)
    xp.zeros_like(a) + 1; xp.full_like(a, 7); xp.copy(a) | a.clone(); xp.linspace(0, 1, len(a), dtype=a.dtype)
    xp.arange(len(a), dtype=a.dtype); xp.logspace(0, 1, len(a), dtype=a.dtype); xp.flip(a, (0,)) + 0 | a.flip(0)
    changed(xp.copyto, a, b, where=m) | xp.where(m, b, a); changed(xp.putmask, a, m, b); changed(xp.place, a, m, b)
    changed(xp.put, a, i[:1000], 0); changed(xp.add.at, a[:1000], k, b) | a[:1000].index_add(0, k, b)
    changed(xp.add.at, a, i, b) | a.index_add(0, i, b); xp.add.reduceat(a, xp.arange(0, len(a), 20))
    changed(xp.maximum.at, a[:1000], k, b) | a[:1000].scatter_reduce(0, k, b, "amax")
    xp.fft.rfft(a); xp.fft.rfft(a[: 2**22]); xp.fft.fft(z); xp.fft.ifft(z[: 2**22]); xp.fft.irfft(z[: 2**21 + 1])
    xp.fft.fft(z[:1_000_003]); xp.fft.fftshift(a)
"""

OF_INTEGERS = """
    xp.sum(a); xp.max(a); xp.cumsum(a, 0); xp.sort(a) | a.sort()[0]; xp.argsort(a, stable=True); xp.median(a)
    xp.unique(a); xp.unique(a, return_counts=True); xp.unique(a, return_inverse=True); xp.bincount(p)
    xp.isin(a, a[:4]); xp.isin(a, a[:1000]); xp.isin(i, i[:1_000_000]); xp.union1d(a, b); xp.intersect1d(a, b)
    xp.setdiff1d(a, e); xp.setxor1d(a, e); xp.bitwise_count(a); xp.unravel_index(p, (50, 40))
    xp.ravel_multi_index((e, p), (5, 2000))
"""

OF_MASKS = """
    xp.all(m + True); xp.count_nonzero(m); xp.flatnonzero(m); xp.argwhere(m); xp.packbits(m); m & m; ~m
    xp.unpackbits(m.view(xp.uint8)[:750_000]); xp.cumsum(m, 0)
"""

OF_MATRICES = """
    xp.pad(a, 2, "reflect") | xp.nn.functional.pad(a[None], [2] * 4, "reflect")[0]; xp.tril(a); xp.rot90(a) + 0
    xp.kron(a[:50, :50], b[:50, :48]) | xp.kron(a[:50, :50] + 0, b[:50, :48] + 0)
    xp.block([[a, b]]); xp.vstack([a, b])
    xp.take_along_axis(a, k, 1) | a.gather(1, k); changed(xp.put_along_axis, a, k, 0, 1) | a.scatter(1, k, 0)
    a[k[:, 0]]; a[:, k[0]]; xp.compress(m[0], a, 1) | a[:, m[0]]; xp.nonzero(m) | m.nonzero(as_tuple=True)
    xp.cross(a.reshape(-1, 3), b.reshape(-1, 3)) | xp.linalg.cross(a.reshape(-1, 3), b.reshape(-1, 3))
    xp.cov(a.reshape(-1, 50).T); xp.corrcoef(a.reshape(-1, 50).T); xp.inner(a, b[:8]); xp.matvec(a, b[0]) | a @ b[0]
    changed(xp.add.at, a.reshape(-1, 50)[:1000], k.ravel()[: a.size // 50], b.reshape(-1, 50))
        | a.reshape(-1, 50)[:1000].index_add(0, k.ravel()[: a.numel() // 50], b.reshape(-1, 50))
    xp.indices(a.shape); xp.triu_indices(len(a)) | xp.triu_indices(len(a), len(a)); xp.tri(*a.shape)
    xp.fft.fft2(z); xp.fft.rfft2(a); xp.fft.irfft2(z[:1024, :1025])
    xp.fft.fftn(z.ravel()[: 2**21].reshape(128, -1, 128))
"""


def _changed(function: Call, x: Any, *arguments: Any, **options: Any) -> Any:
    function(x := x.copy(), *arguments, **options)
    return x


def _special(xp: Any) -> Any:
    import scipy.special

    return scipy.special if xp is np else xp.special


def _as_call(source: str, letters: list[str], axis: int) -> Call:
    function = eval(f"lambda xp, special, {', '.join(letters)}: ({source})", {"axis": axis, "changed": _changed})
    return lambda xp, *arrays: function(xp, _special(xp), *arrays)


def _case(line: str, dtype: str, shape: tuple[int, ...], axis: int = 0) -> Case:
    source, _, in_pytorch = line.partition(" | ")
    letters = sorted({*re.findall(r"(?<![\w.])[a-z]\b", line)})
    name = re.sub(r"xp\.|special\.| \+ 0", "", re.sub(r"(?<!\w)axis(?!=)", str(axis), source))
    call = _as_call(source, letters, axis)
    return Case(
        "sweep",
        f"{name}, {dtype}" + (f", rows of {shape[1]}" if len(shape) > 1 else ""),
        lambda: [INPUTS[letter](int(np.prod(shape)), dtype).reshape(shape) for letter in letters],
        call,
        {"torch": _as_call(in_pytorch or source, letters, axis)},
        reference=call if "spacing" in source else None,  # whose answer depends on the dtype
        tolerance=4e-3 if dtype == "float16" else 1e-4,
        numpy_uses_blas=bool(re.search("dot|cov|corr|conv|norm|inner|matvec|polyfit", source)),
    )


def _lines(table: str) -> list[str]:
    return re.split(r"; |\n +", re.sub(r"\n +\|", " |", table.strip()))


def _elementwise(n: int) -> Iterator[Case]:
    """From the table of operations, for each dtype that NumPy and nd64 both take without making floats of integers."""
    for name, arity in _core.elementwise_ops().items():
        for dtype in ELEMENTWISE_DTYPES:
            operands = OPERANDS.get(name, ", ".join("abc"[:arity]))
            operands = operands if name != "pow" else "a, e" if dtype[0] == "i" else "p, b"
            theirs = "conj_physical" if (name, dtype) == ("conj", "complex64") else IN_PYTORCH.get(name, name)
            line = f"xp.{name}({operands}) | xp.{theirs}({operands})"
            try:
                sample = _case(line, dtype, (4,))
                results = [sample.call(xp, *sample.inputs()) for xp in (np, nd)]
            except TypeError:
                continue
            if dtype[0] != "i" or results[0].dtype.kind != "f":
                yield _case(line, dtype, (n,))


def all_cases(n: int) -> Iterator[Case]:
    yield from _elementwise(n)
    for table, dtypes, shape in [
        (ARITHMETIC, (*FLOATS, "int32", "int64"), (n,)),
        (OF_VECTORS, FLOATS, (n,)),
        (OF_INTEGERS, ("int32", "int64"), (n,)),
        (OF_MASKS, ("bool",), (n,)),
        (OF_MATRICES, FLOATS, (n // 2400, 2400)),
    ]:
        yield from (_case(line, dtype, shape) for line in _lines(table) for dtype in dtypes)
    for line in _lines(ALONG_AXES):
        for length in ROW_LENGTHS:
            yield from (_case(line, dtype, (n // length, length), 1) for dtype in FLOATS)
        yield from (_case(line, "float32", (n // length, length), 0) for length in (ROW_LENGTHS[0], ROW_LENGTHS[-1]))
