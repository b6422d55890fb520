"""What HDF5 and Zarr share: anything that could be saved under their names comes back as it was."""

import sys

import numpy as np
import pytest
from file_samples import REAL_DTYPES, assert_same, sample
from support import native_only, run_python

import nd64 as nd
from nd64.io._tensors import tensor

PACKAGES = {".h5": "h5py", ".zarr": "zarr"}
ARRAY = sample("float32")
ODD_NAMES = ["z", "", ".", "..", "../out", "/a", "a//b", "a/", "a", "a/b", "arr_8", "zarr.json", ".zattrs", "__x"]
ODD_NAMES += ["a\\b", "new\nline", " größe ", "x" * 300, "g/" * 70 + "x", "nul\0", "c", "nd64"]
DATA = {
    "array": np.asfortranarray(ARRAY),
    "scalar": np.array(2),
    "empty": np.ones((3, 0, 2)),
    "list": [sample("int8", (n,)) for n in range(12)],
    "list of one": [ARRAY],
    "empty list": [],
    "empty dict": {},
    "numbered dict": {"arr_0": ARRAY},
    "dtypes": {dtype: sample(dtype) for dtype in [*REAL_DTYPES, "complex64", "complex128"]},
    "odd names": {name: ARRAY + number for number, name in enumerate(ODD_NAMES)},
}


@pytest.fixture(params=PACKAGES)
def path(request, tmp_path):
    pytest.importorskip(PACKAGES[request.param])
    return tmp_path / f"x{request.param}"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"compress": True, "byteorder": "big"}])
@pytest.mark.parametrize("kind", DATA)
def test_round_trip(path, kind, options):
    nd.save(path, DATA[kind], sync=False, **options)
    assert_same(nd.load(path), DATA[kind])
    assert list(path.parent.iterdir()) == [path]
    assert nd.inspect(path).metadata == {}


@pytest.mark.parametrize("shape", [(50, 7), (3, 301), (4, 9, 11), (1000,)])
def test_arrays_of_many_chunks(path, monkeypatch, shape):
    monkeypatch.setattr(tensor, "BLOCK_BYTES", 400)
    monkeypatch.setattr(f"nd64.io.formats.{'_hdf5' if path.suffix == '.h5' else '_zarr'}.writer._CHUNK_BYTES", 200)
    values = sample("int32", shape)
    nd.save(path, nd.lazy(values) + 1, compress=True, sync=False)
    assert_same(nd.load(path), values + 1)


def test_a_failed_save_leaves_the_old_data(path):
    class Failing:
        shape, dtype = (4, 2), np.dtype("f4")

        def __getitem__(self, box):
            raise OSError(5, "the disk has gone")

    nd.save(path, ARRAY)
    with pytest.raises(OSError, match="the disk has gone"):
        nd.save(path, {"a": ARRAY, "b": nd.lazy(Failing())})
    with pytest.raises(OSError, match="not enough disk space"):
        nd.save(path, nd.broadcast_to(1.0, (2**50,)))
    assert_same(nd.load(path), ARRAY)
    assert list(path.parent.iterdir()) == [path]


@native_only
def test_a_write_that_fails_leaves_nothing_behind(path):
    code = """
        import resource, time
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, -1))
        try:
            nd.save(sys.argv[1], nd.random.default_rng(0).random(1 << 22), compress=True)
        except OSError as error:
            print(error.strerror, error.filename)
        time.sleep(0.3)
    """
    assert run_python(code, path).stdout == f"File too large {path}\n"
    assert list(path.parent.iterdir()) == []


def test_files_of_the_first_release_open_and_are_replaced(path):
    nd.save(path, {"a": ARRAY}, format="npz")
    nd.save(path, nd.load(path, lazy=True))
    assert nd.inspect(path).format != "npz"
    assert_same(nd.load(path), {"a": ARRAY})


def test_without_the_extra(path, monkeypatch):
    nd.save(path, ARRAY)
    name, other = nd.inspect(path).format, path.with_stem("other")
    monkeypatch.setitem(sys.modules, PACKAGES[path.suffix], None)
    advice = rf"needs the extra nd64\[{name}\]: pip install {PACKAGES[path.suffix]}"
    for call in (lambda: nd.load(path), lambda: nd.save(other, ARRAY, format=name)):
        with pytest.raises(ImportError, match=advice):
            call()
    with pytest.warns(UserWarning, match=f"is written as npy.*{advice}"):
        nd.save(other, ARRAY)
    assert_same(nd.load(other), ARRAY)


def test_arrays_still_follow_each_other_in_a_file_object_of_that_name(path):
    with path.open("w+b") as file:
        for number in range(2):
            nd.save(file, ARRAY + number)
        file.seek(0)
        assert_same([nd.load(file), nd.load(file)], [ARRAY, ARRAY + 1])
