"""Sample data, and ways to compare it, for the tests of files."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

DATA = Path(__file__).parents[1] / "data"
CORPUS = DATA / "corpus"
EXTENSIONS = [".npy", ".npz", ".params", ".safetensors", ".onnx"]
DICT_EXTENSIONS = EXTENSIONS[1:]
FOREIGN_ORDER = "big" if sys.byteorder == "little" else "little"

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REAL_DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64"]


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text("utf-8"))


def sample(dtype, shape=(2, 3)):
    """Values that are exact in the dtype, differ from each other, and change if their bytes are reversed."""
    values = np.arange(1, np.prod(shape, dtype=int) + 1).reshape(shape)
    if dtype == "bool":
        return np.asarray(values % 3 == 0)
    return np.asarray(values - 2j * values if "complex" in str(dtype) else values).astype(dtype)


def only(loaded):
    """The array that was saved by itself; MXNet's format makes it a list of one."""
    return loaded[0] if isinstance(loaded, list) else loaded


def assert_same(actual, expected):
    """Check container, order, dtype, shape and bits."""
    if isinstance(expected, dict):
        assert isinstance(actual, dict)
        assert list(actual) == list(expected)
        assert_same(list(actual.values()), list(expected.values()))
    elif isinstance(expected, list):
        assert isinstance(actual, list)
        for one, other in zip(actual, expected, strict=True):
            assert_same(one, other)
    elif expected is None:
        assert actual is None
    else:
        actual, expected = np.asarray(actual), np.asarray(expected)
        expected = expected if expected.dtype.isnative else expected.astype(expected.dtype.newbyteorder())
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert actual.tobytes() == expected.tobytes()


def is_mapped(path):
    return str(path) in Path("/proc/self/maps").read_text()


def run_python(code, *arguments):
    command = [sys.executable, "-c", "import sys, numpy as np, nd64 as nd\n" + textwrap.dedent(code)]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True, check=False)
