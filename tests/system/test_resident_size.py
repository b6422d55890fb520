"""Every public function, on a mapped file many times the memory limit, stored by rows and by columns."""

from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from support import native_only, own_functions

import nd64 as nd
from nd64 import _core

ROWS, COLUMNS, SIDE = 49152, 1024, 16  # 192 MiB of float32
LIMIT_MIB = 8
ALLOWANCE_MIB = 104  # the limit, the window of 32 MiB and its overshoot, and two threads' working memory


class Inputs(NamedTuple):
    x: nd.NDArray  # float32 in [0, 1)
    whole: nd.NDArray  # int32 below 2**30
    stack: nd.NDArray  # positive diagonal matrices
    folder: Path

    @property
    def vector(self):
        return self.x.ravel("C" if self.x.flags.c_contiguous else "F")


@pytest.fixture(scope="module", params=["C", "F"])
def inputs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mapped")

    def mapped(name, shape, dtype):
        np.lib.format.open_memmap(folder / name, "w+", dtype, shape, request.param == "F")
        return nd.load(folder / name, mmap="r+")

    x = mapped("x.npy", (ROWS, COLUMNS), np.float32)
    stack = mapped("stack.npy", (x.size // SIDE**2, SIDE, SIDE), np.float32)
    nd.random.default_rng(0).random(dtype=nd.float32, out=x if request.param == "C" else x.T)
    stack[...] = np.diag(np.linspace(1, 2, SIDE, dtype=np.float32))
    x, stack = (nd.load(folder / name, mmap="r") for name in ("x.npy", "stack.npy"))
    yield Inputs(x, x.view(nd.int32), stack, folder)
    for path in folder.iterdir():
        path.unlink()


def elementwise(name, arity):
    return lambda i: getattr(nd, name)(*[i.whole if name.startswith(("bitwise", "gcd", "lcm")) else i.x] * arity)


def on_each_axis(i, function):
    for axis in (0, 1):
        function(i.x, axis=axis)


def each(names, call):
    """Rows for functions that are called alike."""
    return {name: partial(call, function=attrgetter(name)(nd)) for name in names.split()}


def in_module(module, names):
    return " ".join(f"{module}.{name}" for name in names.split())


def assigned(i):
    copy = i.x.copy("K")
    copy[i.x > 0.999] = copy[shuffled(ROWS)] = copy[shuffled(ROWS), shuffled(ROWS) % COLUMNS] = 1


def shuffled(extent):
    return np.random.default_rng(0).permutation(extent)


def through_a_file(i):
    path = i.folder / "saved.npy"
    nd.save(path, i.x[:1].copy(), sync=False)
    nd.append(path, i.x)
    nd.save(path, i.x, sync=False)
    nd.inspect(path), nd.load(path).sum()
    path.unlink()


def created(i):
    nd.create(i.folder / "created.npy", i.x.shape, i.x.dtype)[...] = i.x
    (i.folder / "created.npy").unlink()


def ufunc_methods(i):
    nd.maximum.accumulate(i.x), nd.add.reduceat(i.x, nd.arange(0, ROWS, 2)), nd.hypot.reduce(i.x[: ROWS // 4])
    nd.add.at(nd.zeros(1024), i.whole & 1023, i.x)
    nd.maximum.at(nd.zeros((7, COLUMNS), nd.float32), shuffled(ROWS) % 7, i.x)


def drawn(method, *arguments, **options):
    return lambda i: getattr(nd.random.default_rng(0), method)(*arguments, size=i.x.shape, **options)


REDUCTIONS = """all any argmax argmin count_nonzero max mean median min nanmax nanmean nanmin nanstd nansum nanvar prod
    std sum var linalg.vector_norm"""
OF_ONE_ARRAY = """array asarray empty_like flip from_dlpack imag matrix_transpose ones_like real squeeze transpose tril
    triu unique_all unique_counts unique_values zeros_like"""
OF_ONE_STACK = """cholesky det diagonal eig eigh eigvals eigvalsh inv matrix_norm matrix_rank matrix_transpose pinv qr
    slogdet svd svdvals trace"""

CALLS = {
    **{name: elementwise(name, arity) for name, arity in _core.elementwise_ops().items()},
    **each("argsort cumulative_prod cumulative_sum diff sort", on_each_axis),
    **each(REDUCTIONS, lambda i, function: (function(i.x), on_each_axis(i, function))),
    **each(OF_ONE_ARRAY, lambda i, function: function(i.x)),
    **each(in_module("linalg", OF_ONE_STACK), lambda i, function: function(i.stack)),
    **each(
        in_module("linalg", "cho_solve matmul solve trmm trsm vecdot"), lambda i, function: function(i.stack, i.stack)
    ),
    **each(in_module("fft", "fft ifft rfft ihfft"), on_each_axis),
    **each("fft.irfft fft.hfft", lambda i, function: function(i.x, n=ROWS, axis=0)),
    **each(in_module("fft", "fftn ifftn rfftn irfftn fftshift ifftshift"), lambda i, function: function(i.x)),
    **each("fft.fftfreq fft.rfftfreq", lambda i, function: function(i.x.size)),
    **each("empty ones zeros", lambda i, function: function(i.x.shape, dtype=nd.float32).sum()),
    **dict.fromkeys(("save", "append", "load", "inspect"), through_a_file),
    **{
        name: drawn(name.rpartition(".")[2], dtype=nd.float32)
        for name in in_module("random.Generator", "normal random standard_normal uniform").split()
    },
    **each("corrcoef cov", lambda i, function: function(i.x[:, :256], rowvar=False)),
    **each("linalg.pca linalg.truncated_svd", lambda i, function: function(i.x[:, :256], 4)),
    "allclose": lambda i: nd.allclose(i.x, i.x),
    "arange": lambda i: nd.arange(i.x.size, dtype=nd.int32),
    "astype": lambda i: nd.astype(i.x, nd.float16),
    "batches": lambda i: [all(len(b) for (b,) in nd.batches(i.x, batch_size=2048, shuffle=s)) for s in (False, True)],
    "bincount": lambda i: nd.bincount(i.vector.view(nd.int32) & (2**24 - 1), i.vector),
    "broadcast_arrays": lambda i: nd.broadcast_arrays(i.x, i.x[0]),
    "broadcast_to": lambda i: nd.broadcast_to(i.x, (2, ROWS, COLUMNS)).sum(),
    "concat": lambda i: [nd.concat([i.x, i.x], axis=axis).shape for axis in (0, 1, None)],
    "create": created,
    "dot": lambda i: (nd.dot(i.x, i.x[0]), nd.dot(i.x[:, 0], i.x), nd.dot(i.vector, i.vector)),
    "expand_dims": lambda i: nd.expand_dims(i.x, 1),
    "eye": lambda i: nd.eye(ROWS, dtype=nd.float32),
    "full": lambda i: nd.full(i.x.shape, i.x[0]),
    "full_like": lambda i: nd.full_like(i.x, 7),
    "histogram": lambda i: (nd.histogram(i.x), nd.histogram(i.x, weights=i.x)),
    "indexing": lambda i: (i.x[i.x > 0.5].size, i.x[shuffled(ROWS), shuffled(ROWS) % COLUMNS], i.x[:, ::64].copy()),
    "assignment": assigned,
    "isin": lambda i: (nd.isin(i.x, i.x[0]).size, nd.isin(i.x[:64], i.x)),
    "knn": lambda i: nd.knn(i.x[:40], i.x, 3),
    "lazy": lambda i: [(z.sum(0), z.compute().size) for z in (nd.lazy(i.x) * 2 + i.x, nd.lazy(i.x) @ i.x[:600].T - 1)],
    "linalg.cross": lambda i: nd.linalg.cross(i.stack[..., :3], i.stack[..., 1:4]),
    "linalg.gemm": lambda i: nd.linalg.gemm(i.x, i.x[:, :8], transpose_a=True),
    "linalg.lstsq": lambda i: nd.linalg.lstsq(i.vector.reshape(-1, SIDE), i.vector[::SIDE]),
    "linalg.matrix_power": lambda i: nd.linalg.matrix_power(i.stack, 3),
    "linalg.norm": lambda i: (nd.linalg.norm(i.x), nd.linalg.norm(i.x, 1)),
    "linalg.outer": lambda i: nd.linalg.outer(i.x[:, 0], i.x[0]),
    "linalg.syrk": lambda i: nd.linalg.syrk(i.x, transpose=True),
    "linalg.tensordot": lambda i: nd.linalg.tensordot(i.x, i.x),
    "linspace": lambda i: nd.linspace(0, 1, i.x.size, dtype=nd.float32),
    "map_blocks": lambda i: nd.map_blocks(np.sqrt, i.x),
    "matmul": lambda i: (i.x @ i.x[:64].T, i.x[:, :64].T @ i.x),
    "meshgrid": lambda i: nd.meshgrid(i.x[0], i.x[:, 0]),
    "moveaxis": lambda i: nd.moveaxis(i.stack, 0, 1).copy(),
    "nonzero": lambda i: (nd.nonzero(i.x > 0.9), nd.nonzero(i.stack)),
    "permute_dims": lambda i: nd.permute_dims(i.stack, (2, 0, 1)).copy(),
    "quantile": lambda i: nd.quantile(i.x, [0.1, 0.9]),
    "random.Generator.integers": drawn("integers", 9, dtype=nd.int32),
    "random.Generator.permutation": lambda i: nd.random.default_rng(0).permutation(i.x),
    "repeat": lambda i: (nd.repeat(i.x, 2, axis=1).size, nd.repeat(i.x, shuffled(ROWS) % 3, axis=0)),
    "reshape": lambda i: (nd.reshape(i.x, -1).size, nd.reshape(i.x.T, -1)),
    "roll": lambda i: [nd.roll(i.x, 77, axis=axis).shape for axis in (0, 1, None)],
    "searchsorted": lambda i: (nd.searchsorted(nd.sort(i.x[0]), i.x).size, nd.searchsorted(i.vector, i.x[:256])),
    "stack": lambda i: [nd.stack([i.x, i.x], axis=axis).shape for axis in (0, 2)],
    "take": lambda i: [nd.take(i.x, shuffled(i.x.shape[axis]), axis=axis).shape for axis in (0, 1)],
    "take_along_axis": lambda i: [nd.take_along_axis(i.x, i.whole % i.x.shape[a], axis=a).size for a in (0, 1)],
    "tensordot": lambda i: nd.tensordot(i.x, i.x[:, :8], axes=(0, 0)),
    "tile": lambda i: nd.tile(i.x, 2),
    "top_k": lambda i: [nd.top_k(i.x, 10, axis=axis) for axis in (0, 1)],
    "unique_inverse": lambda i: nd.unique_inverse(i.stack),
    "unstack": lambda i: [column.sum() for column in nd.unstack(i.x, axis=1)[::64]],
    "vecdot": lambda i: [nd.vecdot(i.x, i.x, axis=axis) for axis in (-2, -1)],
}
# NumPy's other functions are written over those above, so a row is one call, and shared by those that differ little.
VIEWS = """asanyarray atleast_1d atleast_2d atleast_3d diag diagonal fliplr flipud iscomplexobj isfortran isrealobj ndim
    real_if_close require rot90 shape size trace"""
OF_THE_MATRIX = """angle argwhere asarray_chkfinite ascontiguousarray asfortranarray average copy cumprod cumsum ediff1d
    flatnonzero frexp gradient i0 iscomplex isneginf isposinf isreal modf nan_to_num nanargmax nanargmin nancumprod
    nancumsum nanmedian nanprod ptp ravel sinc spacing trapezoid trim_zeros unique unwrap histogram_bin_edges
    special.erf special.erfc special.expit special.log_softmax special.logsumexp special.softmax"""
ROUTINES = {
    **each(f"{VIEWS} {OF_THE_MATRIX}", lambda i, function: function(i.x)),
    **each("array_equal array_equiv divmod float_power isclose vdot", lambda i, function: function(i.x, i.x)),
    **each("inner matvec setdiff1d", lambda i, function: function(i.x, i.x[0])),
    **each("intersect1d setxor1d union1d", lambda i, function: function(i.stack, i.x[0])),
    **each("block column_stack dstack hstack vstack", lambda i, function: function([i.x, i.x])),
    **each("array_split hsplit split vsplit", lambda i, function: function(i.x, 2)),
    **each("nanpercentile nanquantile percentile", lambda i, function: function(i.x, 0.5)),
    **each("argpartition partition", lambda i, function: function(i.x, 9)),
    **each("convolve correlate", lambda i, function: function(i.vector, i.x[0, :20])),
    **each("fft.fft2 fft.ifft2 fft.irfft2 fft.rfft2", lambda i, function: function(i.stack[: len(i.stack) // 2])),
    **each("geomspace logspace", lambda i, function: function(1, 2, i.x.size // 2)),
    **each("identity tri", lambda i, function: function(8192, dtype=nd.float32)),
    **each("tril_indices triu_indices", lambda i, function: function(6000)),
    **each("tril_indices_from triu_indices_from", lambda i, function: function(i.x[: ROWS // 3])),
    **each("place putmask", lambda i, function: function(i.x.copy("K"), i.x > 0.5, i.x)),
    **each("rollaxis swapaxes", lambda i, function: function(i.x, 1, 0)),
    **each("savez savez_compressed", lambda i, function: function(i.folder / "saved.npz", i.stack)),
    "apply_along_axis": lambda i: nd.apply_along_axis(nd.sum, 1, i.vector.reshape(4, -1)),
    "apply_over_axes": lambda i: nd.apply_over_axes(nd.sum, i.x, [0, 1]),
    "bitwise_count": lambda i: nd.bitwise_count(i.whole),
    "choose": lambda i: nd.choose(i.whole & 1, [i.x, 0]),
    "compress": lambda i: nd.compress(shuffled(ROWS) % 4, i.x, 0),
    "copyto": lambda i: nd.copyto(nd.zeros_like(i.x), i.x, where=i.x > 0.5),
    "cross": lambda i: nd.cross(i.stack[..., :3], i.stack[..., 1:4]),
    "delete": lambda i: nd.delete(i.vector, [1, 9]),
    "diag_indices": lambda i: nd.diag_indices(i.x.size // 2),
    "diag_indices_from": lambda i: nd.diag_indices_from(i.x[:COLUMNS]),
    "diagflat": lambda i: nd.diagflat(i.x[:8]),
    "digitize": lambda i: nd.digitize(i.x, [0.1, 0.5]),
    "dsplit": lambda i: nd.dsplit(i.stack, 2),
    "einsum": lambda i: (nd.einsum("ij,ij->i", i.x, i.x), nd.einsum("nij,njk->ik", i.stack, i.stack)),
    "extract": lambda i: nd.extract(i.x > 0.5, i.x),
    "fill_diagonal": lambda i: nd.fill_diagonal(nd.zeros_like(i.x), 1, wrap=True),
    "fromfunction": lambda i: nd.fromfunction(nd.add, i.x.shape, dtype=nd.uint16),
    "histogram2d": lambda i: nd.histogram2d(i.vector[::2], i.vector[1::2]),
    "histogramdd": lambda i: nd.histogramdd(i.vector.reshape(-1, 3), 4),
    "indices": lambda i: nd.indices(i.x.shape, nd.uint16),
    "insert": lambda i: nd.insert(i.vector, [1, 9], 0),
    "interp": lambda i: nd.interp(i.x, [0, 1], [1, 3]),
    "ix_": lambda i: nd.ix_(i.vector > 0.5),
    "kron": lambda i: nd.kron(i.x[:48], i.x[:32, :32]),
    "ldexp": lambda i: nd.ldexp(i.x, i.whole),
    "lexsort": lambda i: nd.lexsort([i.x[: ROWS // 4]] * 2),
    "linalg.cond": lambda i: nd.linalg.cond(i.x[:, :256]),
    "linalg.multi_dot": lambda i: nd.linalg.multi_dot([i.x[:, :8].T, i.x, i.x[:COLUMNS]]),
    "mask_indices": lambda i: nd.mask_indices(6000, nd.triu),
    "outer": lambda i: nd.outer(i.x[:, 0], i.x[0]),
    "packbits": lambda i: nd.packbits(i.whole, 1),
    "pad": lambda i: nd.pad(i.x, 2, "reflect"),
    "piecewise": lambda i: nd.piecewise(i.x, [i.x > 0.5], [nd.exp, 0]),
    "polyfit": lambda i: nd.polyfit(i.vector[::4], i.vector[1::4], 1),
    "polyval": lambda i: nd.polyval([1, 2, 3], i.x),
    "put": lambda i: nd.put(nd.zeros_like(i.x), shuffled(ROWS) * COLUMNS, 1),
    "put_along_axis": lambda i: nd.put_along_axis(nd.zeros_like(i.x), i.whole[:, :8] % COLUMNS, 1, 1),
    "random.Generator.choice": lambda i: nd.random.default_rng(0).choice(i.x, ROWS),
    "random.Generator.shuffle": lambda i: nd.random.default_rng(0).shuffle(i.x.copy("K")),
    "ravel_multi_index": lambda i: nd.ravel_multi_index([i.whole, 1], (2**30, 2)),
    "resize": lambda i: nd.resize(i.x, i.x.size + 9),
    "select": lambda i: nd.select([i.x > 0.5], [i.x]),
    "sort_complex": lambda i: nd.sort_complex(i.x[: ROWS // 4]),
    "unpackbits": lambda i: nd.unpackbits(i.vector.view(nd.uint8)[: i.x.size // 2]),
    "unravel_index": lambda i: nd.unravel_index(i.whole[: ROWS // 2], (2**15, 2**15)),
    "vander": lambda i: nd.vander(i.vector[::8], 4),
    "vecmat": lambda i: nd.vecmat(i.x[:, 0], i.x),
    "ufunc methods": ufunc_methods,
}
WITHOUT_ARRAYS = """__array_namespace_info__ broadcast_shapes can_cast config finfo iinfo isdtype random.default_rng
    result_type show_config"""


def test_the_table_covers_the_public_namespace():
    covered = {*CALLS, *ROUTINES, *WITHOUT_ARRAYS.split()}
    assert own_functions() == covered - {"indexing", "assignment", "ufunc methods"}


def resident_mib(field):
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def growth_mib(call, inputs):
    with nd.config(memory_limit=LIMIT_MIB << 20, threads=2):
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
        before = resident_mib("VmRSS")
        call(inputs)
        return resident_mib("VmHWM") - before


@native_only
@pytest.mark.parametrize("name", CALLS)
def test_resident_size_is_bounded(name, inputs):
    assert growth_mib(CALLS[name], inputs) < ALLOWANCE_MIB


@native_only
@pytest.mark.parametrize("name", ROUTINES)
@pytest.mark.parametrize("inputs", ["C", pytest.param("F", marks=pytest.mark.large)], indirect=True)
def test_that_of_the_routines_is_too(name, inputs):
    assert growth_mib(ROUTINES[name], inputs) < ALLOWANCE_MIB
