"""A pickle names a function or class by the module that defined it. Those of the release must still be found."""

import importlib
import pickle
from pathlib import Path

import pytest
from support import run_python

import nd64 as nd

# Each row is the release's module, a name in it, and the public module that offers it.
ROWS = [line.split() for line in (Path(__file__).with_name("data") / "pickled_names.txt").read_text().splitlines()]


def unpickled(module, name):
    return pickle.loads(b"\x80\x04c%b\n%b\n." % (module.encode(), name.encode()))


@pytest.mark.parametrize("module", sorted({module for module, _, _ in ROWS}))
def test_public_functions_and_classes(module):
    if module.startswith("nd64.dask"):
        pytest.importorskip("dask.array")
    for _, name, public in (row for row in ROWS if row[0] == module):
        assert unpickled(module, name) is getattr(importlib.import_module(public), name)


def test_the_classes_of_results():
    x = nd.arange(3)
    for module, name, result in [
        ("_array", "Flags", x.flags),
        ("_config", "Config", nd.config()),
        ("_dtypes", "FloatInfo", nd.finfo(nd.float32)),
        ("_dtypes", "IntegerInfo", nd.iinfo(x)),
        ("_info", "Info", nd.__array_namespace_info__()),
        ("_sets", "UniqueAll", nd.unique_all(x)),
        ("_sets", "UniqueCounts", nd.unique_counts(x)),
        ("_sets", "UniqueInverse", nd.unique_inverse(x)),
        ("_sorting", "TopK", nd.top_k(x, 1)),
        ("random", "Generator", nd.random.default_rng(0)),
    ]:
        assert unpickled(f"nd64.{module}", name) is type(result)


def test_the_settings_within_a_config():
    assert unpickled("nd64._config", "Settings")(2, 1024, False, True).memory_limit == 1024


def test_unbound_methods():
    assert unpickled("nd64._methods", "NumPyMethods.sum") is nd.NDArray.sum
    assert unpickled("nd64._array", "NDArray.flush") is nd.NDArray.flush


def test_a_pickle_may_be_the_first_to_import_nd64():
    before = "import pickle; total = pickle.loads(b'cnd64._statistics\\nsum\\n.')\n"
    assert run_python("print(total([1, 2]))", before=before).stdout == "3\n"
