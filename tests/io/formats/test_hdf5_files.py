"""HDF5 files, and the NetCDF-4, Keras and MATLAB files that are made of them."""

import gzip
import io
import os
import random
import zipfile

import numpy as np
import pytest
from file_samples import REAL_DTYPES, assert_same, is_mapped, sample

import nd64 as nd

h5py = pytest.importorskip("h5py")
pytestmark = pytest.mark.filterwarnings("ignore:.* left out")
GRID = sample("int32", (150, 130))
LAYOUTS = {
    "contiguous": {},
    "small chunks": {"chunks": (7, 9), "compression": "gzip"},
    "unfiltered": {"chunks": (128, 128)},
    "deflated": {"chunks": (128, 128), "compression": "gzip"},
    "shuffled": {"chunks": (128, 128), "compression": "gzip", "shuffle": True},
    "lzf": {"chunks": (128, 128), "compression": "lzf", "fletcher32": True},
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data" / "x.h5"


def assert_loads(path, expected):
    for lazy in (False, True):
        assert_same(nd.load(path, lazy=lazy), expected)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_dtype_and_layout(path, layout, order):
    dtypes = sorted([*REAL_DTYPES, "complex64", "complex128"])
    expected = {f"a/b/{dtype}": sample(dtype, GRID.shape) for dtype in dtypes}
    with h5py.File(path, "w") as file:
        for name, values in expected.items():
            file.create_dataset(name, data=values.astype(values.dtype.newbyteorder(order)), **LAYOUTS[layout])
    assert_loads(path, expected)
    for key in np.s_[5:140, 120:], np.s_[::-7, 3], np.s_[149]:
        assert_same(nd.load(path, lazy=True)["a/b/int32"][key], GRID[key])


def test_odd_datasets(path):
    with h5py.File(path, "w", track_order=True) as file:
        file["scalar"], file["empty"] = np.array(2, ">f4"), np.ones((3, 0))
        file.create_dataset("unwritten", (3,), "i2", fillvalue=7)
        file.create_dataset("partly", (2, 9000), "i2", fillvalue=7, chunks=(1, 9000), compression="gzip")[0] = 1
        file.create_dataset("enum", data=[1, 2], dtype=h5py.enum_dtype({"a": 1, "b": 2}, "u1"))
        file.create_dataset("vectors", (2,), (">f8", (3,)))[...] = sample("f8")
        narrow = h5py.h5t.STD_I16LE.copy()
        narrow.set_precision(12)
        h5py.Dataset(h5py.h5d.create(file.id, b"12 bits", narrow, h5py.h5s.create_simple((2,))))[...] = [-5, 5]
        expected = {name: dataset[()] for name, dataset in file.items()}
        file[b"caf\xe9"], file["named type"] = 1, np.dtype("f4")
    assert_loads(path, expected | {"caf\\xe9": np.array(1)})
    assert_same(nd.load(path, lazy=True)["vectors"][1:, 1:], sample("f8")[1:, 1:])


def test_other_entries_are_listed_and_block_nothing(path):
    with h5py.File(path, "w") as file:
        file.update(a=GRID, null=h5py.Empty("f4"), records=np.zeros(2, "f4,i2"), text=["a", "bc"])
        file.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))
        file.create_dataset("unknown", (2,), "f4", compression=32099, allow_unknown_filter=True)
        file.attrs.update(title="größe", count=3)
    info = nd.inspect(path)
    assert [entry.dtype for entry in info.tensors] == ["int32", "float32", "object", "structured", "string", "float32"]
    assert info.metadata == {"title": "größe"}
    with pytest.warns(UserWarning, match="5 of 6 left out.*needs the filter 32099"):
        assert_same(nd.load(path), {"a": GRID})


def test_contiguous_datasets_are_mapped_and_no_lock_is_kept(path):
    with h5py.File(path, "w", userblock_size=2048) as file:
        file["a"] = GRID
        file.create_dataset("b", data=GRID, chunks=True)
    mapped, lazy = nd.load(path, mmap="r+", names="a")["a"], nd.load(path, lazy=True)["b"]
    assert is_mapped(path)
    mapped[0, 0] = lazy.max()
    with h5py.File(path, "r+") as file:
        assert file["a"][0, 0] == GRID.max()


def test_a_lazy_array_and_a_file_that_changes(path):
    nd.save(path, GRID, compress=True)
    z = nd.load(path, lazy=True)
    nd.save(path, z + 1, compress=True)
    assert_same(z, GRID)
    z = nd.load(path, lazy=True)
    with h5py.File(path, "w") as file:
        file.create_dataset("arr_0", data=GRID.astype("f4"), chunks=True)
    with pytest.raises(nd.FormatError, match="was replaced or removed"):
        z.sum()


def test_streams_and_keras_models(path):
    with h5py.File(path, "w") as file:
        file["layers/dense/vars/0"] = GRID
        file.create_dataset("packed", data=GRID, **LAYOUTS["shuffled"])
    with zipfile.ZipFile(model := path.with_name("model.keras"), "w") as archive:
        archive.writestr("config.json", "{}")
        archive.write(path, "model.weights.h5")
    path.with_name("x.gz").write_bytes(gzip.compress(path.read_bytes()))
    for lazy in (False, True):
        for file in (io.BytesIO(path.read_bytes()), path.with_name("x.gz"), model):
            assert_same(nd.load(file, lazy=lazy), {"layers/dense/vars/0": GRID, "packed": GRID})


def test_links_within_the_folder(path):
    with h5py.File(path.with_name("other.h5"), "w") as file:
        file["g/x"], file["g/back"] = GRID, h5py.ExternalLink("x.h5", "/")
    GRID.tofile(path.with_name("values.bin"))
    with h5py.File(path, "w") as file:
        file["a/x"] = GRID
        file["a/up"], file["b"], file["c"] = file["/"], file["a/x"], h5py.SoftLink("a/./up/b")
        file["d"] = h5py.ExternalLink("other.h5", "/g")
        file.create_dataset("e", GRID.shape, GRID.dtype, external="values.bin")
        layout = h5py.VirtualLayout(GRID.shape, GRID.dtype)
        layout[:100] = h5py.VirtualSource("other.h5", "g/x", GRID.shape)[:100]
        layout[100:] = h5py.VirtualSource(".", "b", GRID.shape)[100:]
        file.create_virtual_dataset("f", layout)
        file["loop"], file["nowhere"] = h5py.SoftLink("/loop"), h5py.SoftLink("/missing")
    with pytest.warns(UserWarning, match="'loop' .* more than 16 links.*'nowhere' .* 'missing', which is missing"):
        assert_loads(path, dict.fromkeys(["a/x", "b", "c", "d/x", "e", "f"], GRID))


@pytest.mark.parametrize("way", ["link", "soft link", "raw", "virtual", "virtual of raw", "virtual of link"])
@pytest.mark.parametrize("spelling", ["absolute", "parent", "symbolic link"])
def test_nothing_leads_outside_the_folder(path, way, spelling):
    with h5py.File(outside := path.parents[1] / "outside.h5", "w") as file:
        file["x"] = GRID
    path.with_name("inside.h5").symlink_to(outside)
    name = {"absolute": str(outside), "parent": "../outside.h5", "symbolic link": "inside.h5"}[spelling]
    sources = {"virtual": (name, "x"), "virtual of raw": (".", "raw"), "virtual of link": (".", "link")}
    with h5py.File(path, "w") as file:
        file["fine"], file["link"], file["soft link"] = GRID, h5py.ExternalLink(name, "x"), h5py.SoftLink("/link")
        file.create_dataset("raw", GRID.shape, GRID.dtype, external=name)
        for virtual, source in sources.items():
            layout = h5py.VirtualLayout(GRID.shape, GRID.dtype)
            layout[...] = h5py.VirtualSource(*source, GRID.shape)
            file.create_virtual_dataset(virtual, layout)
    assert list(nd.load(path)) == ["fine"]
    with pytest.raises(nd.FormatError, match=r"outside its folder|kept in other datasets or files"):
        nd.load(path, names=way)


def test_a_missing_source_is_not_taken_for_fill_values(path):
    layout = h5py.VirtualLayout((3,), "f4")
    layout[...] = h5py.VirtualSource("gone.h5", "x", (3,))
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("x", layout)
    with pytest.raises(nd.FormatError, match=r"needs the file 'gone\.h5'"):
        nd.load(path)


def test_limits(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("vast", (2**30, 2**20), "f4", chunks=(64, 64), fillvalue=2)
    with pytest.raises(nd.FormatError, match=r"would expand to 4\.0 PiB; the limit is 1\.0 TiB, but lazy=True"):
        nd.load(path)
    assert nd.load(path, lazy=True)["vast"][-3:, -2:].sum() == 12
    with h5py.File(path, "w") as file:
        file["g/" * 66 + "x"] = 1
    with pytest.raises(nd.FormatError, match="nested deeper than the limit of 64"):
        nd.inspect(path)


@pytest.mark.parametrize("layout", ["small chunks", "shuffled", "lzf"])
def test_damage(path, layout):
    with h5py.File(path, "w") as file:
        chunk = file.create_dataset("x", data=GRID, **LAYOUTS[layout]).id.get_chunk_info(0)
    with path.open("r+b") as file:
        os.pwrite(file.fileno(), random.Random(0).randbytes(9), chunk.byte_offset + chunk.size // 2)
    for use in (lambda: nd.load(path), nd.load(path, lazy=True)["x"].sum):
        with pytest.raises(nd.FormatError, match="tensor 'x' is damaged"):
            use()
    os.truncate(path, path.stat().st_size - 1)
    with pytest.raises(nd.FormatError, match="this HDF5 file is damaged"):
        nd.inspect(path)


def test_netcdf_is_unpacked_as_netcdf4_does(path):
    netcdf = pytest.importorskip("netCDF4")
    variables = {
        "scaled": ("i2", -32767, {"scale_factor": np.float32(0.01), "add_offset": np.float32(273)}, "float32"),
        "precise": ("i2", -1, {"scale_factor": 1e-3, "add_offset": 1e9}, "float64"),
        "counts": ("i4", -1, {"missing_value": np.int32([3, 4])}, "float64"),
        "floats": ("f4", 1e20, {}, "float32"),
        "unsigned": ("i1", -1, {"_Unsigned": "true", "scale_factor": np.float32(0.5)}, "float32"),
        "plain": ("f8", np.nan, {}, "float64"),
    }
    with netcdf.Dataset(path, "w") as file:
        file.createDimension("x", 6)
        for name, (dtype, fill, attributes, _) in variables.items():
            variable = file.createVariable(name, dtype, ("x",), fill_value=fill, zlib=name == "scaled")
            variable[:] = np.array([fill, 1, 3, 4, -100, 100], dtype)
            variable.setncatts(attributes)
    with netcdf.Dataset(path) as file:
        expected = {name: file[name][:].astype(row[-1]).filled(np.nan) for name, row in variables.items()}
    for lazy in (False, True):
        assert_same(nd.load(path, names=variables, lazy=lazy), expected)
    assert {entry.name for entry in nd.inspect(path).tensors if entry.storage == "packed"} == {*variables} - {"plain"}


def test_packing_that_makes_no_sense_is_not_passed_over(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=GRID).attrs["scale_factor"] = "0.1"
    with pytest.raises(nd.FormatError, match=r"scale_factor.* is not a number"):
        nd.load(path)


def test_matlab(path):
    matrix, z = sample("float64"), sample("complex128")
    with h5py.File(path, "w", userblock_size=512, track_order=True) as file:

        def add(name, values, kind="double", **options):
            dataset = file.create_dataset(name, data=values, **options)
            dataset.attrs["MATLAB_class"] = np.bytes_(kind)
            return dataset

        add("plain", matrix.T)
        add("packed", matrix.T, compression="gzip")
        add("complex", z.view([("real", "f8"), ("imag", "f8")]).T)
        add("logical", np.uint8(matrix.T > 2), "logical")
        add("empty", np.uint64([0, 3]), "single").attrs["MATLAB_empty"] = 1
        add("text", np.uint16([[104], [105]]), "char")
        sparse = file.create_group("sparse")
        sparse.update(data=[5.0, 6.0], ir=np.uint64([1, 0]), jc=np.uint64([0, 1, 1, 2]))
        sparse.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(2))
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64")
    expected = {"plain": matrix, "packed": matrix, "complex": z, "logical": matrix > 2, "empty": np.ones((0, 3), "f4")}
    assert_loads(path, expected | {"sparse": np.array([[0, 0, 6.0], [5, 0, 0]])})


@pytest.mark.parametrize("compress", [False, True])
def test_h5py_reads_what_is_saved(path, compress):
    data = {"z": GRID.T, "group/flags": sample("bool"), "c": sample("complex64"), "scalar": np.float16(2)}
    nd.save(path, data, compress=compress, byteorder="big", metadata={"title": "größe"})
    with h5py.File(path) as file:
        assert_same(data, {name: file[name][...] for name in data})
        assert (file["z"].dtype.str, bool(file["z"].compression), file.attrs["title"]) == (">i4", compress, "größe")


def test_a_file_that_another_program_has_added_to(path):
    nd.save(path, [GRID, GRID.T])
    with h5py.File(path, "r+") as file:
        file["added"] = [1]
    assert list(nd.load(path)) == ["arr_0", "arr_1", "added"]
