"""Every public function, across 2**31 and 2**32.

Each row of the table is a check on a vector that is zero but for six marks. It is run on two such vectors:

- spread: twelve elements that lie more than 2**32 apart from first to last, for offsets and strides;
- long: 2**32 + 8 elements, marked on both sides of each boundary and at both ends, for counts and positions.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from support import native_only, needs_numpy_2, own_functions

import nd64 as nd
from nd64 import _core

MARKS = [3, 5, 1, 6, 2, 4]
LONG = 2**32 + 8


class Marked(NamedTuple):
    x: nd.NDArray  # int8
    at: list  # where the marks are

    @property
    def n(self):
        return self.x.size

    def holds(self, result, values=MARKS, elsewhere=0):
        """Whether a result of the vector's shape has these values at the marks, and that one just beside them."""
        found = np.asarray(nd.reshape(result, self.n)[[*self.at, self.at[4] + 1]]).astype(float)
        return np.allclose(found, np.array([*values, elsewhere], float), rtol=2e-3, equal_nan=True)


def spread():
    x = nd.zeros(12 << 29, dtype=nd.int8)[:: 1 << 29]
    x[[0, 3, 4, 7, 8, 11]] = MARKS
    return Marked(x, [0, 3, 4, 7, 8, 11])


def long():
    x, at = nd.zeros(LONG, dtype=nd.int8), [0, 2**31 - 1, 2**31, 2**32 - 1, 2**32, LONG - 1]
    x[at] = MARKS
    return Marked(x, at)


def elementwise(name, arity, m):
    extra = [2, 5][: arity - 1] if name != "where" else [np.int8(2), np.int8(5)]
    small = getattr(nd, name)(np.int8([*MARKS, 0]), *extra).tolist()
    return m.holds(getattr(nd, name)(m.x, *extra), small[:-1], small[-1])


def close(result, expected):
    return np.allclose(np.asarray(result), expected, rtol=1e-3, atol=0)


def column(m):
    return m.x[:, None]


def variance(m):
    return 91 / m.n - (21 / m.n) ** 2


def through_a_file(m, path):
    nd.save(path, m.x)
    nd.append(path, nd.asarray([9], dtype=nd.int8))
    loaded = nd.load(path, mmap="r")
    return nd.inspect(path).tensors[0].shape == (m.n + 1,) and m.holds(loaded[:-1]) and loaded[-1] == 9


def created(m, path):
    x = nd.create(path, m.n, nd.int8)
    x[m.at] = MARKS
    return m.holds(np.load(path, "r"))


def random_fill(method, m, **options):
    tail = getattr(nd.random.default_rng(0), method)(size=m.n, **options)[-8:]
    return nd.unique_values(tail).size > 4


# These cost little even on the long vector, since its zeros are never touched.
READING = {
    "all": lambda m: not nd.all(m.x) and nd.all(nd.broadcast_to(True, m.n)),
    "any": lambda m: nd.any(m.x[m.at[4] + 1 :]) and not nd.any(m.x[1 : m.at[1]]),
    "argmax": lambda m: nd.argmax(m.x) == m.at[3] and nd.argmax(m.x[::-1][: m.n - m.at[4]]) == 0,
    "asarray": lambda m: m.holds(nd.asarray(np.asarray(m.x))),
    "broadcast_arrays": lambda m: m.holds(nd.broadcast_arrays(m.x, [[0], [0]])[0][1]),
    "broadcast_shapes": lambda m: nd.broadcast_shapes((m.n,), (2, 1)) == (2, m.n),
    "broadcast_to": lambda m: m.holds(nd.broadcast_to(m.x, (3, m.n))[2]),
    "count_nonzero": lambda m: nd.count_nonzero(nd.broadcast_to(1, m.n)) == m.n,
    "empty": lambda m: nd.empty(m.n, dtype=nd.int8).size == m.n,
    "empty_like": lambda m: nd.empty_like(m.x).size == m.n,
    "expand_dims": lambda m: m.holds(nd.expand_dims(m.x, 1)[:, 0]),
    "eye": lambda m: nd.eye(2, m.n, k=m.n - 2, dtype=nd.int8)[:, -2:].tolist() == [[1, 0], [0, 1]],
    "flip": lambda m: nd.flip(m.x)[[m.n - 1 - at for at in m.at]].tolist() == MARKS,
    "from_dlpack": lambda m: m.holds(nd.from_dlpack(m.x)),
    "imag": lambda m: m.holds(nd.imag(m.x), [0] * 6),
    "linalg.diagonal": lambda m: m.holds(nd.linalg.diagonal(m.x[:, None, None])),
    "matrix_transpose": lambda m: m.holds(nd.matrix_transpose(column(m))[0]),
    "max": lambda m: nd.max(m.x) == 6 and nd.max(m.x[m.at[4] :]) == 4,
    "moveaxis": lambda m: m.holds(nd.moveaxis(column(m), 0, 1)[0]),
    "nonzero": lambda m: nd.nonzero(m.x)[0].tolist() == m.at,
    "permute_dims": lambda m: m.holds(nd.permute_dims(column(m), (1, 0))[0]),
    "real": lambda m: m.holds(nd.real(m.x)),
    "reshape": lambda m: nd.reshape(m.x, (-1, 4))[m.at[4] // 4, 0] == 2,
    "squeeze": lambda m: m.holds(nd.squeeze(column(m), 1)),
    "sum": lambda m: nd.sum(m.x) == 21,
    "take": lambda m: nd.take(m.x, m.at).tolist() == MARKS,
    "take_along_axis": lambda m: nd.take_along_axis(m.x, m.at).tolist() == MARKS,
    "transpose": lambda m: m.holds(nd.transpose(column(m))[0]),
    "unstack": lambda m: nd.unstack(nd.reshape(m.x, (2, -1)))[1][-1] == 4,
    "zeros": lambda m: m.holds(nd.zeros(m.n, dtype=nd.int8), [0] * 6),
    "zeros_like": lambda m: m.holds(nd.zeros_like(m.x), [0] * 6),
}

# On the long vector these take real memory, disk or time.
WORKING = {
    **{name: partial(elementwise, name, arity) for name, arity in _core.elementwise_ops().items()},
    "allclose": lambda m: not nd.allclose(m.x[m.at[4] + 1 :], 0) and nd.allclose(m.x, 0, atol=6),
    "arange": lambda m: nd.arange(-8, m.n - 8, dtype=nd.float32)[-1] == np.float32(m.n - 9),
    "argmin": lambda m: nd.argmin(-m.x[::-1]) == m.n - 1 - m.at[3] and nd.argmin(m.x[m.at[3] :]) == 2,
    "argsort": lambda m: nd.argsort(m.x)[-7:].tolist() == [m.n - 2, *(m.at[i] for i in np.argsort(MARKS))],
    "array": lambda m: m.holds(nd.array(m.x)),
    "astype": lambda m: m.holds(nd.astype(m.x, nd.float16)),
    "batches": lambda m: [b[-1].item() for (b,) in nd.batches(m.x, batch_size=m.at[2])] == [5, 6, 4],
    "bincount": lambda m: nd.bincount(m.x).tolist() == [m.n - 6] + [1] * 6,
    "concat": lambda m: m.holds(nd.concat([m.x[:1], m.x])[1:]),
    "cumulative_prod": lambda m: m.holds(nd.cumulative_prod(m.x | 1, dtype=nd.int8), [3, 15, 15, 105, 59, 39], 59),
    "cumulative_sum": lambda m: m.holds(nd.cumulative_sum(m.x, dtype=nd.int8), np.cumsum(MARKS), 17),
    "diff": lambda m: m.holds(nd.diff(m.x, prepend=np.int8(0)), [3, 5, -4, 6, -4, 4], -2),
    "dot": lambda m: nd.dot(m.x, m.x) == 91,
    "fft.fftshift": lambda m: nd.fft.fftshift(m.x)[[(at + m.n // 2) % m.n for at in m.at]].tolist() == MARKS,
    "fft.ifftshift": lambda m: nd.fft.ifftshift(m.x)[[at - m.n // 2 for at in m.at]].tolist() == MARKS,
    "fft.fftfreq": lambda m: close(nd.fft.fftfreq(m.n, dtype=nd.float32)[[m.n // 2, -1]], [-0.5, -1 / m.n]),
    "fft.rfftfreq": lambda m: close(nd.fft.rfftfreq(2 * m.n, dtype=nd.float16)[-1], 0.5),
    "corrcoef": lambda m: close(nd.corrcoef(m.x, -nd.lazy(m.x)), [[1, -1], [-1, 1]]),
    "cov": lambda m: close(nd.cov(m.x, bias=True), variance(m)),
    "full": lambda m: m.holds(nd.full(m.n, np.int8(7)), [7] * 6, 7),
    "full_like": lambda m: m.holds(nd.full_like(m.x, 7), [7] * 6, 7),
    "histogram": lambda m: nd.histogram(m.x, 2)[0].tolist() == [m.n - 4, 4],
    "isin": lambda m: m.holds(nd.isin(m.x, [2]), [0, 0, 0, 0, 1, 0]),
    "knn": lambda m: nd.knn(np.float32([2.25]), column(m), 2).indices.tolist() == [m.at[4], m.at[0]],
    "lazy": lambda m: (z := nd.lazy(m.x)[::-1] * 2 + 1).sum() == m.n + 42 and m.holds((z // 2)[::-1].compute()),
    "linalg.gemm": lambda m: nd.linalg.gemm(column(m), column(m), transpose_a=True) == 91,
    "linalg.lstsq": lambda m: close(nd.linalg.lstsq(column(m), nd.lazy(m.x) * 2).solution, 2),
    "linalg.matrix_rank": lambda m: nd.linalg.matrix_rank(m.x[None]) == 1,
    "linalg.pca": lambda m: close(nd.linalg.pca(column(m)).variances, variance(m) * m.n / (m.n - 1)),
    "linalg.svdvals": lambda m: close(nd.linalg.svdvals(column(m)), 91**0.5),
    "linalg.matrix_norm": lambda m: close(nd.linalg.matrix_norm(column(m)), 91**0.5),
    "linalg.norm": lambda m: close(nd.linalg.norm(m.x), 91**0.5),
    "linalg.outer": lambda m: m.holds(nd.linalg.outer(m.x, np.int8([1]))),
    "linalg.syrk": lambda m: nd.linalg.syrk(m.x[None]) == 91,
    "linalg.trace": lambda m: m.holds(nd.linalg.trace(m.x[:, None, None], dtype=nd.int8)),
    "linalg.vector_norm": lambda m: nd.linalg.vector_norm(m.x, ord=1) == 21,
    "linspace": lambda m: close(nd.linspace(0, 1, m.n, dtype=nd.float16)[m.at], np.array(m.at) / (m.n - 1)),
    "map_blocks": lambda m: m.holds(nd.map_blocks(nd.positive, m.x)),
    "matmul": lambda m: m.holds(nd.matmul(column(m), np.int8([1]))),
    "mean": lambda m: close(nd.mean(m.x), 21 / m.n),
    "median": lambda m: nd.median(m.x) == (0 if m.n > 12 else 0.5),
    "meshgrid": lambda m: m.holds(nd.meshgrid(m.x)[0]),
    "min": lambda m: nd.min(-m.x) == -6,
    "nanmax": lambda m: nd.nanmax(m.x.astype(nd.float16)) == 6,
    "nanmean": lambda m: close(nd.nanmean(m.x), 21 / m.n),
    "nanmin": lambda m: nd.nanmin((-m.x).astype(nd.float16)) == -6,
    "nanstd": lambda m: close(nd.nanstd(m.x), variance(m) ** 0.5),
    "nansum": lambda m: nd.nansum(m.x, dtype=nd.float32) == 21,
    "nanvar": lambda m: close(nd.nanvar(m.x), variance(m)),
    "ones": lambda m: m.holds(nd.ones(m.n, dtype=nd.int8), [1] * 6, 1),
    "ones_like": lambda m: m.holds(nd.ones_like(m.x), [1] * 6, 1),
    "prod": lambda m: nd.prod(nd.maximum(m.x, 1)) == 720,
    "quantile": lambda m: nd.quantile(m.x, 1 - 1.5 / m.n, method="lower") == 4,
    "random.Generator.integers": lambda m: random_fill("integers", m, low=256, dtype=nd.uint8),
    "random.Generator.normal": lambda m: random_fill("normal", m, dtype=nd.float32),
    "random.Generator.random": lambda m: random_fill("random", m, dtype=nd.float32),
    "random.Generator.standard_normal": lambda m: random_fill("standard_normal", m, dtype=nd.float32),
    "random.Generator.uniform": lambda m: random_fill("uniform", m, dtype=nd.float32),
    "repeat": lambda m: m.holds(nd.repeat(m.x, 2)[1::2]),
    "roll": lambda m: nd.roll(m.x, m.at[2])[[(at + m.at[2]) % m.n for at in m.at]].tolist() == MARKS,
    "searchsorted": lambda m: nd.searchsorted(nd.sort(m.x), np.int8([1, 9])).tolist() == [m.n - 6, m.n],
    "sort": lambda m: nd.sort(m.x)[-7:].tolist() == list(range(7)),
    "stack": lambda m: m.holds(nd.stack([m.x, m.x])[1]),
    "std": lambda m: close(nd.std(m.x), variance(m) ** 0.5),
    "tensordot": lambda m: nd.tensordot(m.x, m.x, axes=1) == 91,
    "tile": lambda m: m.holds(nd.tile(m.x, 2)[m.n :]),
    "top_k": lambda m: nd.top_k(m.x, 6).indices.tolist() == [m.at[i] for i in np.argsort(MARKS)[::-1]],
    "tril": lambda m: m.holds(nd.tril(m.x[None], k=m.at[4]), [*MARKS[:5], 0]),
    "triu": lambda m: m.holds(nd.triu(m.x[None], k=m.at[2]), [0, 0, *MARKS[2:]]),
    "unique_counts": lambda m: nd.unique_counts(m.x).counts.tolist() == [m.n - 6] + [1] * 6,
    "unique_values": lambda m: nd.unique_values(m.x).tolist() == list(range(7)),
    "var": lambda m: close(nd.var(m.x), variance(m)),
    "vecdot": lambda m: nd.vecdot(m.x, m.x) == 91,
}

# Those of NumPy's other functions that make positions or counts of their own.
WORKING |= {
    "argwhere": lambda m: nd.argwhere(m.x).tolist() == [[at] for at in m.at],
    "array_equal": lambda m: nd.array_equal(m.x, m.x) and not nd.array_equal(m.x[1:], nd.roll(m.x[1:], 1)),
    "array_split": lambda m: [part[0].item() for part in nd.array_split(m.x, m.at[1:])] == MARKS,
    "average": lambda m: close(nd.average(m.x, weights=m.x), 91 / 21),
    "convolve": lambda m: m.holds(nd.convolve(m.x, np.int8([0, 2]))[1:], [2 * mark for mark in MARKS]),
    "einsum": lambda m: nd.einsum("i,i", m.x, m.x) == 91,
    "flatnonzero": lambda m: nd.flatnonzero(m.x).tolist() == m.at,
    "nanargmax": lambda m: nd.nanargmax(m.x.astype(nd.float16)) == m.at[3],
    "packbits": lambda m: m.holds(nd.unpackbits(nd.packbits(m.x), count=m.n), [1] * 6),
    "pad": lambda m: m.holds(nd.pad(m.x, (0, 2), "wrap")[:-2]) and nd.pad(m.x, 1, "edge")[-1] == 4,
    "put": lambda m: nd.put(m.x, m.at[::-1], MARKS) or m.holds(m.x, MARKS[::-1]),
    "ravel_multi_index": lambda m: nd.ravel_multi_index(np.divmod(m.at, 4), (m.n // 4, 4)).tolist() == m.at,
    "trim_zeros": lambda m: nd.trim_zeros(m.x[1:-1]).size == m.at[4] - m.at[1] + 1,
    "unravel_index": lambda m: nd.unravel_index(m.at, (m.n, 1))[0].tolist() == m.at,
    "ufunc methods": lambda m: nd.add.at(m.x, m.at, 1) or nd.add.reduceat(m.x, m.at[::2]).tolist() == [10, 9, 8],
}
FILES = {
    "save": through_a_file,
    "load": through_a_file,
    "inspect": through_a_file,
    "append": through_a_file,
    "create": created,
}

# At full length these would hold several arrays of 32 GiB or more, or factor a matrix of order 65536, so only the
# spread form is run: on a matrix whose rows are 2**31 elements apart, against the same call on a compact copy.
SPREAD_ONLY = {
    **{f"fft.{name}": getattr(nd.fft, name) for name in nd.fft.__all__ if not name.endswith(("freq", "shift"))},
    **{
        f"linalg.{name}": getattr(nd.linalg, name)
        for name in (
            "cholesky",
            "det",
            "eig",
            "eigh",
            "eigvals",
            "eigvalsh",
            "inv",
            "pinv",
            "qr",
            "slogdet",
            "svd",
        )
    },
    **{
        f"linalg.{name}": lambda a, name=name: getattr(nd.linalg, name)(a, a)
        for name in ("cho_solve", "cross", "solve", "trmm", "trsm")
    },
    "linalg.matrix_power": lambda a: nd.linalg.matrix_power(a, 3),
    "linalg.truncated_svd": lambda a: nd.linalg.truncated_svd(a, 2),
    "random.Generator.permutation": lambda a: nd.random.default_rng(0).permutation(a),
    "unique_all": nd.unique_all,
    "unique_inverse": nd.unique_inverse,
    "linalg.cond": nd.linalg.cond,
    "linalg.multi_dot": lambda a: nd.linalg.multi_dot([a, a, a]),
    "random.Generator.choice": lambda a: nd.random.default_rng(0).choice(a, 9),
    "random.Generator.shuffle": lambda a: nd.random.default_rng(0).shuffle(a) or a,
    **{f"special.{name}": getattr(nd.special, name) for name in nd.special.__all__},
}

EXEMPT = {
    **dict.fromkeys(("can_cast", "finfo", "iinfo", "isdtype", "result_type"), "it looks only at dtypes"),
    **dict.fromkeys(("config", "show_config", "__array_namespace_info__", "random.default_rng"), "it has no array"),
    **{
        f"linalg.{name}": "it is the top-level function"
        for name in ("matmul", "matrix_transpose", "tensordot", "vecdot")
    },
}


@needs_numpy_2
def test_the_table_covers_the_public_namespace():
    """The rest of NumPy's functions get the spread form in numpy_names/test_calls.py."""
    listed = {*READING, *WORKING, *FILES, *SPREAD_ONLY, *EXEMPT} - {"ufunc methods"}
    assert listed <= own_functions() <= listed | {name for name in nd.__all__ if hasattr(np, name)}


@pytest.mark.parametrize("name", READING | WORKING)
def test_spread(name):
    assert (READING | WORKING)[name](spread())


@pytest.mark.parametrize("name", SPREAD_ONLY)
def test_spread_matrices(name):
    compact = nd.asarray([[4, 1, 0], [1, 3, 1], [0, 1, 2]], dtype=nd.float32)
    wide = nd.zeros((3, 2**31 + 8), dtype=nd.float32)[:, -3:]
    wide[...] = compact
    results = [SPREAD_ONLY[name](a) for a in (wide, compact)]
    for ours, expected in zip(*(r if isinstance(r, tuple) else (r,) for r in results), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "name",
    [
        *(pytest.param(name, marks=native_only) for name in READING),
        *(pytest.param(name, marks=pytest.mark.large) for name in WORKING),
    ],
)
def test_long(name):
    assert (READING | WORKING)[name](long())


@pytest.mark.parametrize("check", dict.fromkeys(FILES.values()))
@pytest.mark.parametrize("vector", [spread, pytest.param(long, marks=pytest.mark.large)])
def test_files(check, vector, tmp_path):
    assert check(vector(), tmp_path / "x.npy")
    (tmp_path / "x.npy").unlink()
