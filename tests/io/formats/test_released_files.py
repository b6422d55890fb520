"""Files that a release wrote stay readable, and every host writes them byte for byte."""

import numpy as np
import pytest
from file_samples import DATA, REAL_DTYPES, assert_same, sample

import nd64 as nd

RELEASED = DATA / "released"
TENSORS = {name: sample(name) for name in REAL_DTYPES} | {
    "größe": np.array([-1, 784, 2**53 + 1]),
    "transposed": sample("float32", (2, 3, 4)).T,
}
PAIR = [sample("float32"), sample("int32", (4,))]
FILES = {
    "little.npy": (sample("complex64"), {}),
    "big.npy": (sample("float64"), {"byteorder": "big"}),
    "dict.npz": (TENSORS, {}),
    "big_list.npz": (PAIR, {"byteorder": "big"}),
    "deflated.npz": (PAIR, {"compress": True}),
    "legacy.nd": (PAIR, {"version": "legacy"}),
    "v1.nd": (PAIR, {"version": "v1"}),
    "v2.params": (TENSORS, {}),
    "v3.nd": ([*PAIR, sample("float64", ())], {}),
    "dict.safetensors": (TENSORS, {"metadata": {"format": "pt"}}),
    "list.safetensors.index.json": (PAIR, {"shard_size": 24}),
    "dict.onnx": (TENSORS, {}),
    "external.onnx": ([*PAIR, sample("int32", (256,))], {"external_data": True}),
    "tensor.pb": (np.array([-1, 784]), {}),
}


# Other libraries write these, so their bytes are not ours to promise.
STORES = {
    "dict.h5": (TENSORS, "h5py"),
    "big_list.h5": (PAIR, "h5py"),
    "array.zarr": (sample("complex64"), "zarr"),
    "v2_dict.zarr": ({"z": PAIR[0], "": PAIR[1]}, "zarr"),
}


@pytest.mark.parametrize("name", STORES)
def test_a_store_loads(name):
    data, package = STORES[name]
    pytest.importorskip(package)
    assert_same(nd.load(RELEASED / name), data)


@pytest.mark.parametrize("name", FILES)
def test_it_loads(name):
    assert_same(nd.load(RELEASED / name), FILES[name][0])


# What deflate writes is up to the host's zlib.
@pytest.mark.parametrize("name", [name for name, (_, options) in FILES.items() if "compress" not in options])
def test_saving_writes_the_same_bytes(tmp_path, name):
    data, options = FILES[name]
    nd.save(tmp_path / name, data, **options)
    for written in tmp_path.iterdir():
        assert written.read_bytes() == (RELEASED / written.name).read_bytes()
