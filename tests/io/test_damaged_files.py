"""Whatever a file holds, loading it gives arrays or a FormatError, quickly and in little memory."""

import gzip
import os
import pickle
import random
import re
import shutil
import struct
import tarfile
import tracemalloc

import numpy as np
import pytest
from file_samples import CORPUS, manifest

import nd64 as nd
from nd64.io import _open

pytestmark = pytest.mark.filterwarnings("ignore:.*ml_dtypes is not installed", "ignore:.* left out")

SAMPLES = [entry["file"] for entry in manifest(CORPUS)]
# Past this, a sample holds only values, and a cut there is like a cut anywhere else in them.
LONGEST_HEADER = 4096


@pytest.fixture
def copy(request, tmp_path):
    """A sample that may be damaged, beside the files it refers to."""
    original = CORPUS / request.param
    if original.parent.name in ("sharded", "external_one_file"):
        shutil.copytree(original.parent, tmp_path, dirs_exist_ok=True)
    return shutil.copyfile(original, tmp_path / original.name)


def loads(path):
    """Whether the file loads. Any error but a FormatError that names a file escapes."""
    try:
        nd.load(path)
    except nd.FormatError as error:
        refusal = str(error)
    else:
        return True
    assert refusal.startswith(str(path.parent))
    assert refusal.isprintable()
    return False


@pytest.mark.parametrize("copy", SAMPLES, indirect=True)
def test_cut_at_every_length(copy):
    content = copy.read_bytes()
    lengths = {*range(min(len(content), LONGEST_HEADER)), *range(len(content))[-300:]}
    for length in sorted(lengths, reverse=True):
        os.truncate(copy, length)
        # Protobuf has no end mark, so a model can lose its last fields unnoticed, but never its graph.
        if loads(copy):
            harmless_json = copy.suffix == ".json" and not content[length:].strip()
            assert harmless_json or copy.suffix in (".onnx", ".pb"), length


@pytest.mark.parametrize("copy", SAMPLES, indirect=True)
def test_corrupted_header_bytes(copy):
    content, generator = copy.read_bytes(), random.Random(copy.name)
    # Headers are at the start of a file, and a zip's directory and MXNet's names at its end.
    places = [*range(len(content))[:200], *range(len(content))[-100:]]
    tracemalloc.start()
    try:
        with copy.open("r+b", buffering=0) as file:
            for _ in range(60):
                damaged = bytearray(content)
                for place in generator.choices(places, k=generator.choice([1, 1, 3])):
                    damaged[place] = generator.choice([0, 1, 0x7F, 0x80, 0xFF, generator.randrange(256)])
                os.pwrite(file.fileno(), damaged, 0)
                loads(copy)
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 548105171\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html>\n<html><title>Sign in</title>", "HTML page"),
        (b'<?xml version="1.0"?><Error>AccessDenied</Error>', "XML document"),
        (b'{"error": "not found"}', "JSON, but not a safetensors index"),
        (b"Entry not found", "text, starting 'Entry not found'"),
        (b"GGUF\3\0\0\0", "GGUF"),
        (b"MATLAB 5.0 MAT-file, Platform: posix".ljust(124) + b"\0\1IM", "MATLAB file.*scipy.io.loadmat"),
        (struct.pack("<5i", 10, 2, 3, 0, 2) + b"x\0", "MATLAB 4 file"),
        (struct.pack(">5i", 1000, 2, 3, 0, 2) + b"x\0", "MATLAB 4 file"),
        (struct.pack(">4I", 0x803, 60000, 28, 28) + bytes(900), "IDX file.*idx2numpy"),
        (b"CDF\1" + bytes(9), "netCDF"),
        (b"PAR1\x15\0", "Parquet.*pandas.read_parquet"),
        (b"x,y\r\n1.5,-2\r\n", "CSV.*pandas.read_csv"),
        ("größe;höhe\n1,5;2\n".encode("cp1252"), "CSV.*pandas.read_csv"),
        ("x\ty\n1\t2\n".encode("utf-16"), "CSV.*pandas.read_csv"),
        (b"\xfd7zXZ\0", "xz file"),
        (bytes(5000), "nothing but zeros"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "not an npy, npz, MXNet, safetensors or ONNX file"),
        (tarfile.TarInfo("model/x.params").tobuf(), "tar archive"),
        (pickle.dumps([1, 2]), "a pickle"),
        (pickle.dumps([1, 2], 2), "PyTorch checkpoint"),
        (gzip.compress(gzip.compress(b"x")), "gzip file; unpack"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_not_the_file_you_think(tmp_path, content, words):
    path = tmp_path / "model.safetensors"
    for variant in (content, gzip.compress(content)):
        path.write_bytes(variant)
        for operation in (nd.load, nd.inspect):
            with pytest.raises(nd.FormatError, match=f"^{re.escape(str(path))}: .*{words}"):
                operation(path)


def test_damaged_gzip(tmp_path):
    path, content = tmp_path / "x.gz", gzip.compress((CORPUS / "numpy/f4_v1.npy").read_bytes())
    for damaged in (content[:-5], content[:-8] + bytes(8), content[:12] + bytes(40)):
        path.write_bytes(damaged)
        with pytest.raises(nd.FormatError, match="damaged gzip"):
            nd.load(path)


def test_gzip_expansion_is_limited(tmp_path, monkeypatch):
    with gzip.open(tmp_path / "x.gz", "wb") as file:
        np.save(file, np.zeros(1000))
    monkeypatch.setattr(_open, "MAX_EXPANDED_BYTES", 4096)
    with pytest.raises(nd.FormatError, match=r"limit of 4\.0 KiB"):
        nd.load(tmp_path / "x.gz")


@pytest.mark.parametrize("mark", [".zarray", ".zgroup", "zarr.json"])
def test_a_zarr_folder_is_named(tmp_path, mark):
    pytest.importorskip("zarr")
    (tmp_path / mark).write_text("{}")
    with pytest.raises(nd.FormatError, match="a Zarr store"):
        nd.load(tmp_path)


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(FileNotFoundError):
        nd.load(tmp_path / "missing.npy")
    with pytest.raises(IsADirectoryError):
        nd.load(tmp_path)
