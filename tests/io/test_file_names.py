"""A file is what its name says, or there is a warning."""

import gzip
import sys

import numpy as np
import pytest
from file_samples import EXTENSIONS, assert_same, only, sample
from support import needs_ml_dtypes, run_python

import nd64 as nd
from nd64.io.formats._onnx import writer as _onnx_writer

pytestmark = pytest.mark.filterwarnings("error")
ARRAY = sample("float32")


@pytest.mark.parametrize("suffix", [".gz", ".GZ"])
@pytest.mark.parametrize("extension", [*EXTENSIONS, ""])
def test_gz_is_the_plain_file_gzipped(tmp_path, extension, suffix):
    plain, packed = tmp_path / f"x{extension}", tmp_path / f"x{extension}{suffix}"
    nd.save(plain, ARRAY)
    nd.save(packed, ARRAY)
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()
    assert packed.read_bytes()[3:8] == bytes(5)  # no name and no time
    assert_same(only(nd.load(packed)), ARRAY)


def test_a_gzip_file_object_is_not_gzipped_again(tmp_path):
    with gzip.open(tmp_path / "x.safetensors.gz", "wb") as file:
        nd.save(file, {"a": ARRAY})
    assert nd.inspect(tmp_path / "x.safetensors.gz").format == "safetensors"


@pytest.mark.parametrize(
    "name", ["x.h5.gz", "x.nc", "x.gguf", "x.pt", "x.npz.xz", "x.mat.gz", "x.npy.gz", "x.index.json.gz"]
)
def test_a_format_that_is_not_written(tmp_path, name):
    with pytest.warns(UserWarning, match=f"{name} is written as npz") as caught:
        nd.save(tmp_path / name, {"a": ARRAY})
    assert caught[0].filename == __file__
    assert_same(nd.load(tmp_path / name), {"a": ARRAY})
    nd.save(tmp_path / name, {"a": ARRAY}, format="npz")


@pytest.mark.parametrize("shape", [(30, 50), (), (0, 3)])
@pytest.mark.parametrize("name", ["c.safetensors", "c.index.json", "c.params", "c.onnx"])
def test_create_makes_the_format_named(tmp_path, name, shape):
    dtype = "float32" if sys.byteorder == "little" else "uint8"
    array = nd.create(tmp_path / name, shape, dtype)
    assert_same(array, np.zeros(shape, dtype))
    array[...] = sample(dtype, shape)
    array.flush()
    (tmp_path / "saved").mkdir()
    nd.save(tmp_path / "saved" / name, sample(dtype, shape))
    for file in (tmp_path / "saved").iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


@needs_ml_dtypes
def test_bfloat16_is_filled_in_place(tmp_path):
    run_python("nd.create(sys.argv[1], 3, 'bfloat16')[1:] = 1.5", tmp_path / "c.safetensors")
    filled = nd.load(tmp_path / "c.safetensors")
    assert (filled.dtype.name, filled.tolist()) == ("bfloat16", [0, 1.5, 1.5])


def test_create_with_external_data(tmp_path, monkeypatch):
    monkeypatch.setattr(_onnx_writer, "MAX_MESSAGE_BYTES", 2000)
    for value in (1, 2):
        nd.create(tmp_path / "c.onnx", 5000, nd.uint8)[:] = value
        assert (tmp_path / "c.onnx.data").read_bytes() == bytes([value]) * 5000


@pytest.mark.parametrize("name", ["c.npz", "c.npy.gz", "c.h5", "c.safetensors"])
def test_what_cannot_be_filled_or_grown_in_place_is_an_npy(tmp_path, name):
    path, values = tmp_path / name, sample("complex128")
    with pytest.warns(UserWarning, match=f"create: .*{name} is written as npy"):
        nd.create(path, values.shape, values.dtype)[:] = values
    assert_same(values, np.load(path))
    path.unlink()
    with pytest.warns(UserWarning, match=f"append: .*{name} is written as npy"):
        nd.append(path, values)
    assert_same(values, np.load(path))
