"""Other libraries' arrays on disk are saved a block at a time."""

import numpy as np
import pytest
from file_samples import EXTENSIONS, assert_same, only, sample
from support import native_only, run_python

import nd64 as nd
from nd64._lazy import foreign
from nd64.io._tensors import unread

CUBE = sample("int32", (7, 6, 11))


class Store:
    """Has only a shape, a dtype and slices, and notes what is read."""

    def __init__(self, values, chunks=None):
        self.values, self.shape, self.dtype, self.chunks, self.reads = values, values.shape, values.dtype, chunks, []

    def __getitem__(self, box):
        self.reads.append(box)
        return self.values[box]


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(unread, "BLOCK_BYTES", 160)
    monkeypatch.setattr(foreign, "_CELL_BYTES", 160)


@pytest.mark.parametrize("chunks", [None, (2, 4, 3), (7, 1, 1), (1, 1, 5)])
@pytest.mark.parametrize("values", [CUBE, CUBE.astype(CUBE.dtype.newbyteorder()), np.asfortranarray(CUBE)])
@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_format(tmp_path, extension, values, chunks):
    nd.save(tmp_path / f"x{extension}", store := Store(values, chunks), sync=False)
    assert_same(only(nd.load(tmp_path / f"x{extension}")), CUBE)
    assert max(CUBE[box].nbytes for box in store.reads) <= 160


def test_append_and_mxnets_save(tmp_path):
    for _ in range(2):
        nd.append(tmp_path / "x.npy", Store(CUBE))
    assert_same(nd.load(tmp_path / "x.npy"), np.concatenate([CUBE, CUBE]))
    pytest.importorskip("nd64.mx").nd.save(tmp_path / "x.params", {"a": Store(CUBE)})
    assert_same(nd.load(tmp_path / "x.params"), {"a": CUBE})


def test_a_chunk_is_unpacked_once(tmp_path):
    nd.save(tmp_path / "x.npy", store := Store(CUBE, (7, 2, 2)))
    assert all(part.start % step == 0 for box in store.reads for part, step in zip(box, store.chunks, strict=True))
    assert sum(CUBE[box].size for box in store.reads[1:]) == CUBE.size


def test_a_store_shorter_than_it_says(tmp_path):
    store = Store(CUBE)
    store.shape = (8, 6, 11)
    with pytest.raises(ValueError, match="a slice of the Store should be"):
        nd.save(tmp_path / "x.npy", store)
    assert list(tmp_path.iterdir()) == []


def test_h5py_datasets(tmp_path):
    data = {"cube": CUBE.astype(">i4"), "scalar": np.float32(2), "empty": np.ones((3, 0)), "flags": sample("bool")}
    with pytest.importorskip("h5py").File(tmp_path / "x.h5", "w") as file:
        file.update(data)
        file.create_dataset("packed", data=CUBE, chunks=(3, 2, 4), compression="gzip")
        nd.save(tmp_path / "x.safetensors", file)
    assert_same(nd.load(tmp_path / "x.safetensors"), dict(sorted((data | {"packed": CUBE}).items())))


@native_only
@pytest.mark.parametrize("chunks", [None, (6144, 16)])
def test_memory_use_is_bounded(tmp_path, chunks):
    with pytest.importorskip("h5py").File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("x", (6144, 8192), "f4", chunks=chunks, fillvalue=1)
    code = """
        import h5py
        nd.config(memory_limit="32MiB")
        dataset, before = h5py.File(sys.argv[1] + "/x.h5")["x"], peak_mib()
        nd.save(sys.argv[1] + "/x.npy", dataset, sync=False)
        print(peak_mib() - before)
    """
    assert float(run_python(code, tmp_path).stdout) < 96  # half of the data
    assert nd.load(tmp_path / "x.npy", mmap="r").min() == 1
    (tmp_path / "x.npy").unlink()
