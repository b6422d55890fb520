"""What is saved comes back, in every format, layout and container."""

import gzip
import io
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from file_samples import CORPUS, DICT_EXTENSIONS, EXTENSIONS, REAL_DTYPES, assert_same, only, sample

import nd64 as nd
from nd64.io._interface import stored as _stored
from nd64.io._tensors import tensor as _tensor

CUBE = sample("int32", (4, 5, 6))
LAYOUTS = {
    "0-d": sample("float64", ()),
    "empty": np.empty((3, 0, 2), np.float32),
    "transposed": CUBE.T,
    "permuted": CUBE.transpose(1, 0, 2),
    "reversed": CUBE[::-1, ::2, ::-3],
    "broadcast": np.broadcast_to(CUBE[0, :, :1], (3, 5, 7)),
    "unit axes": CUBE[:1, :, None, 2:3],
    "unaligned": np.frombuffer(b"\0" + CUBE.tobytes(), np.int32, offset=1),
    "foreign": CUBE.astype(CUBE.dtype.newbyteorder()),
    "foreign transposed": CUBE.astype(CUBE.dtype.newbyteorder()).T,
}
FORMATS = ["npy", "npz", "mxnet", "safetensors", "onnx"]
SMALL_FLOATS = ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"]


@pytest.mark.parametrize("block_bytes", [_tensor.BLOCK_BYTES, 16])
@pytest.mark.parametrize("extension", EXTENSIONS)
def test_layouts(tmp_path, monkeypatch, extension, block_bytes):
    monkeypatch.setattr(_tensor, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(_stored, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(_stored, "_SLAB_BYTES", block_bytes)
    path = tmp_path / f"x{extension}"
    for array in LAYOUTS.values():
        for value in (array, nd.asarray(array)):
            nd.save(path, value, sync=False)
            for mmap in (False, "r"):
                assert_same(only(nd.load(path, mmap=mmap)), array)


@pytest.mark.parametrize("extension", DICT_EXTENSIONS)
def test_dtypes_names_and_order(tmp_path, extension):
    names = ["z", "arg:w", "a/b", "权重 😀", "x.npy", "line\nbreak", "arr_0", "ends/"]
    data = {name: sample(name) for name in REAL_DTYPES} | {name: sample("float32") for name in names}
    nd.save(tmp_path / f"x{extension}", data)
    assert_same(nd.load(tmp_path / f"x{extension}"), data)


@pytest.mark.parametrize("extension", DICT_EXTENSIONS)
@pytest.mark.parametrize("count", [0, 1, 12])
def test_a_list_stays_a_list(tmp_path, extension, count):
    data = [sample("int8" if index % 2 else "float64", (index + 1,)) for index in range(count)]
    nd.save(tmp_path / f"x{extension}", data)
    assert_same(nd.load(tmp_path / f"x{extension}"), data)
    assert nd.inspect(tmp_path / f"x{extension}").metadata == {}


@pytest.mark.parametrize("extension", DICT_EXTENSIONS)
@pytest.mark.parametrize("names", [["arr_0", "arr_1"], ["data", "indices", "shape", "format"]])
def test_a_dict_with_telling_names_stays_a_dict(tmp_path, extension, names):
    data = {name: sample("int64") for name in names}
    nd.save(tmp_path / f"x{extension}", data)
    assert_same(nd.load(tmp_path / f"x{extension}"), data)


def test_a_list_of_numbers_is_one_array(tmp_path):
    nd.save(tmp_path / "x.npy", [[1, 2], [3, 4]])
    assert_same(nd.load(tmp_path / "x.npy"), np.array([[1, 2], [3, 4]]))


@pytest.mark.parametrize("extension", [".npy", ".npz"])
@pytest.mark.parametrize("byteorder", ["little", "big"])
@pytest.mark.parametrize("dtype", [*REAL_DTYPES, "complex64", "complex128"])
def test_byte_orders(tmp_path, extension, byteorder, dtype):
    path, array = tmp_path / f"x{extension}", sample(dtype)
    nd.save(path, array, byteorder=byteorder, sync=False)
    assert array.astype(array.dtype.newbyteorder(byteorder)).tobytes() in path.read_bytes()
    for mmap in (None, "r", "c"):
        assert_same(nd.load(path, mmap=mmap), array)


@pytest.mark.parametrize("extension", [".safetensors", ".onnx"])
@pytest.mark.parametrize("name", SMALL_FLOATS)
def test_small_floats(tmp_path, extension, name):
    dtype = np.dtype(getattr(pytest.importorskip("ml_dtypes"), name))
    array = np.arange(256, dtype=f"u{dtype.itemsize}").view(dtype).reshape(16, 16).T
    nd.save(tmp_path / f"x{extension}", array)
    for mmap in (False, "r"):
        assert_same(nd.load(tmp_path / f"x{extension}", mmap=mmap), array)


def test_small_floats_widen_without_ml_dtypes(tmp_path, monkeypatch):
    header = b'{"b":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]},'
    header += b'"e":{"dtype":"F8_E5M2","shape":[1],"data_offsets":[4,5]}}'
    path = tmp_path / "x.safetensors"
    path.write_bytes(len(header).to_bytes(8, "little") + header + bytes.fromhex("c03f 20c1 44"))
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.warns(UserWarning, match="loaded as float32"):
        loaded = nd.load(path, mmap="r")
    assert_same(loaded, {"b": np.float32([1.5, -10]), "e": np.float32([4])})


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_rank_64(tmp_path, extension):
    array = nd.asarray(sample("int16")).reshape((2, *(1,) * 62, 3))
    nd.save(tmp_path / f"x{extension}", array)
    loaded = only(nd.load(tmp_path / f"x{extension}"))
    assert loaded.shape == array.shape
    assert_same(loaded.reshape((2, 3)), sample("int16"))


def test_the_reshape_constant_survives_any_number_of_trips(tmp_path):
    data = {"shape": np.array([-1, 784])}
    for _ in range(3):
        nd.save(tmp_path / "x.onnx", data)
        data = nd.load(tmp_path / "x.onnx")
        assert np.asarray(data["shape"]).tolist() == [-1, 784]


@pytest.mark.parametrize("format", FORMATS)
def test_content_tells_the_format_and_the_name_is_kept(tmp_path, format):
    nd.save(tmp_path / "x.npz", CUBE, format=format)
    assert os.listdir(tmp_path) == ["x.npz"]
    assert nd.inspect(tmp_path / "x.npz").format == format


def test_unknown_extensions_get_numpy_formats(tmp_path):
    for data, format in ((CUBE, "npy"), ([CUBE], "npz"), ({"a": CUBE}, "npz")):
        nd.save(tmp_path / "weights", data)
        assert nd.inspect(tmp_path / "weights").format == format


@pytest.mark.parametrize("format", FORMATS)
def test_file_objects_and_gzip(tmp_path, format):
    path, packed, buffer = tmp_path / "plain", tmp_path / "packed", io.BytesIO()
    nd.save(os.fsencode(path), CUBE, format=format)
    nd.save(buffer, CUBE, format=format)
    with gzip.open(packed, "wb") as file:
        nd.save(file, CUBE, format=format)
    assert buffer.getvalue() == path.read_bytes() == gzip.decompress(packed.read_bytes())

    buffer.seek(0)
    with path.open("rb") as file, gzip.open(packed) as unpacking:
        for source in (buffer, file, unpacking, packed, io.BytesIO(packed.read_bytes())):
            assert_same(only(nd.load(source, mmap="r")), CUBE)
    assert nd.inspect(packed).gzipped


def test_arrays_follow_each_other_in_a_stream(tmp_path):
    with (tmp_path / "x").open("w+b") as file:
        nd.save(file, CUBE)
        nd.save(file, CUBE[0])
        file.seek(0)
        assert nd.inspect(file).tensors[0].shape == CUBE.shape
        assert_same([nd.load(file), nd.load(file)], [CUBE, CUBE[0]])
        with pytest.raises(nd.FormatError, match="at its end"):
            nd.load(file)


class Unseekable(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("format", ["npy", "mxnet"])
@pytest.mark.parametrize("opener", [open, gzip.open, io.BytesIO, Unseekable])
def test_a_sequence_is_read_about_once(tmp_path, opener, format):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    path, arrays = tmp_path / "x", np.random.default_rng(0).integers(0, 256, (60, 40_000), np.uint8)
    with (gzip.open if opener is gzip.open else open)(path, "wb") as file:
        for array in arrays:
            nd.save(file, array, format=format)
    with opener(path.read_bytes()) if isinstance(opener, type) else opener(path, "rb") as file:
        before = bytes_read()
        for array in arrays:
            assert_same(only(nd.load(file)), array)
        assert bytes_read() - before < 3 * arrays.nbytes
        assert file.read() == b""


@pytest.mark.parametrize("mmap", [False, "r"])
@pytest.mark.parametrize("name", [*(f"x{extension}" for extension in EXTENSIONS), "x.npz.gz"])
def test_a_file_object_is_read_from_where_it_stands(tmp_path, name, mmap):
    nd.save(path := tmp_path / name, CUBE)
    path.write_bytes(b"prefix" + path.read_bytes())
    with path.open("rb") as file:
        file.read(6)
        assert_same(only(nd.load(file, mmap=mmap)), CUBE)
        assert file.read() == b""


def test_a_pipe_is_written_to_and_read_from(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=nd.save, args=(pipe, {"a": CUBE}))
    writer.start()
    assert_same(nd.load(pipe), {"a": CUBE})
    writer.join()
    assert pipe.is_fifo()


def test_short_writes_are_continued():
    class Trickle(io.RawIOBase):
        content = b""

        def write(self, data):
            self.content += bytes(data[:7])
            return len(data[:7])

    nd.save(file := Trickle(), CUBE)
    assert_same(nd.load(io.BytesIO(file.content)), CUBE)


def test_names_select(tmp_path):
    data = {name: sample("float32", (index + 1,)) for index, name in enumerate(["weight", "bias", "scale"])}
    nd.save(tmp_path / "dict.npz", data)
    nd.save(tmp_path / "list.npz", list(data.values()))
    assert list(nd.load(tmp_path / "dict.npz", names=["scale", "weight"])) == ["scale", "weight"]
    assert_same(nd.load(tmp_path / "dict.npz", names="bias"), {"bias": data["bias"]})
    assert_same(nd.load(tmp_path / "list.npz", names=[2, 0]), [data["scale"], data["weight"]])
    with pytest.raises(KeyError, match="no tensor 'scales'; it holds 'scale', 'weight'"):
        nd.load(tmp_path / "dict.npz", names=["scales"])
    assert len(nd.load(CORPUS / "numpy/object_member.npz", names=["ok"])) == 1


@pytest.mark.parametrize(
    ("name", "data", "options", "error", "words"),
    [
        ("x.npy", [CUBE], {}, ValueError, "one array, not a list"),
        ("x.npz", {1: CUBE}, {}, TypeError, "names must be strings"),
        ("x.npz", {"a": np.array(["text"])}, {}, TypeError, "tensor 'a'"),
        ("x.npz", {"a": {"b": CUBE}}, {}, TypeError, "'a' is a dict, but files cannot nest; flatten"),
        ("x.npz", [{"b": CUBE}], {}, TypeError, "0 is a dict"),
        ("x.onnx.gz", CUBE, {"external_data": True}, ValueError, "not to a stream or a gzip file"),
        ("x.npz", {"a": None}, {}, ValueError, "'a' is None"),
        ("x.npz", {"a\0b": CUBE}, {}, ValueError, "npz member"),
        ("x.npz", {"\udc80": CUBE}, {}, ValueError, "not valid Unicode"),
        ("x.npy", None, {}, TypeError, "not None"),
        ("x.npy", CUBE, {"format": "tiff"}, ValueError, "format must be"),
        ("x.npy", CUBE, {"byteorder": "native"}, ValueError, "byteorder must be"),
        ("x.npy", CUBE, {"compress": True}, ValueError, "compress does not apply"),
        ("x.npz", CUBE, {"metadata": {"a": "b"}}, ValueError, "metadata does not apply"),
        ("x.params", CUBE, {"byteorder": "big"}, ValueError, "little-endian"),
        ("x.onnx", CUBE, {"byteorder": "big"}, ValueError, "little-endian"),
        ("x.safetensors", CUBE, {"byteorder": "big"}, ValueError, "little-endian"),
        ("x.safetensors", {"c": sample("complex128")}, {}, ValueError, "'c' is complex128.*npy or npz or onnx"),
        ("x.safetensors", {"__metadata__": CUBE}, {}, ValueError, "reserves"),
        ("x.safetensors", CUBE, {"metadata": {"step": 3}}, TypeError, "strings to strings"),
        ("x.onnx", {"": CUBE}, {}, ValueError, "empty name"),
        ("x.params", {"c": sample("complex64")}, {}, ValueError, "'c' is complex64"),
        ("x.params", CUBE, {"version": "v4"}, ValueError, "version must be"),
        ("x.params", {"k": sample("int64")}, {"version": "legacy"}, ValueError, "'k' is int64"),
        ("x.params", {"m": sample("bool")}, {"version": "v1"}, ValueError, "'m' is bool"),
        ("x.params", [CUBE, CUBE[0, 0, 0, ...]], {"version": "v2"}, ValueError, "tensor 1 is 0-d"),
        ("x.params", [np.empty((0, 2**32), "u1")], {"version": "legacy"}, ValueError, "32-bit"),
    ],
)
def test_what_cannot_be_saved_is_refused_before_writing(tmp_path, name, data, options, error, words):
    with pytest.raises(error, match=words):
        nd.save(tmp_path / name, data, **options)
    assert os.listdir(tmp_path) == []


def test_bfloat16_is_not_lost_in_npy(tmp_path):
    array = np.ones(2, pytest.importorskip("ml_dtypes").bfloat16)
    with pytest.raises(ValueError, match="bfloat16, which npy cannot hold; use safetensors"):
        nd.save(tmp_path / "x.npy", array)


def test_text_files_are_refused():
    with pytest.raises(TypeError, match="binary file object"):
        nd.save(io.StringIO(), CUBE)
    with pytest.raises(TypeError, match="binary file object"):
        nd.load(io.StringIO())
