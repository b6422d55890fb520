"""npy and npz, against NumPy and zipfile."""

import copy
import io
import pickle
import zipfile

import numpy as np
import pytest
from file_samples import REAL_DTYPES, assert_same, sample

import nd64 as nd
from nd64.io._zip import writer as zip_writer

DATA = {name: sample(name) for name in [*REAL_DTYPES, "complex64", "complex128"]} | {
    "größe/β": sample("float32", (7, 3)).T,
    "scalar": sample("int16", ()),
    "empty": np.empty((0, 3)),
}


def npy_with_header(text, payload=b""):
    return io.BytesIO(b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + payload)


@pytest.mark.parametrize("byteorder", ["little", "big"])
def test_npy_bytes_are_numpys(byteorder):
    for array in DATA.values():
        ours, theirs = io.BytesIO(), io.BytesIO()
        nd.save(ours, array, byteorder=byteorder)
        np.save(theirs, array.astype(array.dtype.newbyteorder(byteorder)))
        assert ours.getvalue() == theirs.getvalue()


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("options", [{}, {"compress": True}, {"byteorder": "big"}])
def test_numpy_reads_our_npz(tmp_path, monkeypatch, options, zip64):
    if zip64:
        monkeypatch.setattr(zip_writer, "_ZIP64_FROM", 1000)
    nd.save(tmp_path / "x.npz", DATA, **options)
    with zipfile.ZipFile(tmp_path / "x.npz") as archive:
        assert archive.testzip() is None
    with np.load(tmp_path / "x.npz") as theirs:
        assert_same(DATA, dict(theirs))
    assert_same(nd.load(tmp_path / "x.npz"), DATA)


def test_stored_members_are_aligned(tmp_path):
    nd.save(tmp_path / "x.npz", DATA)
    assert {tensor.offset % 64 for tensor in nd.inspect(tmp_path / "x.npz").tensors} == {0}


@pytest.mark.parametrize("savez", [np.savez, np.savez_compressed])
def test_a_member_of_many_blocks(tmp_path, savez):
    array = np.zeros(5_000_001, np.int32)
    array[::1001] = np.arange(array[::1001].size)
    savez(tmp_path / "x.npz", a=array)
    assert_same(nd.load(tmp_path / "x.npz"), {"a": array})


@pytest.mark.parametrize("kind", ["matrix", "array"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dia", "bsr"])
@pytest.mark.parametrize(("shape", "density"), [((4, 6), 0.5), ((9, 2), 0.5), ((2, 4), 0), ((0, 3), 0)])
def test_scipy_sparse_matrices(tmp_path, rng, layout, kind, shape, density):
    sparse = pytest.importorskip("scipy.sparse")
    dense = sample("float64", shape) * (rng.random(shape) < density)
    options = {"blocksize": (2, 3)} if (layout, shape) == ("bsr", (4, 6)) else {}
    sparse.save_npz(tmp_path / "x.npz", getattr(sparse, f"{layout}_{kind}")(dense, **options))
    assert_same(nd.load(tmp_path / "x.npz"), {"": dense})


@pytest.mark.parametrize(
    ("layout", "shape", "data", "indices", "dense"),
    [
        (b"csr", (2, 2), [1.0, 2, 3], {"indices": [0, 0, 1], "indptr": [0, 2, 3]}, [[3, 0], [0, 3]]),
        (b"csc", (2, 2), [1, 2, 3], {"indices": [1, 1, 1], "indptr": [0, 2, 3]}, [[0, 0], [3, 3]]),
        (b"bsr", (1, 4), [[[1, 2]], [[3, 4]]], {"indices": [1, 1], "indptr": [0, 2]}, [[0, 0, 4, 6]]),
        (b"coo", (1, 2), [True, True], {"row": [0, 0], "col": [1, 1]}, [[False, True]]),
        (b"coo", (2, 1, 2), [1j, 2, 3], {"coords": [[1, 0, 1], [0, 0, 0], [0, 1, 0]]}, [[[0, 2]], [[3 + 1j, 0]]]),
        (b"coo", (3,), [5], {"coords": [[2]]}, [0, 0, 5]),
        (b"csr", (3,), [5, 7], {"indices": [2, 0], "indptr": [0, 2]}, [7, 0, 5]),
        ("csr", (1, 2), [5], {"indices": [1], "indptr": [0, 1]}, [[0, 5]]),
        (b"dia", (2, 2), [[1, 2, 3], [4, 5, 6], [7, 8, 9]], {"offsets": [1, -1, -(2**63)]}, [[0, 2], [4, 0]]),
    ],
)
def test_repeats_other_ranks_and_padding(tmp_path, layout, shape, data, indices, dense):
    np.savez(tmp_path / "x.npz", format=layout, shape=shape, data=data, **indices)
    assert_same(nd.load(tmp_path / "x.npz"), {"": np.array(dense, np.array(data).dtype)})


def test_numbers_that_spell_a_layout_are_numbers(tmp_path):
    data = dict.fromkeys(["data", "shape", "offsets"], np.arange(2)) | {"format": np.frombuffer(b"dia", np.uint8)}
    nd.save(tmp_path / "x.npz", data)
    assert_same(nd.load(tmp_path / "x.npz"), data)


@pytest.mark.parametrize(
    "descr", ["<d", ">h", "?", "b", "B", "F", "uint8", "float32", "double", "int", "bool", "f8", "=i4", "|u2"]
)
def test_every_spelling_of_a_dtype(descr):
    array = sample("int8").astype(descr)
    text = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': (2, 3)}}"
    assert_same(nd.load(npy_with_header(text, array.tobytes())), array)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"indices": [0, 3]}, "outside an axis"),
        ({"indices": [0, -1]}, "outside an axis"),
        ({"indices": [0.0, 1.0]}, "indices are float64"),
        ({"indptr": [0, 2, 1]}, "index pointer"),
        ({"indptr": [0, 2]}, "index pointer"),
        ({"format": b"bsr"}, "do not tile"),
        ({"format": b"bsr", "data": np.ones((2, 2, 2))}, "do not tile"),
        ({"format": b"bsr", "data": np.ones((3, 1, 1))}, "do not fit"),
        ({"data": [1.0]}, "do not fit"),
        ({"shape": [2, 2**50]}, "would expand to 16.0 PiB"),
        ({"shape": [2, 3, 1]}, "not a matrix"),
    ],
)
def test_damaged_sparse_arrays(tmp_path, change, words):
    parts = {"data": [1.0, 2.0], "indices": [0, 2], "indptr": [0, 1, 2], "shape": [2, 3], "format": b"csr"}
    np.savez(tmp_path / "x.npz", **parts | change)
    with pytest.raises(nd.FormatError, match=words):
        nd.load(tmp_path / "x.npz")


def test_headers_by_other_writers():
    for text in (
        '{"shape": (1,), "fortran_order": False, "descr": ">i2"}',
        "{'descr':'>i2','fortran_order':True,'shape':(1)}\n",
        "{u'descr': u'>i2', u'fortran_order': False, u'shape': (1L,), }",
    ):
        assert_same(nd.load(npy_with_header(text, b"\x03\x10")), np.int16([784]))


@pytest.mark.parametrize(
    ("descr", "shape", "words"),
    [
        ("'<f4'", "(-1,)", "impossible shape"),
        ("'<f4'", "(4294967296, 4294967296)", "impossible shape"),
        ("'<f4'", "(0, 4294967296, 4294967296)", "impossible shape"),
        ("'<f4'", "(1000000000000,)", "4000000000000 bytes are needed"),
        ("'<f4'", "(" + "1, " * 65 + ")", "rank 65"),
        ("'<f4'", "(1 + 1,)", "damaged npy header"),
        ("print('run')", "(1,)", "damaged npy header"),
        ("'str'", "(1,)", "strings"),
        ("'datetime64[s]'", "(1,)", "dates"),
        ("'object'", "(1,)", "pickled"),
        ("'<f3'", "(1,)", "unknown dtype"),
        ("'<f16'", "(1,)", "long doubles"),
        ("'<M8[s]'", "(1,)", "dates"),
    ],
)
def test_bad_npy_headers(descr, shape, words):
    with pytest.raises(nd.FormatError, match=words):
        nd.load(npy_with_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}", bytes(16)))


@pytest.mark.parametrize("compress", [False, True])
def test_a_changed_value_fails_the_checksum(tmp_path, compress):
    path = tmp_path / "x.npz"
    nd.save(path, {"a": np.random.default_rng(0).integers(0, 256, 999, np.uint8)}, compress=compress)
    content = bytearray(path.read_bytes())
    content[600] ^= 1
    path.write_bytes(content)
    with pytest.raises(nd.FormatError, match=r"member 'a.npy' is damaged"):
        nd.load(path)


def zip_of(*members, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return file.getvalue()


ONE = npy_with_header("{'descr': '|u1', 'fortran_order': False, 'shape': (1,)}", b"\x07").getvalue()


def test_other_members_are_left_out_and_folders_ignored():
    content = zip_of(("sub/", b""), ("sub/a.npy", ONE), ("notes.txt", b"hello"), ("bare", ONE))
    with pytest.warns(UserWarning, match=r"1 of 3 left out: member 'notes.txt' is not an npy array"):
        assert_same(nd.load(io.BytesIO(content)), dict.fromkeys(["sub/a", "bare"], np.uint8([7])))


@pytest.mark.filterwarnings("error")
def test_what_macos_adds_is_passed_over():
    litter = [(name, b"\0\5\26\7" + bytes(30)) for name in ("__MACOSX/._a.npy", "._a.npy", ".DS_Store")]
    content = zip_of(("a.npy", ONE), *litter, ("._b.npy", ONE))
    assert_same(nd.load(io.BytesIO(content)), dict.fromkeys(["a", "._b"], np.uint8([7])))


def test_strings_and_objects_do_not_keep_the_rest_from_loading(tmp_path):
    path = tmp_path / "x.npz"
    np.savez(path, labels=np.arange(3), names=np.array(["a", "b"]), lookup=np.array({0: "a"}))
    with pytest.warns(UserWarning, match="'names' holds strings; tensor 'lookup' holds pickled"):
        loaded = nd.load(path, allow_pickle=True)
    assert_same(loaded, {"labels": np.arange(3)})
    with pytest.raises(nd.FormatError, match=r"x\.npz: tensor 'lookup' holds pickled"):
        loaded["lookup"]
    with pytest.raises(nd.FormatError, match="'names' holds strings"):
        nd.load(path, names=["labels", "names"])
    np.savez(path, names=np.array(["a", "b"]))
    with pytest.raises(nd.FormatError, match="'names' holds strings"):
        nd.load(path)


def test_numpys_habits(tmp_path):
    nd.save(tmp_path / "x.npz", DATA, allow_pickle=False)
    with nd.load(tmp_path / "x.npz") as loaded:
        assert loaded.files == list(DATA)
    loaded.close()
    assert_same(loaded, DATA)
    with pytest.raises(KeyError, match="absent"):
        loaded["absent"]
    assert type(pickle.loads(pickle.dumps(loaded))) is dict
    assert_same(copy.copy(loaded), DATA)

    path = tmp_path / "x.npy"
    nd.save(path, np.uint8([1]))
    with pytest.raises(ValueError, match="read-only"):
        nd.load(path, mmap_mode="r", allow_pickle=False)[0] = 2
    nd.load(path, "r+")[0] = 2
    assert np.load(path).tolist() == [2]
    with pytest.raises(ValueError, match="contradicts"):
        nd.load(path, mmap_mode="r", mmap=False)


def test_bad_zips():
    twins = zip_of(("a.npy", ONE), ("b.npy", ONE))
    second_offset = twins.rindex(b"PK\x01\x02") + 42
    shared = twins[:second_offset] + bytes(4) + twins[second_offset + 4 :]
    deflated = zip_of(("a.npy", ONE), method=zipfile.ZIP_DEFLATED)
    size_offset = deflated.index(b"PK\x01\x02") + 24
    cases = {
        "PyTorch checkpoint": zip_of(("archive/data.pkl", b"\x80\x02."), ("archive/data/0", b"")),
        "holds no npy arrays": zip_of(("model.params", b"")),
        "used for two tensors": twins.replace(b"b.npy", b"a.npy"),
        "overlap": shared.replace(b"b.npy", b"a.npy"),
        "compression method 12": zip_of(("a.npy", ONE), method=zipfile.ZIP_BZIP2),
        "cannot hold": deflated[:size_offset] + b"\xff\xff\xff\x7f" + deflated[size_offset + 4 :],
        "shape needs 1": zip_of(("a.npy", ONE + b"\0")),
    }
    for words, content in cases.items():
        with pytest.raises(nd.FormatError, match=words):
            nd.load(io.BytesIO(content))
