"""Tensors past 4 GiB, on real memory and disk."""

import shutil

import numpy as np
import pytest
from file_samples import EXTENSIONS, only, run_python

import nd64 as nd

pytestmark = pytest.mark.large

LENGTH = 2**32 + 5
MARKS = {0: 1, 2**31 - 1: 2, 2**31: 3, 2**31 + 4: 7, 2**32 - 1: 4, 2**32: 5, LENGTH - 1: 7}

CONVERT = """
    from nd64.cli import main
    assert main(["convert", *sys.argv[1:]]) == 0
    print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def marked():
    array = np.zeros(LENGTH, np.uint8)
    array[list(MARKS)] = list(MARKS.values())
    return array


def assert_marked(array):
    assert array.shape == (LENGTH,)
    assert {position: int(array[position]) for position in MARKS} == MARKS
    assert np.count_nonzero(np.asarray(array)) == len(MARKS)


def convert_peak_mib(*arguments):
    result = run_python(CONVERT, *arguments)
    assert result.returncode == 0, result.stderr
    return int(result.stdout.split()[-1]) / 1024


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_format(folder, extension):
    path = folder / f"x{extension}"
    nd.save(path, marked(), sync=False)
    assert (folder / "x.onnx.data").exists() == (extension == ".onnx")
    for mmap in (False, "r"):
        assert_marked(only(nd.load(path, mmap=mmap)))


@pytest.mark.parametrize("compress", [False, True])
def test_numpy_reads_our_zip64(folder, compress):
    nd.save(folder / "x.npz", {"large": marked(), "after": np.arange(3)}, compress=compress, sync=False)
    with np.load(folder / "x.npz") as archive:
        assert_marked(archive["large"])
        assert archive["after"].tolist() == [0, 1, 2]
    assert_marked(nd.load(folder / "x.npz")["large"])


def test_more_members_than_a_plain_zip_counts(folder):
    nd.save(folder / "x.npz", [np.uint8([index % 256]) for index in range(70_000)], sync=False)
    with np.load(folder / "x.npz") as archive:
        assert len(archive.files) == 70_000
    assert int(nd.load(folder / "x.npz")[-1][0]) == 69_999 % 256


def test_converting_through_every_format_takes_little_memory(folder):
    previous = folder / "first.npy"
    nd.save(previous, marked(), sync=False)
    for extension in EXTENSIONS[::-1]:
        assert convert_peak_mib(previous, folder / f"x{extension}") < 256
        previous.unlink()
        previous = folder / f"x{extension}"
    assert_marked(nd.load(previous, mmap="r"))


def test_reordering_while_converting_takes_little_memory(folder):
    side = 2**15
    columns = np.broadcast_to(np.arange(side, dtype=np.float32), (side, side))
    nd.save(folder / "x.npy", np.array(columns, order="F"), byteorder="big", sync=False)
    assert convert_peak_mib(folder / "x.npy", folder / "x.safetensors") < 256
    assert np.array_equal(nd.load(folder / "x.safetensors", mmap="r")[::1001], columns[::1001])
