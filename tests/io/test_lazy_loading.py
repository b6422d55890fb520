"""`load(lazy=True)`, for one file or a list of them."""

import gc
import io
import os
import warnings

import numpy as np
import pytest
from file_samples import CORPUS, FOREIGN_ORDER, assert_same, manifest, only, sample
from support import native_only, run_python

import nd64 as nd
from nd64._lazy import foreign
from nd64.io._interface import sequential
from nd64.io._zip import tensors as zip_tensors

CUBE = sample("int32", (23, 6, 11))
SAVES = {
    "npy": ("x.npy", {}, None),
    "swapped": ("x.npy", {"byteorder": FOREIGN_ORDER}, None),
    "gzip": ("x.npy.gz", {}, None),
    "npz": ("x.npz", {}, None),
    "deflated": ("x.npz", {"compress": True, "byteorder": FOREIGN_ORDER}, None),
    "shards": ("x.index.json", {}, None),
    "hdf5": ("x.h5", {"compress": True}, "h5py"),
    "zarr": ("x.zarr", {"compress": True}, "zarr"),
}


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(foreign, "_CELL_BYTES", 600)
    for module in (sequential, zip_tensors):
        monkeypatch.setattr(module, "BLOCK_BYTES", 400)


@pytest.fixture(params=SAVES)
def save(request, tmp_path):
    name, options, package = SAVES[request.param]
    if package:
        pytest.importorskip(package)

    def save_as(values, prefix=""):
        nd.save(path := tmp_path / (prefix + name), values, sync=False, **options)
        return path

    return save_as


@pytest.mark.parametrize("file", [entry["file"] for entry in manifest(CORPUS) if "refuse" not in entry])
def test_the_corpus_gives_what_it_gives_eagerly(file):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            eager = nd.load(CORPUS / file)
        except nd.FormatError:
            with pytest.raises(nd.FormatError):
                nd.load(CORPUS / file, lazy=True)
            return
        lazy = nd.load(CORPUS / file, lazy=True)
    pairs = [x.values() if isinstance(x, dict) else x if isinstance(x, list) else [x] for x in (lazy, eager)]
    for z, x in zip(*pairs, strict=True):
        if x is not None:
            assert isinstance(z, nd.Lazy)
            assert (z.dtype, z.shape) == (x.dtype, x.shape)
            assert z.ravel().tobytes() == x.ravel().tobytes()  # NumPy 1 cannot view more than 32 axes


@pytest.mark.parametrize("order", "CF")
def test_any_slice_in_any_order(save, order, monkeypatch):
    path = save(np.asarray(CUBE, order=order))
    monkeypatch.chdir(path.parent)
    z = only(nd.load(path.name, lazy=True))
    monkeypatch.chdir("/")
    for key in np.s_[20:], np.s_[...], np.s_[::-5, 2], np.s_[3:19:4, 1::2, 9], np.s_[4:4], np.s_[22, 5, 10]:
        assert_same(z[key], CUBE[key])


def test_no_descriptor_outlives_the_array(save):
    path, before = save(CUBE), None
    for _ in range(2):  # the first may start a library's threads
        gc.collect()
        before = len(os.listdir("/proc/self/fd"))
        assert nd.load(path, lazy=True).sum() == CUBE.sum()
    gc.collect()
    assert len(os.listdir("/proc/self/fd")) <= before


def test_it_outlives_a_file_object():
    nd.save(file := io.BytesIO(), CUBE, format="npz", compress=True)
    file.seek(0)
    with file:
        z = nd.load(file, lazy=True)
    assert_same(z, CUBE)


@pytest.mark.parametrize("columns", [7, 500])
@pytest.mark.parametrize("layout", ["csc", "coo", "bsr"])
def test_a_sparse_matrix_is_never_made_dense(tmp_path, layout, columns):
    sparse = pytest.importorskip("scipy.sparse")
    matrix = sparse.random(40, columns, 0.2, layout, random_state=0)
    sparse.save_npz(tmp_path / "x.npz", matrix)
    assert_same(nd.load(tmp_path / "x.npz", lazy=True)[""][::3, 2:], matrix.toarray()[::3, 2:])
    sparse.save_npz(tmp_path / "x.npz", sparse.coo_matrix(([2.0], ([99_999], [5])), (100_000, 100_000)))
    with nd.config(spill_dir=False):
        assert nd.load(tmp_path / "x.npz", lazy=True)[""][-1, :9].sum() == 2


def test_a_checksum_is_verified_at_the_end(tmp_path):
    nd.save(path := tmp_path / "x.npz", CUBE, compress=True)
    content = bytearray(path.read_bytes())
    content[content.rindex(b"PK\x01\x02") + 16] ^= 1
    path.write_bytes(content)
    with pytest.raises(nd.FormatError, match="checksum"):
        nd.load(path, lazy=True).sum()


def test_files_of_rows(save):
    paths = [save(part, str(number)) for number, part in enumerate(np.split(CUBE, [0, 1, 9, 9, 22]))]
    z = nd.load(paths, lazy=True)
    assert isinstance(z, nd.Lazy)
    for key in np.s_[...], np.s_[::-4, 1], np.s_[8:10]:
        assert_same(z[key], CUBE[key])
    assert_same(nd.load(tuple(paths)), CUBE)


def test_files_of_rows_with_several_tensors(tmp_path):
    paths = [tmp_path / "a.npz", tmp_path / "b.safetensors"]
    for path in paths:
        nd.save(path, {"x": CUBE, "y": CUBE[:, 0]})
    assert_same(nd.load(paths, lazy=True, names=iter(["y"])), np.concatenate([CUBE[:, 0]] * 2))
    with pytest.raises(ValueError, match=r"a\.npz: choose a tensor with names=; it holds 'x', 'y'"):
        nd.load(paths, lazy=True)


@pytest.mark.parametrize(
    ("other", "words"),
    [(CUBE[:, 1:], r"b\.npy holds int32 of shape \(23, 5, 11\), whose rows"), (CUBE / 2, "float64"), (1, "0-d")],
)
def test_files_that_do_not_fit_together(tmp_path, other, words):
    nd.save(tmp_path / "a.npy", CUBE)
    nd.save(tmp_path / "b.npy", other)
    with pytest.raises(ValueError, match=words):
        nd.load([tmp_path / "a.npy", tmp_path / "b.npy"], lazy=True)


def test_a_listed_file_that_changes(tmp_path):
    nd.save(path := tmp_path / "a.npy", CUBE)
    z = nd.load([path], lazy=True)
    nd.append(path, CUBE)
    with pytest.raises(nd.FormatError, match="has changed since it was loaded"):
        z.sum()


def test_bad_arguments(tmp_path):
    nd.save(path := tmp_path / "a.npy", CUBE)
    for arguments, options in [([], {}), ([path], {"mmap": "r"}), (path, {"lazy": True, "mmap": "r+"})]:
        with pytest.raises(ValueError, match=r"^load: "):
            nd.load(arguments, **options)
    with pytest.raises(TypeError, match="holds paths, not BytesIO"):
        nd.load([io.BytesIO()], lazy=True)


@native_only
def test_more_files_than_can_be_open(tmp_path):
    for number in range(200):
        nd.save(tmp_path / f"{number}.npz", [[number]], compress=True, sync=False)
    code = """
        import glob, resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        print(nd.load(glob.glob(sys.argv[1] + "/*"), lazy=True).sum())
    """
    assert run_python(code, tmp_path).stdout == "19900\n"


@native_only
@pytest.mark.parametrize("name", ["x.npz", "x.h5", "x.zarr", "columns.zarr"])
def test_a_store_streams_within_the_limit_and_without_spilling(tmp_path, name):
    zarr = pytest.importorskip("zarr")
    pytest.importorskip("h5py")
    values = np.broadcast_to(np.arange(32, dtype="f8"), (1 << 20, 32))
    if name == "columns.zarr":
        zarr.create_array(tmp_path / name, data=values, chunks=(1 << 17, 2))
    else:
        nd.save(tmp_path / name, values, compress=True, sync=False)
    code = """
        nd.config(memory_limit="48MiB", spill_dir=False, threads=2)
        x = nd.load(sys.argv[1], lazy=True)
        nd.linalg.syrk(x[:5000], transpose=True)
        before = peak_mib()
        assert (nd.linalg.syrk(x, transpose=True) == np.outer(range(32), range(32)) * 2**20).all()
        nd.save(sys.argv[1] + ".npy", x, sync=False)
        print(peak_mib() - before)
    """
    assert float(run_python(code, tmp_path / name).stdout) < 96  # of 256
    copy = tmp_path / f"{name}.npy"
    assert nd.load(copy, mmap="r").sum() == values[0].sum() * 2**20
    copy.unlink()
