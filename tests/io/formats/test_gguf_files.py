"""GGUF files give what `gguf` gives."""

import struct
import sys

import numpy as np
import pytest
from file_samples import CORPUS, assert_same, is_mapped
from support import needs_ml_dtypes

import nd64 as nd
from nd64.io.formats._gguf import quantized

gguf = pytest.importorskip("gguf")
Kind = gguf.GGMLQuantizationType
NOT_EXPANDED = {"F32", "F16", "F64", "BF16", "I8", "I16", "I32", "I64", "Q8_1", "Q8_K", "Q1_0"}
QUANTIZED = [kind for kind in Kind if kind.name not in NOT_EXPANDED]
OTHER_ORDER = "big" if sys.byteorder == "little" else "little"


def write(path, tensors, byteorder=sys.byteorder):
    writer = gguf.GGUFWriter(path, "test", endianess=gguf.GGUFEndian[byteorder.upper()])
    for name, (values, kind) in tensors.items():
        writer.add_tensor(name, values.copy(), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def random_blocks(rng, kind):
    return rng.integers(0, 256, (5, 3 * gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)


def expanded(blocks, kind):
    with np.errstate(all="ignore"):
        return gguf.dequantize(blocks, kind)


@pytest.mark.parametrize("kind", QUANTIZED, ids=lambda kind: kind.name)
def test_every_quantization(tmp_path, monkeypatch, rng, kind):
    monkeypatch.setattr(quantized, "_STEP", 512)
    blocks = random_blocks(rng, kind)
    path, expected = write(tmp_path / "x.gguf", {"w": (blocks, kind)}), expanded(blocks, kind)
    assert (nd.inspect(path).tensors[0].storage, nd.inspect(path).tensors[0].shape) == (kind.name, expected.shape)
    np.testing.assert_array_equal(nd.load(path)["w"], expected, strict=True)
    np.testing.assert_array_equal(nd.load(path, lazy=True)["w"][1::2, 7:-3], expected[1::2, 7:-3], strict=True)


@pytest.mark.parametrize("name", quantized._SCALES_AT)
def test_big_endian_blocks(tmp_path, rng, name):
    """`gguf` itself shows where the scales are: the values double with them."""
    kind, places = Kind[name], quantized._SCALES_AT[name]
    blocks = random_blocks(rng, kind).reshape(15, -1)

    def with_scales(scales, dtype):
        for at in places:
            blocks[:, at : at + 2] = scales.astype(dtype).view(np.uint8)
        return blocks.reshape(5, -1)

    scales = rng.uniform(0.01, 0.02, (15, 1)).astype("f2")
    expected = expanded(with_scales(scales, "=f2"), kind)
    np.testing.assert_array_equal(expanded(with_scales(2 * scales, "=f2"), kind), expected * (2 if places else 1))
    path = write(tmp_path / "x.gguf", {"w": (with_scales(scales, ">f2"), kind)}, "big")
    np.testing.assert_array_equal(nd.load(path)["w"], expected)


def test_little_endian_blocks_in_a_big_endian_file(tmp_path, rng):
    blocks = gguf.quantize(rng.standard_normal((20, 64), np.float32), Kind.Q8_0)
    little = blocks.copy().reshape(40, 34)
    little[:, :2] = little[:, :2].copy().view("f2").astype("<f2").view(np.uint8)
    path = write(tmp_path / "x.gguf", {"w": (little.reshape(blocks.shape), Kind.Q8_0)}, "big")
    with pytest.warns(UserWarning, match="its scales look little-endian"):
        assert_same(nd.load(path)["w"], gguf.dequantize(blocks, Kind.Q8_0))


def test_what_cannot_be_expanded_is_refused_by_name(tmp_path, rng):
    tensors = {name: (random_blocks(rng, Kind[name]), Kind[name]) for name in ("Q8_K", "IQ2_XS")}
    path = write(tmp_path / "x.gguf", tensors | {"w": (np.ones(3, "f4"), None)}, OTHER_ORDER)
    with pytest.warns(UserWarning, match=f"'Q8_K' has the type 15.*'IQ2_XS' is IQ2_XS, .* only on a {OTHER_ORDER}-"):
        assert_same(nd.load(path), {"w": np.ones(3, "f4")})


@needs_ml_dtypes
def test_plain_tensors_are_mapped(tmp_path):
    values = np.arange(64, dtype="f4").reshape(2, 32)
    path = write(tmp_path / "x.gguf", {"w": (values, None), "b": (gguf.quantize(values, Kind.BF16), Kind.BF16)})
    loaded = nd.load(path, mmap="r")
    assert is_mapped(path)
    assert loaded["b"].dtype.name == "bfloat16"
    assert_same([loaded["w"], loaded["b"].astype("f4")], [values, values])


def test_metadata():
    info = nd.inspect(CORPUS / "gguf/big.gguf")
    assert (info.format, info.version, info.byteorder) == ("gguf", "3", "big")
    assert info.metadata == {"general.architecture": "llama", "llama.block_count": "12"}


def test_only_quantized_tensors_need_the_extra(tmp_path, monkeypatch, rng):
    path = write(tmp_path / "x.gguf", {"w": (random_blocks(rng, Kind.Q4_0), Kind.Q4_0)})
    monkeypatch.setitem(sys.modules, "gguf", None)
    assert list(nd.load(CORPUS / "gguf/little.gguf")) == ["w", "half", "ids"]
    with pytest.raises(ImportError, match=r"nd64\[gguf\]: pip install gguf"):
        nd.load(path)


def header(keys=(), tensors=(), counts=None):
    def named(parts):
        return b"".join(struct.pack("<Q", len(name)) + name + rest for name, rest in parts)

    return (
        struct.pack("<4sI2Q", b"GGUF", 3, *counts or (len(tensors), len(keys))) + named([*keys, *tensors]) + bytes(400)
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"GGUF\7\0\0\0", "unknown GGUF version 7"),
        (header(counts=(2**40, 0)), "the limit is 1048576"),
        (header([(b"k", struct.pack("<IIQ", 9, 8, 2**50))]), "bytes are needed for the value of 'k'"),
        (header([(b"k", struct.pack("<I", 9) + struct.pack("<IQ", 9, 1) * 70)]), "nested deeper than 64"),
        (header([(b"general.alignment", struct.pack("<II", 4, 0))]), "not a power of two"),
        (header((), [(b"w", struct.pack("<IQIQ", 1, 33, 8, 0))]), "not whole blocks of Q8_0"),
        (header((), [(b"w", struct.pack("<IQIQ", 1, 2**30, 8, 0))]), "bytes are needed for tensor 'w'"),
        (header((), [(name, struct.pack("<IQIQ", 1, 32, 8, 0)) for name in (b"a", b"b")]), "overlap"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsound_headers(tmp_path, content, words):
    (tmp_path / "x").write_bytes(content)
    with pytest.raises(nd.FormatError, match=words):
        nd.inspect(tmp_path / "x")
