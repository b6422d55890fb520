"""NumPy code gives the same results with its import changed, and with NumPy's functions called on our arrays."""

import functools
import inspect
import io
import warnings

import numpy as np
import pytest
from calls import CALLS, DIFFERENT, LEFT_OUT
from support import native_only, needs_ml_dtypes, needs_numpy_2

import nd64 as nd
from nd64._interop import numpy_protocols
from nd64._routines import borrowed

pytestmark = needs_numpy_2
FUSED_ROWS = 40_000  # enough that formulas are fused, and that work is shared out
NAMES = [name for name in CALLS if hasattr(np, name)]
OURS = [name for name in NAMES if name not in borrowed.__all__]


def changed(function, x, *args, **kwargs):
    function(x := x.T.copy().T, *args, **kwargs)
    return x


def written(function, *args, **kwargs):
    function(file := io.BytesIO(), *args, **kwargs)
    return file.getvalue()


@functools.cache
def inputs(rows, dtype):
    rng = np.random.default_rng(rows)
    draw = lambda *shape: rng.integers(-5, 6, shape) if dtype[0] == "i" else rng.standard_normal(shape)  # noqa: E731
    arrays = {"x": draw(rows, 6), "y": draw(rows, 6), "v": draw(rows), "w": draw(rows), "t": draw(rows, 2, 3)}
    arrays |= {"s": draw(6, 6), "r": draw(6), "g": np.cumsum(rng.integers(1, 4, rows)) - rows}
    arrays["h"] = arrays["x"].copy()
    if dtype[0] != "i":
        arrays["h"][1::5, 2] = np.nan
    typed = {name: a.astype(dtype) for name, a in arrays.items()}
    return typed | {"m": rng.random((rows, 6)) < 0.7, "k": rng.integers(0, 6, rows)}


def run(line, library, arrays):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", nd.FallbackWarning)
        return eval(line, {"np": library, "numpy": np, "io": io, "changed": changed, "written": written, **arrays})


def assert_agrees(actual, expected, tolerance, line, same_dtype=True):
    if isinstance(expected, tuple | list):
        assert len(actual) == len(expected), line
        for one, wanted in zip(actual, expected, strict=True):
            assert_agrees(one, wanted, tolerance, line, same_dtype)
    elif isinstance(expected, np.ndarray | np.generic):
        values = np.asarray(actual)
        assert values.shape == expected.shape, line
        assert not same_dtype or np.isscalar(actual) or values.dtype == expected.dtype, line
        if expected.dtype.kind in "biu":
            np.testing.assert_array_equal(values, expected, line)
        else:
            scale = np.abs(np.nan_to_num(expected.astype(complex), posinf=0, neginf=0)).mean() if expected.size else 0
            np.testing.assert_allclose(
                values.astype(complex), expected, tolerance, tolerance * (1 + scale), err_msg=line
            )
    else:
        assert actual == expected, line


def compare(name, arrays, convert=nd.asarray, library=nd, tolerance=1e-10):
    """A call that NumPy refuses is passed over. Returns how many were not."""
    compared = 0
    for line in CALLS[name]:
        try:
            expected = run(line, np, arrays)
        except (TypeError, ValueError, IndexError, ZeroDivisionError):
            continue
        assert_agrees(run(line, library, {key: convert(a) for key, a in arrays.items()}), expected, tolerance, line)
        compared += 1
    return compared


def test_each_of_numpys_functions_is_compared_or_has_a_reason():
    functions = {name for name in np.__all__ if callable(value := getattr(np, name)) and not inspect.isclass(value)}
    assert functions - CALLS.keys() - LEFT_OUT.keys() == set()
    assert not CALLS.keys() & LEFT_OUT.keys()
    assert len(functions & CALLS.keys()) >= 300


@pytest.mark.parametrize("name", NAMES)
def test_a_changed_import_gives_numpys_results(name):
    assert compare(name, inputs(20, "float64")) == len(CALLS[name])
    compare(name, inputs(FUSED_ROWS, "float64"), tolerance=1e-9)


def alike_on(*kinds):
    return [(name, kind) for kind in kinds for name in NAMES if name not in DIFFERENT.get(kind, "").split()]


@pytest.mark.parametrize(("name", "dtype"), alike_on("float32", "int32", "complex128"))
def test_in_other_dtypes(name, dtype):
    compare(name, inputs(20, dtype), tolerance=2e-5 if dtype == "float32" else 1e-10)


@pytest.mark.parametrize("name", [name for name in OURS if "changed" not in CALLS[name][0] and name != "from_dlpack"])
def test_on_lazy_arrays(name):
    assert compare(name, inputs(20, "float64"), lambda a: nd.lazy(a) + np.zeros((), a.dtype))


@pytest.mark.parametrize(("name", "kind"), alike_on("reversed", "empty"))
def test_on_awkward_views(name, kind):
    compare(name, inputs(0 if kind == "empty" else 20, "float64"), lambda a: nd.flip(nd.flip(a).copy("F")))


def far_apart(a):
    """With 2**33 bytes from the first row to the last, and never touched between them."""
    x = nd.zeros((len(a), 2**33 // (len(a) - 1) // a.itemsize + 1), a.dtype)[:, : a[0].size].reshape(a.shape)
    x[...] = a
    return x


@native_only
@pytest.mark.parametrize("name", [name for name in OURS if name not in ("isfortran", "ravel")])
def test_on_rows_that_lie_far_apart(name):
    assert compare(name, inputs(20, "float64"), far_apart)


@pytest.mark.parametrize("name", NAMES)
def test_past_the_memory_limit(name):
    with nd.config(memory_limit="1MiB"):
        compare(name, inputs(FUSED_ROWS, "float64"), nd.array, tolerance=1e-9)


@pytest.mark.parametrize("name", OURS)
def test_numpys_functions_run_ours(name, monkeypatch):
    left = []
    fall_back = numpy_protocols.run_in_numpy
    monkeypatch.setattr(numpy_protocols, "run_in_numpy", lambda *call: left.append(call[0]) or fall_back(*call))
    compare(name, inputs(20, "float64"), library=np)
    assert set(left) <= {"result_type", "save", "savez", "savez_compressed"}


@needs_ml_dtypes
@pytest.mark.parametrize(("name", "dtype"), [one for one in alike_on("float16", "bfloat16") if one[0] in OURS])
def test_half_precision_is_near_single(name, dtype):
    rounded = {key: nd.asarray(a, dtype if a.dtype.kind == "f" else None) for key, a in inputs(20, "float32").items()}
    singles = {key: nd.asarray(x, "float32" if x.dtype == dtype else None) for key, x in rounded.items()}
    for line in CALLS[name]:
        expected = run(line, np, {key: np.asarray(x) for key, x in singles.items()})
        assert_agrees(run(line, nd, rounded), expected, 16 * nd.finfo(dtype).eps, line, same_dtype=False)


@pytest.mark.parametrize("name", [name for name in LEFT_OUT if hasattr(np, name) and name != "show_config"])
def test_a_missing_name_says_what_to_use(name):
    with pytest.raises(AttributeError, match=f"no attribute '{name}': .+"):
        getattr(nd, name)


def test_flags_past_the_end_of_no_bytes_are_zero():
    assert nd.unpackbits(nd.zeros(0, nd.uint8), count=20).tolist() == [0] * 20
