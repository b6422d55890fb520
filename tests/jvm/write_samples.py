"""Write the files that ReaderTest.scala reads, into the folder given as the argument."""

import io
import json
import sys
from pathlib import Path

import numpy as np

from nd64.io import load, save

CORPUS = Path(__file__).parents[1] / "data" / "corpus"
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
LARGE_SHAPE = (2, 2**30 + 3)


def write_small_files(folder):
    extremes = {name: np.array([np.iinfo(name).min, 1, np.iinfo(name).max], name) for name in INTEGERS}
    specials = [-1.5, 2.0**-24, 65504, np.inf, np.nan]
    tensors = extremes | {name: np.array(specials, name) for name in FLOATS}
    tensors["bool"] = np.array([True, False])
    tensors["größe"] = np.array([2**53 + 1, -(2**62) - 1])
    tensors["transposed"] = np.arange(24).reshape(2, 3, 4).T
    save(folder / "stored.npz", tensors)
    save(folder / "deflated.npz", tensors, compress=True)
    save(folder / "big.npz", tensors, byteorder="big")
    save(folder / "dict.params", tensors)

    pair = [np.ones((100, 50), np.float32), np.arange(3, dtype=np.int32)]
    save(folder / "list.npz", pair)
    for version in ("legacy", "v1", "v2", "v3"):
        save(folder / f"{version}.nd", pair, version=version)
    for byteorder in ("little", "big"):
        save(folder / f"{byteorder}.npy", np.array([-1, 784]), byteorder=byteorder)
    save(folder / "long.npz", {"ramp": np.arange(10**6, dtype=np.int32)}, compress=True)


def write_with_hole(path, header, payload_size, marks, trailer=b""):
    """Write a file whose values are a hole apart from `marks`, so that its size costs nothing."""
    with path.open("wb") as file:
        file.write(header)
        for offset, value in marks.items():
            file.seek(len(header) + offset)
            file.write(value)
        file.seek(len(header) + payload_size)
        file.write(trailer)
        file.truncate()


def write_large_files(folder):
    size = LARGE_SHAPE[0] * LARGE_SHAPE[1]
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": LARGE_SHAPE})
    write_with_hole(folder / "large.npy", header.getvalue(), size, {2**31: b"\x05", size - 1: b"\x07"})

    # A one-byte array in front leaves every int64 unaligned, so one straddles each 1 GiB of the file.
    small = io.BytesIO()
    save(small, [np.ones(1, np.uint8), np.zeros(0, np.int64)], format="mxnet")
    record, trailer = small.getvalue()[:-8], small.getvalue()[-8:]
    count = 2**28 + 8
    prefix = record[:-20] + count.to_bytes(8, "little") + record[-12:]
    straddling = (2**31 - len(prefix)) // 8
    marks = {8 * index: (2**60 + index).to_bytes(8, "little") for index in (straddling, count - 1)}
    write_with_hole(folder / "large.nd", prefix, 8 * count, marks, trailer)
    assert int(load(folder / "large.nd", mmap="r")[1][count - 1]) == 2**60 + count - 1


def write_corpus_table(folder):
    """List each real tensor that other programs wrote: file, position or name, dtype, shape, digest."""
    rows = []
    for entry in json.loads((CORPUS / "manifest.json").read_text("utf-8")):
        tensors = entry.get("tensors", [])
        readable = entry["file"].startswith(("mxnet/", "numpy/")) and "sparse" not in entry["file"]
        if not readable or any("complex" in str(tensor["dtype"]) for tensor in tensors):
            continue
        for position, tensor in enumerate(tensors):
            key = f"name={tensor['name']}" if entry["kind"] == "dict" else str(position)
            shape = ",".join(map(str, tensor["shape"] or []))
            rows.append(f"{entry['file']}\t{key}\t{tensor['dtype']}\t{shape}\t{tensor['sha256']}\n")
    (folder / "corpus.tsv").write_text("".join(rows), "utf-8")


if __name__ == "__main__":
    for write in (write_small_files, write_large_files, write_corpus_table):
        write(Path(sys.argv[1]))
