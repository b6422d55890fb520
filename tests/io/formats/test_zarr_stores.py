"""Zarr stores give what zarr-python gives, and are saved whole or not at all."""

import ctypes
import errno
import json
import os
import pickle
import shutil
import stat
import types

import numpy as np
import pytest
from file_samples import REAL_DTYPES, assert_same, sample

import nd64 as nd
from nd64.io._files import folders

zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")
pytestmark = pytest.mark.filterwarnings("ignore:.* left out", "ignore::zarr.errors.ZarrUserWarning")
GRID = sample("int32", (30, 20))
both_versions = pytest.mark.parametrize("version", [2, 3])
CODINGS = {
    "v2 blosc": {"zarr_format": 2, "compressors": numcodecs.Blosc(), "order": "F"},
    "v2 delta": {"zarr_format": 2, "filters": numcodecs.Delta(">i4"), "compressors": numcodecs.BZ2(), "dtype": ">i4"},
    "v2 nested": {"zarr_format": 2, "chunk_key_encoding": {"name": "v2", "separator": "/"}},
    "v3": {},
    "v3 big": {"serializer": zarr.codecs.BytesCodec(endian="big"), "compressors": zarr.codecs.GzipCodec()},
    "v3 transposed": {"filters": zarr.codecs.TransposeCodec(order=(1, 0)), "compressors": zarr.codecs.Crc32cCodec()},
    "v3 sharded": {"shards": (14, 12)},
    "v3 index first": {"shards": {"shape": (14, 12), "index_location": "start"}},
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data" / "x.zarr"


@pytest.mark.parametrize("coding", CODINGS)
def test_codings(path, coding):
    options = {"dtype": "i4"} | CODINGS[coding]
    array = zarr.create_array(path, shape=GRID.shape, chunks=(7, 6), fill_value=-1, **options)
    array[:20] = GRID[:20]
    zipped = shutil.make_archive(path, "zip", path.parent, path.name)
    for store in (path, f"{path}/", zipped):
        assert_same(nd.load(store), array[...])
        assert_same(nd.load(store, lazy=True)[::-4, 5:13], array[...][::-4, 5:13])
    assert nd.inspect(path).byteorder == ("big" if coding in ("v2 delta", "v3 big") else "little")


@both_versions
def test_groups(path, version):
    expected = {f"a/{dtype}": sample(dtype) for dtype in sorted([*REAL_DTYPES, "complex64"])}
    expected |= {"b/c/scalar": np.array(2.5), "empty": np.ones((0, 3))}
    root = zarr.create_group(path, zarr_format=version, attributes={"title": "größe"})
    zarr.consolidate_metadata(path)  # and so stale
    for name, values in expected.items():
        root.create_array(name, data=values, chunks=(2,) * values.ndim)
    root.create_array("text", shape=(2,), dtype=str)
    root.create_array("when", shape=(2,), dtype="M8[s]")
    (path / ".DS_Store").write_bytes(b"\0")
    for lazy in (False, True):
        with pytest.warns(UserWarning, match="2 of 17 left out"):
            assert_same(nd.load(path, lazy=lazy), expected)
    assert_same(nd.load(path / "b"), {"c/scalar": np.array(2.5)})
    info = nd.inspect(path)
    assert (info.format, info.version, info.metadata) == ("zarr", f"v{version}", {"title": "größe"})


def test_a_root_without_a_document(path):
    path.mkdir()
    with pytest.raises(nd.FormatError, match="not a Zarr store"):
        nd.load(path)
    zarr.create_array(path / "g" / "x", data=GRID)
    assert_same(nd.load(path), {"g/x": GRID})


def test_a_zip_store(path):
    with zarr.storage.ZipStore(path.with_suffix(".zip"), mode="w") as store:
        zarr.create_array(store, name="x", data=GRID, chunks=(5, 5), shards=GRID.shape)
    assert_same(nd.load(path.with_suffix(".zip"), lazy=True)["x"][3:9], GRID[3:9])


@both_versions
def test_what_xarray_packs(path, version):
    xarray = pytest.importorskip("xarray")
    values = np.array([1.25, np.nan, 0, -7.5])
    encodings = {"a": {"dtype": "i2", "scale_factor": 0.25, "_FillValue": -99}, "b": {"_FillValue": 1e20}, "c": {}}
    dataset = xarray.Dataset(dict.fromkeys(encodings, ("x", values)) | {"counts": ("x", np.arange(4))})
    dataset.to_zarr(path, encoding=encodings, zarr_format=version, consolidated=False)
    assert_same(nd.load(path), dict.fromkeys(encodings, values) | {"counts": np.arange(4)})


class Trace:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("coding", [{"compressor": {"id": "pickle"}}, {"filters": [{"id": "pickle"}]}])
def test_no_pickle_is_loaded(path, coding):
    zarr.create_array(path, data=np.ones(1), zarr_format=2, compressors=None)
    (path / ".zarray").write_text(json.dumps(json.loads((path / ".zarray").read_text()) | coding))
    (path / "0").write_bytes(pickle.dumps(Trace(path / "trace")))
    with pytest.raises(nd.FormatError, match="holds pickles"):
        nd.load(path)
    assert not (path / "trace").exists()


@pytest.mark.parametrize("link", ["x", "x/c", "x/c/0/0", "x/zarr.json"])
def test_no_link_leads_outside(path, link):
    nd.save(path, {"x": GRID, "y": GRID})
    (path / link).rename(outside := path.parent / "outside")
    (path / link).symlink_to(outside)
    with pytest.raises(nd.FormatError, match="a link that leads outside"):
        nd.load(path, names="x")
    assert_same(nd.load(path, names="y"), {"y": GRID})


def test_links_inside(path):
    nd.save(path, {"x": GRID})
    (path / "y").symlink_to("x")
    (path / "loop").symlink_to(".")
    assert_same(nd.load(path), {"x": GRID, "y": GRID})


@pytest.mark.parametrize(
    ("key", "change", "words"),
    [
        ("c/0/0", lambda file: file.write_bytes(file.read_bytes()[:-9]), "damaged or cannot be decoded"),
        ("c/0/0", lambda file: (file.unlink(), file.symlink_to("unfetched")), "a link to nothing"),
        ("c/0/0", lambda file: (file.unlink(), os.mkfifo(file)), "not a regular file"),
        ("zarr.json", lambda file: file.write_text("{"), "'zarr.json' is damaged"),
        ("zarr.json", lambda file: file.write_text(file.read_text().replace("zstd", "rot13")), "rot13"),
    ],
)
def test_damage(path, key, change, words):
    nd.save(path, GRID, compress=True)
    change(path / key)
    with pytest.raises(nd.FormatError, match=words):
        nd.load(path)


def test_a_store_that_has_gone_is_not_taken_for_fill_values(path):
    nd.save(path, GRID)
    z = nd.load(path, lazy=True)
    nd.save(path, z + 1)
    assert_same(nd.load(path), GRID + 1)
    with pytest.raises(nd.FormatError, match="replaced or removed"):
        z.sum()
    shutil.rmtree(path)
    with pytest.raises(nd.FormatError, match="replaced or removed"):
        z.sum()


@both_versions
@pytest.mark.parametrize("options", [{}, {"compress": True, "byteorder": "big"}])
def test_zarr_reads_what_is_saved(path, version, options):
    data = {"z": GRID.T, "group/zeros": -np.zeros(3), "scalar": np.float16(2)}
    nd.save(path, data, version=f"v{version}", metadata={"title": "größe"}, **options)
    root = zarr.open_group(path, mode="r", zarr_format=version)
    assert_same(data, {name: root[name][...] for name in data})
    assert (bool(root["z"].compressors), root.attrs["title"]) == (bool(options), "größe")
    nd.save(path, GRID, version=f"v{version}", **options)
    assert_same(GRID, zarr.open_array(path, mode="r")[...])
    assert os.listdir(path.parent) == [path.name]


def test_a_folder_that_is_not_a_store_is_never_replaced(path):
    path.mkdir()
    (path / "thesis.tex").write_text("years")
    with pytest.raises(FileExistsError, match="not a store"):
        nd.save(path, GRID)
    (path / "thesis.tex").unlink()
    nd.save(path, GRID)
    with pytest.raises(IsADirectoryError):
        nd.save(path, GRID, format="npy")
    assert os.listdir(path.parent) == [path.name]


def test_links_and_privacy_are_kept(path):
    nd.save(path, GRID, format="npy")
    path.chmod(0o640)
    (link := path.with_name("link.zarr")).symlink_to(path)
    for _ in range(2):
        nd.save(link, GRID + 1)
        assert link.is_symlink()
        assert stat.S_IMODE(path.stat().st_mode) == 0o750
    assert_same(nd.load(path), GRID + 1)


def test_a_file_system_that_cannot_exchange(path, monkeypatch):
    def refuse(*arguments):
        ctypes.set_errno(errno.EINVAL)
        return -1

    nd.save(path, GRID)
    monkeypatch.setattr(folders.ctypes, "CDLL", lambda *_, **__: types.SimpleNamespace(renameat2=refuse))
    nd.save(path, GRID + 1)
    assert_same(nd.load(path), GRID + 1)
    assert os.listdir(path.parent) == [path.name]


def test_a_stream_cannot_be_a_store(path):
    with path.open("wb") as file, pytest.raises(ValueError, match="a Zarr store must be written to a path"):
        nd.save(file, GRID, format="zarr")
