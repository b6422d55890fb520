"""safetensors and its sharded index."""

import io
import json
import os
import resource
import shutil

import numpy as np
import pytest
from file_samples import CORPUS, REAL_DTYPES, assert_same, sample

import nd64 as nd

INDEX = "model.safetensors.index.json"
DATA = {name: sample(name, (3,)) for name in [*REAL_DTYPES, "complex64"]} | {"t": sample("float32").T}


def file_with(header, payload=bytes(8)):
    text = header.encode() if isinstance(header, str) else json.dumps(header).encode()
    return io.BytesIO(len(text).to_bytes(8, "little") + text + payload)


def entry(start, end, **changes):
    return {"dtype": "U8", "shape": [end - start], "data_offsets": [start, end]} | changes


@pytest.fixture
def index(tmp_path):
    shutil.copytree(CORPUS / "safetensors/sharded", tmp_path / "model")
    return tmp_path / "model" / INDEX


def test_the_reference_library_reads_ours(tmp_path):
    safetensors = pytest.importorskip("safetensors")
    metadata = {"format": "pt", "note": 'größe "q"\n'}
    nd.save(tmp_path / "x.safetensors", DATA, metadata=metadata)
    with safetensors.safe_open(tmp_path / "x.safetensors", "np") as file:
        assert file.metadata() == metadata == nd.inspect(tmp_path / "x.safetensors").metadata
        assert_same({name: file.get_tensor(name) for name in DATA}, DATA)


def test_every_tensor_is_aligned(tmp_path):
    nd.save(tmp_path / "x.safetensors", DATA)
    for tensor in nd.inspect(tmp_path / "x.safetensors").tensors:
        assert tensor.offset % np.dtype(tensor.dtype).itemsize == 0


@pytest.mark.parametrize("length", [0x112, 0x280, 0x088B1F])
def test_a_header_length_that_looks_like_another_magic(length):
    assert list(nd.load(file_with(json.dumps({"a": entry(0, 8)}).ljust(length)))) == ["a"]


@pytest.mark.parametrize("space", [" ", "\t\r\n", " " * 4000])
@pytest.mark.parametrize("length", [0, 0x112])
def test_white_space_before_the_header(space, length):
    file = file_with((space + json.dumps({"a": entry(0, 8)})).ljust(length))
    assert_same(nd.load(file), {"a": np.zeros(8, np.uint8)})


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ({"a": entry(0, 8), "b": entry(4, 8)}, "'a' and 'b' overlap"),
        ({"a": entry(0, 2), "b": entry(4, 8)}, "2 bytes before tensor 'b'"),
        ({"a": entry(0, 5)}, "last 3 bytes"),
        ({"a": entry(0, 9)}, "cut off"),
        ({"a": entry(0, 8, shape=[3])}, "not U8 of shape"),
        ({"a": entry(0, 8, dtype="U7")}, "unknown dtype 'U7'"),
        ({"a": entry(0, 8, shape=[-8])}, "lacks a valid"),
        ({"a": entry(0, 8, shape=[8, True])}, "lacks a valid"),
        ({"a": 3}, "lacks a valid"),
        ({"a": entry(0, 8), "__metadata__": {"step": 1}}, "strings to strings"),
        ({"a": entry(0, 8, dtype="F4", shape=[16])}, "sub-byte"),
        ('{"a": 1, "a": 2}', "'a' is used twice"),
        pytest.param('{"a":' + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_headers(header, words):
    with pytest.raises(nd.FormatError, match=words):
        nd.load(file_with(header))


def test_shards_are_written_and_replaced(tmp_path):
    for scale in (1, 2):
        data = {name: sample("float32", (8,)) * scale for name in "abcde"}
        nd.save(tmp_path / INDEX, data, shard_size=64, metadata={"format": "pt"})
        shards = [f"model-0000{number}-of-00003.safetensors" for number in (1, 2, 3)]
        assert sorted(os.listdir(tmp_path)) == [*shards, INDEX]
        assert_same(nd.load(tmp_path / INDEX), data)
        assert list(nd.load(tmp_path / shards[1])) == ["c", "d"]
        assert nd.inspect(tmp_path / INDEX).metadata == {"format": "pt"}


def test_old_shards_go_and_other_models_stay(tmp_path):
    data = {name: sample("float32") for name in "abc"}
    nd.save(tmp_path / "other.index.json", data, shard_size=1)
    shutil.copy(tmp_path / "other.index.json", tmp_path / INDEX)
    others = {*os.listdir(tmp_path), "model-00001-of-00009.safetensors"}
    (tmp_path / "model-00001-of-00009.safetensors").touch()
    for shard_size in (1, 48, 999):
        nd.save(tmp_path / INDEX, data, shard_size=shard_size)
    assert set(os.listdir(tmp_path)) == others | {"model-00001-of-00001.safetensors"}
    assert_same(nd.load(tmp_path / "other.index.json"), data)


def test_more_shards_than_descriptors(tmp_path):
    data = [sample("int8")] * 150
    nd.save(tmp_path / INDEX, data, shard_size=1, sync=False)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + 50, limits[1]))
    try:
        assert_same(nd.load(tmp_path / INDEX), data)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_an_index_saved_by_an_editor(index, encoding):
    expected = nd.load(index)
    index.write_bytes(("\n" + index.read_text()).replace("\n", "\r\n").encode(encoding))
    assert_same(nd.load(index), expected)


@pytest.mark.parametrize(
    ("location", "words"),
    [
        ("../model/model-00001-of-00002.safetensors", "outside its folder"),
        ("{folder}/model-00001-of-00002.safetensors", "outside its folder"),
        ("missing.safetensors", "needs the file 'missing.safetensors'"),
        ("model-00002-of-00002.safetensors", "is not in"),
        (INDEX, "this is text"),
        (".", "not a regular file"),
        ("a\0b", "not a file name"),
    ],
)
def test_bad_shard_names(index, location, words):
    index.write_text(json.dumps({"weight_map": {"layers.0.bias": location.format(folder=index.parent)}}))
    with pytest.raises(nd.FormatError, match=words):
        nd.load(index)


def test_a_shard_that_was_never_fetched(index):
    (index.parent / "model-00002-of-00002.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(nd.FormatError, match=r"00002.safetensors: this is a Git LFS pointer"):
        nd.load(index)


def test_an_index_needs_its_path(index):
    with pytest.raises(nd.FormatError, match="given by path"):
        nd.load(io.BytesIO(index.read_bytes()))
