"""NumPy's functions and ufuncs, called on our arrays."""

import inspect
import tracemalloc
import warnings

import numpy as np
import pytest
from support import assert_same, needs_ml_dtypes, needs_numpy_2, values

import nd64 as nd
from nd64._interop import numpy_protocols

# x is (4, 6), v is (6,), n is v's size in small integers, s is positive definite, and h is x with a NaN.
REDUCTIONS = ["all", "any", "amax", "amin", "max", "mean", "median", "min", "prod", "std", "sum", "var"]
NAN_REDUCTIONS = ["nanmax", "nanmean", "nanmin", "nanstd", "nansum", "nanvar"]
ROUTED = [
    *(f"np.{name}(x{rest})" for name in REDUCTIONS for rest in ("", ", 0", ", axis=(0, 1), keepdims=True")),
    *(f"np.{name}(h{rest})" for name in NAN_REDUCTIONS for rest in ("", ", 1", ", axis=0, keepdims=True")),
    *(f"np.{name}(x{rest})" for name in ("argmax", "argmin", "cumprod", "cumsum") for rest in ("", ", 1")),
    *(f"np.{name}(x{rest})" for name in ("argsort", "flip", "sort") for rest in ("", ", 0", ", None")),
    *(f"np.{name}(x)" for name in ("copy", "imag", "matrix_transpose", "ndim", "ravel", "real", "shape")),
    *(f"np.{name}(x, 1)" for name in ("around", "diagonal", "expand_dims", "round", "trace", "tril", "triu")),
    *(f"np.linalg.{name}(s)" for name in ("cholesky", "det", "eigvalsh", "inv", "slogdet", "svdvals")),
    *(f"np.linalg.{name}(x)" for name in ("matrix_norm", "norm", "qr", "vector_norm")),
    "np.allclose(x, x + 1e-9), np.allclose(h, h)",
    "np.bincount(n, v, minlength=9)",
    "np.broadcast_to(v, (2, 6))",
    "np.clip(x, 0, 1), np.clip(x, None, v)",
    "np.concatenate([x, np.ones((1, 6))]), np.concatenate((x, v), axis=None)",
    "np.count_nonzero(x > 0, axis=1)",
    "np.cov(x, ddof=0)",
    "np.corrcoef(x, rowvar=False)",
    "np.cumulative_prod(v), np.cumulative_sum(x, axis=1, include_initial=True)",
    "np.diff(x, 2, prepend=0.5)",
    "np.dot(x, v), np.outer(x, v), np.tensordot(x, x, (0, 0))",
    "np.empty_like(x, shape=(0, 2)), np.full_like(x, 3, dtype='int8')",
    "np.histogram(x, 5)",
    "np.isin(n, [1, 2], invert=True)",
    "abs(np.linalg.eigh(s)[1])",
    "np.linalg.matrix_power(s, 2), np.linalg.solve(s, x), np.linalg.qr(x, 'r')",
    "np.linalg.norm(x, 1, 0, True)",
    "np.linalg.svd(x, compute_uv=False), abs(np.linalg.svd(x, False)[2])",
    "np.moveaxis(x, 0, 1), np.swapaxes(x, 0, 1), np.transpose(x, (1, 0)), np.squeeze(x[:1])",
    "np.nonzero(x > 0), np.where(x > 0), np.where(x > 0, x, 0)",
    "np.ones_like(n, shape=3), np.zeros_like(x, np.float32)",
    "np.percentile(x, [10, 60], 0), np.quantile(x, 0.3, method='lower')",
    "np.repeat(x, n, 1), np.tile(v, (2, 2)), np.roll(x, 2, 1)",
    "np.reshape(x, (3, -1)), np.reshape(x, -1, order='F')",
    "np.searchsorted(np.sort(v), x, 'right')",
    "np.stack([x, x], axis=1), np.take(x, n), np.take(x, [0, -1], 1)",
    "np.std(x, 0, None, None, 1), np.nanvar(h, ddof=1), np.sum(n, dtype='int8')",
    "np.sum(a=x, keepdims=np._NoValue), np.linalg.eigvalsh(np.triu(s), 'U')",
    "np.add.reduce(x), np.multiply.accumulate(x, 1), np.maximum.reduce(x, axis=None)",
    "np.matmul(x, v), np.ones(6) + v, np.float64(2) * v, np.ones(4) @ x",
    "np.divide(n, 2, dtype='float64'), np.add(n, 1, dtype='int64'), np.exp(x, dtype=None)",
    "np.add(x, x, casting='same_kind', order='K', subok=True, where=True), np.add(x, n, casting='safe')",
    "np.add(x, 2.5, dtype='int8', casting='unsafe'), np.less(x, 0, dtype=bool), np.abs(x + 1j, dtype='float64')",
    "np.multiply(v, 9, out=np.empty((2, 6), 'int8'), casting='unsafe'), np.matmul(s, s, dtype='complex128')",
    "np.add.reduce(x, 0, None, None, False, where=True), np.maximum.reduce(x, dtype=None)",
    "np.concatenate([x, x], dtype=None), np.concatenate([x, x], dtype='float32', casting='same_kind')",
    "np.stack([x, x], dtype='int8', casting='unsafe'), np.concatenate([v, n], casting='safe')",
    "np.sort(x, order=None), np.sort(x, -1, 'heapsort', None), np.argsort(x, kind='stable', order=None)",
    "np.take(x, n, None, None, 'raise'), np.median(+x, 0, None, True), np.percentile(x, 10, 0, None, False, 'lower')",
    "np.sum(x, where=True), np.clip(x, 0, [1.0] * 6, casting='same_kind'), np.copy(x, subok=True)",
    "np.transpose(a=x), np.isin(n, [1], kind='sort'), np.linalg.svd(s, True, False, False)",
    "np.ravel(x.T, 'K'), np.ravel(x.T, 'A'), np.reshape(x.T, (3, 8), 'A'), np.full_like(x, v, order='F')",
    "np.add(x, x, where=np.ones(6, bool), out=np.empty((4, 6)))",
    "np.add.outer(v, v), np.subtract.reduce(v), np.add.reduceat(v, [0, 2]), np.modf(x)",
    "np.clip(n.astype('int8'), 0, np.full(6, 300)), np.take(v, [True, False])",
    "np.fft.fft2(x), np.fft.rfft(x, 8, 0), np.fft.fftshift(x), np.linalg.cond(s), np.linalg.cond(s, 1)",
    "np.linalg.lstsq(x.T, v, None)[0], np.linalg.pinv(x, 1e-3), np.linalg.matrix_rank(x, 1.5)",
    "np.linalg.multi_dot([v, x.T, s, x]), np.lib.stride_tricks.sliding_window_view(x, (2, 3))",
]
LEFT_TO_NUMPY = [
    "np.histogram(x, 'doane')",
    "np.linalg.eigvals(s)",
    "np.linalg.qr(x, 'raw')",
    "np.median(x + 1j)",
    "np.cumsum(x, out=np.empty(24, 'int64'))",
    "np.add.reduce(x, out=np.empty(6, 'int64'))",
    "np.mean(n, out=np.empty((), 'int64'))",
    "np.modf(x, np.empty((4, 6)), np.empty((4, 6)))",
    "np.pad(v, 1, lambda *given: None)",
    "np.tril(x, 1.0)",
    "np.flip(x, {0})",
    "np.linalg.norm(x, axis=1.0)",
]
UFUNCS = [
    ufunc
    for name, ufunc in sorted(vars(np).items())
    if isinstance(ufunc, np.ufunc) and name == ufunc.__name__ and isinstance(getattr(nd, name, None), nd.ufunc)
]
WITH_OTHER_DTYPES = [
    "np.concatenate([n, np.array(['a'])])",
    "np.sum(x, 0, dtype=object)",
    "np.where(v > 0, 'yes', 'no')",
    "np.where(v > 0, v, None)",
    "np.zeros_like(x, dtype='U2')",
    "np.add(n, np.datetime64('2000-01-01'))",
    "np.add(v, np.ones(6, object))",
    "np.less(v, 0, dtype=object)",
]


@pytest.fixture
def evaluate(rng):
    """Evaluates an expression on our arrays, or with `np.asarray` on NumPy's."""
    x = values(rng, (4, 6), "float64")
    arrays = {"x": x, "v": x[1], "n": rng.integers(0, 4, 6), "s": x @ x.T + np.eye(4), "h": x.copy()}
    arrays["h"][1, 2] = np.nan

    def run(expression, convert=nd.asarray):
        return eval(expression, {"np": np} | {name: convert(array) for name, array in arrays.items()})

    return run


@pytest.fixture
def fallbacks(monkeypatch):
    """The functions that were left to NumPy."""
    called, fall_back = [], numpy_protocols.run_in_numpy

    def spy(name, *call):
        called.append(name)
        return fall_back(name, *call)

    monkeypatch.setattr(numpy_protocols, "run_in_numpy", spy)
    return called


def assert_same_results(actual, expected):
    if isinstance(expected, tuple | list):
        for one, wanted in zip(actual, expected, strict=True):
            assert_same_results(one, wanted)
    elif isinstance(actual, nd.NDArray) or isinstance(expected, np.ndarray):
        assert_same(nd.asarray(actual), expected, eps=64, scale=abs(expected) + 1)
    else:
        assert actual == expected


@pytest.mark.parametrize("expression", ROUTED)
def test_routed_functions_run_ours_and_give_numpys_result(evaluate, fallbacks, expression):
    try:
        expected = evaluate(expression, np.asarray)
    except AttributeError as missing:
        pytest.skip(str(missing))
    assert_same_results(evaluate(expression), expected)
    assert not fallbacks


@pytest.mark.parametrize(
    "dtype",
    ["float32", *(pytest.param(name, marks=needs_numpy_2) for name in ("bool", "int8", "uint32", "complex128"))],
)
@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_ufuncs_agree_with_numpy(rng, fallbacks, ufunc, dtype):
    inputs = [values(rng, 9, dtype) for _ in range(ufunc.nin)]
    if np.dtype(dtype).kind in "iu":
        inputs = [a % 5 + 1 for a in inputs]
    if ufunc in (np.ceil, np.floor, np.trunc) and np.dtype(dtype).kind in "biu" and np.__version__ < "2.1":
        pytest.skip("NumPy keeps an integer's dtype only from 2.1 on")
    if (ufunc, dtype) == (np.reciprocal, "bool"):
        inputs[0][:] = True  # NumPy's reciprocal of an integer zero depends on the processor
    with np.errstate(all="ignore"):
        try:
            expected = ufunc(*inputs)
        except TypeError:
            with pytest.raises(TypeError):
                ufunc(*map(nd.asarray, inputs))
            return
        assert_same(ufunc(*map(nd.asarray, inputs)), expected, eps=8, scale=abs(expected) + 1)
    assert dtype != "float32" or not fallbacks


def test_numpys_mean_gains_our_accuracy():
    ones = nd.broadcast_to(nd.ones(2, dtype="float32"), (2**24 + 2**20, 2))
    assert_same(np.mean(ones, axis=0), np.ones(2, "float32"))


@pytest.mark.parametrize("expression", LEFT_TO_NUMPY)
def test_the_rest_is_left_to_numpy(evaluate, fallbacks, expression):
    assert_same_results(evaluate(expression), evaluate(expression, np.asarray))
    assert fallbacks


@pytest.mark.parametrize("expression", WITH_OTHER_DTYPES)
def test_results_that_we_cannot_hold_stay_numpys(evaluate, expression):
    actual, expected = evaluate(expression), evaluate(expression, np.asarray)
    assert (type(actual), actual.dtype) == (np.ndarray, expected.dtype)
    assert actual.tolist() == expected.tolist()


def test_numpy_works_on_our_memory():
    x = nd.zeros((3, 3))
    np.fill_diagonal(x, 1)
    np.add.at(x, ([0, 0], [2, 2]), 1)
    view = np.rot90(x)
    assert isinstance(view, nd.NDArray)
    view[-1, -1] = 7
    assert x.tolist() == [[1, 0, 2], [0, 1, 0], [7, 0, 1]]


@pytest.mark.parametrize("library", [nd, np])
@pytest.mark.parametrize(
    "call",
    [
        lambda x, out: np.exp(x[0], out),
        lambda x, out: np.cbrt(x[0], out=out),
        lambda x, out: np.add.reduce(x, out=out),
        lambda x, out: np.mean(x, axis=0, out=out),
        lambda x, out: np.median(x, 0, out),
        lambda x, out: np.sum(x, axis=0, initial=1, out=out),
        lambda x, out: np.concatenate([x[0, :2], x[1, 2:]], out=out),
    ],
)
def test_out_is_filled_and_returned(rng, library, call):
    a, out = values(rng, (3, 4), "float64"), library.zeros(4)
    assert call(nd.asarray(a), out) is out
    assert_same(nd.asarray(out), call(a, None), eps=8, scale=4)


def test_a_numpy_array_is_updated_in_place():
    a = original = np.ones(3)
    a += nd.arange(3)
    assert a is original
    assert a.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("np.add(n, 0.5, out=n)", TypeError),
        ("np.add(x, x, dtype='int8')", TypeError),
        ("np.add(x, n, casting='no')", TypeError),
        ("np.add(x, x, dtype='float32', casting='safe')", TypeError),
        ("np.concatenate([x, x], dtype='int8')", TypeError),
        ("np.concatenate([v, n], casting='no')", TypeError),
        ("np.add(x, x, order='Z')", ValueError),
        ("np.add(x, s)", ValueError),
        ("np.sum(x, axis=2)", ValueError),
        ("np.where(x > 0, x)", ValueError),
        ("np.linalg.inv(s * 0)", np.linalg.LinAlgError),
    ],
)
def test_mistakes_raise_what_numpy_raises(evaluate, expression, error):
    for convert in (np.asarray, nd.asarray):
        with pytest.raises(error):
            evaluate(expression, convert)


def test_other_array_types_get_their_turn():
    class Other:
        def __array_ufunc__(self, *args, **kwargs):
            return "other"

        def __array_function__(self, *args):
            return "other"

    x = nd.ones(3)
    assert np.add(x, Other()) == np.exp(x, out=Other()) == np.concatenate([x, Other()]) == "other"


def test_masks_are_kept():
    x, masked = nd.ones(2), np.ma.array([1.0, 2.0], mask=[False, True])
    assert (x + masked).tolist() == np.add(x, masked).tolist() == [2, None]


@needs_numpy_2
def test_the_newer_spellings_stay_with_us(evaluate, fallbacks):
    expression = "np.std(x, correction=1), np.zeros_like(x, device='cpu'), np.vecdot(x, x, axis=0, keepdims=False)"
    assert_same_results(evaluate(expression), evaluate(expression, np.asarray))
    assert not fallbacks


@pytest.mark.parametrize("order", "CFA")
@pytest.mark.parametrize("call", ["np.exp(x, order=o)", "np.exp(x.T, order=o)", "np.ones_like(x.T, order=o)"])
def test_order_lays_out_the_result(evaluate, fallbacks, call, order):
    expression = call.replace("=o", f"={order!r}")
    assert evaluate(expression).strides == evaluate(expression, np.asarray).strides
    assert not fallbacks


@pytest.mark.parametrize("function", [np.argsort, np.median, np.nanstd, np.sort, np.sum, np.trace, np.linalg.svd])
def test_every_default_may_be_spelled_out(fallbacks, function):
    _, *optional = inspect.signature(function).parameters.values()
    x = nd.eye(3)
    assert_same_results(function(x, **{p.name: p.default for p in optional}), function(x))
    assert not fallbacks


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.add(x, x, casting="same_kind"),
        lambda x: np.add(x, x, dtype="int64", casting="unsafe", order="F"),
        lambda x: np.concatenate([x, x], dtype=None),
        lambda x: np.sort(x, order=None),
    ],
)
def test_keywords_do_not_escape_the_memory_limit(call):
    with nd.config(memory_limit="1MiB"):
        x = nd.ones(2**19)
        tracemalloc.start()  # it sees what NumPy allocates
        call(x)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < x.nbytes / 4


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda x: np.histogram(x, "doane"), "histogram"),
        (lambda x: np.sum(x, out=np.empty((), int)), "sum"),
        (lambda x: np.subtract.reduceat(x, [0]), "subtract.reduceat"),
        (lambda x: nd.hanning(x.size), "hanning"),
    ],
)
def test_a_large_fallback_warns_once(call, name):
    with nd.config(memory_limit="1MiB"), pytest.warns(nd.FallbackWarning, match=f"^{name}: .* 2.0 MiB") as caught:
        call(nd.ones(2**18))
    assert len(caught) == 1


def test_small_fallbacks_and_views_do_not_warn():
    large = nd.broadcast_to(1.0, (2**20, 2**20))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        (
            np.histogram(nd.arange(1000), "doane"),
            np.result_type(large, 1),
            np.rot90(large),
            np.array_split(large, 2),
            np.size(large),
        )


def test_a_type_error_of_ours_is_not_hidden(monkeypatch):
    def broken(*args, **kwargs):
        raise nd._core.UnsupportedTypeError("a fault of ours")

    monkeypatch.setattr("nd64._ops.sorting._lines_last", broken)
    with pytest.raises(TypeError, match="a fault of ours"):
        np.sort(nd.ones(3))


@needs_ml_dtypes
def test_dtypes_without_our_arithmetic_get_numpys():
    x = nd.asarray([1, 2], dtype="float8_e4m3fn")
    assert (np.add(x, x).tolist(), float(np.max(x))) == ([2, 4], 2)


@pytest.mark.parametrize(
    "write",
    [
        lambda x: np.add.at(x, [0], 1),
        lambda x: np.negative.at(x, nd.asarray([1])),
        lambda x: np.add.at(np.asarray(x), nd.asarray([0]), 1),
        lambda x: np.subtract.accumulate(np.ones(3), out=x),
        lambda x: np.add.reduceat(np.ones(3), [0, 1, 2], out=x),
        lambda x: np.put(x, [0], 7),
        lambda x: np.copyto(x, 7),
    ],
)
def test_numpy_does_not_write_to_a_read_only_array(tmp_path, write):
    np.save(tmp_path / "x.npy", np.arange(3.0))  # in the host's byte order, so that it is mapped
    for x in nd.broadcast_to(nd.arange(3.0), 3), nd.load(tmp_path / "x.npy", mmap="r"):
        with pytest.raises(ValueError, match="read-only"):
            write(x)
        assert x.tolist() == [0, 1, 2]


class Millimetres(np.ndarray):
    """Counts as metres in arithmetic. Like most subclasses, it ends by calling its base."""

    def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
        inputs = [x.view(np.ndarray) / 1000 if isinstance(x, Millimetres) else x for x in inputs]
        return super().__array_ufunc__(ufunc, method, *inputs, **kwargs)


def test_a_subclass_with_its_own_arithmetic_gets_its_turn():
    x = original = nd.ones(2)
    s = np.array([500.0, 2000.0]).view(Millimetres)
    assert [total.tolist() for total in (np.add(x, s), np.add(s, x), x + s, s + x)] == [[1.5, 3]] * 4
    assert ((x < s).tolist(), float(x @ s), s[:1] in x / 2) == ([False, True], 2.5, True)
    x += s
    x **= s[1:]
    x @= np.diag([1000.0, 2000.0]).view(Millimetres)
    assert x is original
    assert x.tolist() == [2.25, 18]
