"""A file past the limits on tensors or names is refused, before it has cost much."""

import io
import struct
import zipfile

import numpy as np
import pytest
from file_samples import DICT_EXTENSIONS, assert_same
from support import native_only, run_python

import nd64 as nd
from nd64.io import _save
from nd64.io._interface import contents
from nd64.io._zip import reader as zip_reader
from nd64.io.formats._onnx import census
from nd64.io.formats._onnx.protobuf import encode_bytes, encode_integer
from nd64.io.formats._safetensors import json_text, single

TOO_MANY = 2**20 + 1


def safetensors(count):
    entries = (f'"{number:x}":{{"dtype":"U8","shape":[0],"data_offsets":[0,0]}}' for number in range(count))
    header = ("{" + ",".join(entries) + "}").encode()
    return len(header).to_bytes(8, "little") + header


def index(count):
    return ('{"weight_map":{' + ",".join(f'"{number:x}":"s"' for number in range(count)) + "}}").encode()


def npz(count):
    """One member, listed many times in a directory that claims to list it once."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.npy", b"")
    start = file.getvalue().index(b"PK\1\2")
    directory = file.getvalue()[start:-22] * count
    return (
        file.getvalue()[:start] + directory + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, len(directory), start, 0)
    )


def onnx_initializers(count):
    return encode_integer(1, 1) + encode_bytes(7, encode_bytes(5, encode_integer(2, 2) + encode_bytes(9, b"1")) * count)


def onnx_constants(count):
    node = encode_bytes(4, "Constant") + encode_bytes(5, encode_bytes(1, "value_int") + encode_integer(3, 1))
    return encode_integer(1, 1) + encode_bytes(7, encode_bytes(1, node) * count)


@native_only
@pytest.mark.parametrize("make", [safetensors, index, npz, onnx_initializers, onnx_constants])
def test_one_tensor_too_many_is_refused_unparsed(tmp_path, make):
    (tmp_path / "x").write_bytes(make(TOO_MANY))
    code = """
        before = peak_mib()
        try:
            nd.load(sys.argv[1])
        except nd.FormatError as error:
            print(peak_mib() - before, error)
    """
    growth, message = run_python(code, tmp_path / "x").stdout.split(maxsplit=1)
    (tmp_path / "x").unlink()
    assert f"{TOO_MANY} tensors or more; the limit is" in message
    assert float(growth) < 32


@pytest.mark.parametrize("metadata", [None, {"a": "{", "b": "", "c": "", "d": ":"}])
@pytest.mark.parametrize("name", ["x.npz", "x.onnx", "x.safetensors", "x.index.json"])
def test_the_count_is_exact(tmp_path, monkeypatch, name, metadata):
    options = {"metadata": metadata} if name in ("x.safetensors", "x.index.json") else {}
    data = {key: np.arange(2) for key in ['":{', "\\", '\\":', "}:", "__"]}
    nd.save(tmp_path / name, data, **options)

    def limit_to(count):
        for module in (contents, json_text, census, single, zip_reader):
            monkeypatch.setattr(module, "MAX_TENSORS", count)

    for scan_bytes in (1, 2, 7, 999):
        monkeypatch.setattr(json_text, "_SCAN_BYTES", scan_bytes)
        limit_to(5)
        assert_same(nd.load(tmp_path / name), data)
        limit_to(4)
        with pytest.raises(nd.FormatError, match="claims 5 tensors"):
            nd.load(tmp_path / name)


@pytest.mark.parametrize("extension", [*DICT_EXTENSIONS[1:], ".index.json"])
def test_the_length_of_a_name(tmp_path, monkeypatch, extension):
    path, longest = tmp_path / f"x{extension}", "é" * 2**15
    nd.save(path, {longest: np.arange(2)})
    assert list(nd.load(path)) == [longest]
    monkeypatch.setattr(_save, "MAX_NAME_BYTES", 2**17)
    nd.save(path, {longest + "e": np.arange(2)})
    with pytest.raises(nd.FormatError, match="65536"):
        nd.load(path)
