"""Inputs and checks that the tests share. NumPy is the oracle."""

import importlib.util
import inspect
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import nd64 as nd
from nd64._routines import aliases, borrowed

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
REALS = ["float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
FLOATS = REALS + COMPLEXES
DTYPES = ["bool", *INTEGERS, "float16", *FLOATS]
LAYOUTS = ["c", "fortran", "reversed", "strided", "broadcast", "overlapping", "unaligned"]

needs_ml_dtypes = pytest.mark.skipif(importlib.util.find_spec("ml_dtypes") is None, reason="needs ml_dtypes")
needs_numpy_2 = pytest.mark.skipif(np.__version__ < "2", reason="the oracle must follow NumPy 2's rules")
native_only = pytest.mark.skipif(
    "ND64_TEST_INSTRUMENTED" in os.environ, reason="an emulator or sanitizer distorts memory use and time"
)
not_emulated = pytest.mark.skipif(
    os.environ.get("ND64_TEST_INSTRUMENTED") in ("s390x", "aarch64"),
    reason="qemu only imitates the system's calls, and aborts when a forked child starts a thread",
)


def within_reach(operations):
    """An emulator does only some millions of these a second, so it leaves the largest cases to the native run."""
    if operations > 1_500_000 and os.environ.get("ND64_TEST_INSTRUMENTED") in ("s390x", "aarch64"):
        pytest.skip("too slow under emulation")


def values(rng, shape, dtype):
    """Random values that are small enough for sums and products to be compared."""
    within_reach(4 * np.prod(shape))
    dtype = np.dtype(dtype)
    if dtype.kind in "biu":
        low, high = {"b": (0, 2), "i": (-100, 100), "u": (0, 200)}[dtype.kind]
        return np.asarray(rng.integers(low, high, shape)).astype(dtype)
    parts = [np.asarray(rng.standard_normal(shape)) for _ in range(2)]
    return np.asarray(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)


def sample(rng, shape, dtype, layout="c"):
    """A NumPy array of random values in one of LAYOUTS."""
    dense = values(rng, shape, dtype)
    if layout == "c" or dense.ndim == 0 or dense.size == 0:
        return dense
    if layout == "fortran":
        return np.asfortranarray(dense)
    if layout == "reversed":
        return np.flip(dense)
    if layout == "strided":
        return values(rng, (*shape[:-1], 2 * shape[-1] + 1), dtype)[..., 1::2]
    if layout == "broadcast":
        return np.broadcast_to(dense.take([0], axis=rng.integers(dense.ndim)), shape)
    if layout == "overlapping":
        line = values(rng, sum(shape), dtype)
        return np.lib.stride_tricks.as_strided(line, shape, line.strides * dense.ndim, writeable=False)
    unaligned = np.empty(dense.nbytes + 1, np.uint8)[1:].view(dense.dtype).reshape(shape)
    unaligned[...] = dense
    return unaligned


def assert_same(actual, expected, *, eps=0, scale=None):
    """Same shape, dtype and values; for floats, to within `eps` times the dtype's epsilon times `scale`."""
    assert isinstance(actual, nd.NDArray)
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if not eps or expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
        return
    info = nd.finfo(expected.dtype)
    actual, expected = actual.astype(np.complex128), expected.astype(np.complex128)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(np.isfinite(actual), finite)
    bound = eps * info.eps * (np.broadcast_to(abs(expected) if scale is None else scale, finite.shape) + info.tiny)
    np.testing.assert_array_less(abs(actual[finite] - expected[finite]), bound[finite])


def run_python(source, *arguments, before="", env=None, timeout=600, check=True):
    """Runs a script in a new interpreter, with `nd`, `np`, `sys` and `peak_mib()` defined after `before`."""
    prelude = (
        "import sys, numpy as np, nd64 as nd\n"
        "def peak_mib(): return int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024\n"
    )
    command = [sys.executable, "-c", before + prelude + textwrap.dedent(source), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), timeout=timeout)
    assert not check or done.returncode == 0, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def public_functions():
    """The dotted name of every function that users can call."""
    spaces = {"": nd, "fft.": nd.fft, "linalg.": nd.linalg, "random.": nd.random, "special.": nd.special}
    functions = {
        prefix + name
        for prefix, space in spaces.items()
        for name in space.__all__
        if inspect.isfunction(getattr(space, name)) or isinstance(getattr(space, name), nd.ufunc)
    }
    return functions | {f"random.Generator.{name}" for name in vars(nd.random.Generator) if not name.startswith("_")}


def own_functions():
    """`public_functions`, less the aliases and the helpers that are NumPy's."""
    return public_functions() - {*aliases.__all__, *borrowed.__all__}
