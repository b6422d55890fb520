"""A pickle names the module of each class and function in it, so the release's names must stay."""

import pickle

import pytest

import nd64 as nd
from nd64 import io

RELEASED_MODULES = {
    "FileInfo": "nd64.io._inspect",
    "FormatError": "nd64",
    "TensorInfo": "nd64.io._inspect",
    "append": "nd64.io._grow",
    "create": "nd64.io._grow",
    "inspect": "nd64.io._inspect",
    "load": "nd64.io._load",
    "save": "nd64.io._save",
}


@pytest.mark.parametrize(("name", "module"), RELEASED_MODULES.items())
def test_a_released_name_loads(name, module):
    assert pickle.loads(f"c{module}\n{name}\n.".encode()) is getattr(io, name)


def test_what_inspect_returns_names_nothing_else(tmp_path):
    nd.save(tmp_path / "x.npz", {"a": nd.ones(2)})
    info = nd.inspect(tmp_path / "x.npz")
    pickled = pickle.dumps(info, 0)
    assert pickle.loads(pickled) == info
    assert pickled.count(b"cnd64") == pickled.count(b"cnd64.io._inspect\n") == 2
