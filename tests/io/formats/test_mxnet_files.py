"""MXNet's container, against files that MXNet wrote."""

import io
import struct

import numpy as np
import pytest
from file_samples import CORPUS, assert_same, sample

import nd64 as nd

MXNET = CORPUS / "mxnet"


def saved(data, **options):
    file = io.BytesIO()
    nd.save(file, data, format="mxnet", **options)
    return file.getvalue()


def test_the_default_is_what_mxnet_1_1_writes():
    expected = (MXNET / "1.1.0/ones_100x50_list.nd").read_bytes()
    assert saved([nd.ones((100, 50), dtype=nd.float32)]) == expected


@pytest.mark.parametrize(
    ("file", "version"),
    [
        ("0.9.5/dtypes.params", "legacy"),
        ("0.9.5/none_record.nd", "legacy"),
        ("0.11.0/dtypes.params", "v1"),
        ("0.11.0/none_record.nd", "v1"),
        ("1.1.0/checkpoint-0003.params", None),
        ("1.9.1/dtypes.params", "v2"),
        ("1.9.1/unicode_names.params", None),
        ("1.9.1/special_floats.nd", None),
        ("1.9.1/empty_list.nd", None),
        ("1.9.1/npshape_v3.nd", None),
        ("2.0.0b1/dtypes.params", "v3"),
        ("2.0.0b1/huge_dim_zero_size_v3.nd", "v3"),
    ],
)
def test_saving_a_loaded_file_gives_mxnets_bytes(file, version):
    assert saved(nd.load(MXNET / file), version=version) == (MXNET / file).read_bytes()


@pytest.mark.parametrize("version", ["legacy", "v1", "v2", "v3"])
def test_uninitialised_entries(version):
    for data in ([None, sample("float32")], {"a": sample("int32"), "b": None}, {"": None}):
        assert_same(nd.load(io.BytesIO(saved(data, version=version))), data)


def test_names_that_are_not_utf8_survive():
    content = saved({"ab": sample("uint8")})[:-2] + b"\xa8\xc8"
    assert saved(nd.load(io.BytesIO(content))) == content


def test_a_v2_scalar_is_not_mistaken_for_names():
    record = struct.pack("<I5if", 0xF993FAC9, 0, 0, 1, 0, 0, 0.0)
    with pytest.raises(nd.FormatError, match="0-d array"):
        nd.load(io.BytesIO(struct.pack("<3Q", 0x112, 0, 1) + record + bytes(8)))


@pytest.mark.parametrize(
    ("offset", "value", "words"),
    [
        (16, struct.pack("<Q", 2**60), "claims 1152921504606846976 tensors"),
        (28, struct.pack("<i", 7), "unknown storage type 7"),
        (32, struct.pack("<i", 2**30), "rank 1073741824"),
        (36, struct.pack("<q", -5), "impossible shape"),
        (36, struct.pack("<q", 2**40), "bytes are needed for tensor 0"),
        (52, struct.pack("<i", 99), r"tensor 0 \(record at offset 24\) has the unknown dtype flag 99"),
        (-26, struct.pack("<Q", 3), "3 names for 2 arrays"),
        (-18, struct.pack("<Q", 2**40), "the limit is"),
        (-10, b"b", "'b' is used for two tensors"),
    ],
)
def test_damage_is_named(offset, value, words):
    content = bytearray(saved({"a": np.float32([1]), "b": np.float32([2])}))
    content[offset : offset + len(value)] = value
    with pytest.raises(nd.FormatError, match=words):
        nd.load(io.BytesIO(content))
