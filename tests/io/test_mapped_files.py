"""Loading with `mmap`."""

import gzip
import os

import numpy as np
import pytest
from file_samples import CORPUS, EXTENSIONS, FOREIGN_ORDER, assert_same, is_mapped, only, run_python, sample

import nd64 as nd

BYTES = sample("uint8", (10, 20))  # mappable from a little-endian file on any host


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_read_only_and_private_mappings(tmp_path, extension):
    path = tmp_path / f"x{extension}"
    nd.save(path, BYTES)
    shared = only(nd.load(path, mmap="r"))
    assert is_mapped(path)
    with pytest.raises(ValueError, match="read-only"):
        shared += 1
    private = only(nd.load(path, mmap="c"))
    private += 1
    assert_same([shared, private, only(nd.load(path))], [BYTES, BYTES + 1, BYTES])


@pytest.mark.parametrize("extension", [".npy", ".params", ".safetensors", ".onnx"])
def test_writing_through_a_mapping(tmp_path, extension):
    path = tmp_path / f"x{extension}"
    nd.save(path, BYTES)
    mapped = only(nd.load(path, mmap="r+"))
    mapped += 1
    mapped.flush()
    assert_same(only(nd.load(path)), BYTES + 1)


def test_what_cannot_be_mapped_for_writing(tmp_path):
    nd.save(tmp_path / "foreign.npy", sample("int32"), byteorder=FOREIGN_ORDER)
    nd.save(tmp_path / "x.npz", BYTES)
    with gzip.open(tmp_path / "x.gz", "wb") as file:
        nd.save(file, BYTES)
    (tmp_path / "typed.pb").write_bytes((CORPUS / "onnx/typed_int64_data.pb").read_bytes())
    causes = {"foreign.npy": "-endian", "x.npz": "checksum", "x.gz": "uncompressed", "typed.pb": "typed"}
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=f"cannot map .* for writing: .*{cause}"):
            nd.load(tmp_path / name, mmap="r+")
    with pytest.raises(ValueError, match="mmap must be"):
        nd.load(tmp_path / "x.npz", mmap="w+")


def test_a_cut_off_file_is_not_padded(tmp_path):
    path = tmp_path / "x.npy"
    nd.save(path, BYTES)
    os.truncate(path, 200)
    with pytest.raises(nd.FormatError, match="cut off"):
        nd.load(path, mmap="r+")
    assert path.stat().st_size == 200


def test_a_file_that_shrinks_while_mapped(tmp_path):
    path = tmp_path / "x.npy"
    nd.save(path, np.ones(1 << 20, np.uint8))
    mapped = nd.load(path, mmap="r")
    os.truncate(path, 200)
    with pytest.raises(OSError, match=r"x\.npy"):
        mapped.sum()
    with pytest.raises(OSError, match=r"x\.npy"):
        nd.save(tmp_path / "copy.npy", mapped)


def test_by_default_only_what_does_not_fit_is_mapped(tmp_path):
    path = tmp_path / "x.safetensors"
    nd.save(path, {"large": np.zeros(48 << 20, np.uint8), "small": BYTES}, sync=False)
    assert np.asarray(nd.load(path)["large"]).flags.writeable
    assert not is_mapped(path)
    with nd.config(memory_limit=32 << 20):
        loaded = nd.load(path)
    assert is_mapped(path)
    assert not np.asarray(loaded["large"]).flags.writeable
    assert_same(loaded["small"], BYTES)


def test_what_does_not_fit_is_mapped_even_without_spilling(tmp_path):
    nd.save(tmp_path / "x.safetensors", [np.full(9 << 18, value, np.uint8) for value in range(12)], sync=False)
    code = """
        nd.config(spill_dir=False)
        for limit in range(4 << 20, 30 << 20, 1_000_003):
            nd.config(memory_limit=limit)
            assert [int(x[-1]) for x in nd.load(sys.argv[1])] == list(range(12))
    """
    assert run_python(code, tmp_path / "x.safetensors").stderr == ""


def test_memory_goes_first_to_what_cannot_be_mapped(tmp_path):
    native = np.ones(3 << 20, np.int32)
    np.savez(tmp_path / "x.npz", native=native, foreign=native.astype(native.dtype.newbyteorder()))
    code = """
        nd.config(spill_dir=False, memory_limit="16MiB")
        print([int(x.sum()) for x in nd.load(sys.argv[1]).values()])
    """
    assert run_python(code, tmp_path / "x.npz").stdout == f"{[3 << 20] * 2}\n"


def test_a_foreign_file_past_the_memory_limit_is_converted(tmp_path):
    array = np.arange(6 << 20)
    nd.save(tmp_path / "x.npy", array, byteorder=FOREIGN_ORDER, sync=False)
    with nd.config(memory_limit=32 << 20):
        assert_same(nd.load(tmp_path / "x.npy"), array)


def test_a_sparse_file_past_2_to_the_32(tmp_path):
    path, length = tmp_path / "x.npy", 2**32 + 5
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (length,)})
        file.seek(length - 1, os.SEEK_CUR)
        file.write(b"\x07")
    assert nd.inspect(path).tensors[0].nbytes == length
    nd.append(path, np.uint8([9]))
    assert_same(nd.load(path, mmap="r")[-3:], np.uint8([0, 7, 9]))
