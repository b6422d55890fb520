"""Scripts that MXNet's users ran, with only the import changed."""

from pathlib import Path

import numpy as np
import pytest
from support import native_only, run_python

import nd64 as nd
import nd64.mx as mx

CORPUS = Path(__file__).parents[1] / "data" / "corpus" / "mxnet"


@pytest.mark.parametrize("length", [2**24 + 2, pytest.param(2**31, marks=pytest.mark.large)])
def test_syrk_of_a_long_row(length):
    gram = mx.nd.linalg.syrk(mx.nd.ones(shape=(1, length)))
    mx.nd.waitall()
    assert gram.asnumpy().tolist() == [[length]]


def test_save_writes_the_bytes_of_mxnet_1_1(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mx.nd.save("a", [mx.nd.ones((100, 50))])
    assert Path("a").read_bytes() == (CORPUS / "1.1.0" / "ones_100x50_list.nd").read_bytes()


@native_only
@pytest.mark.parametrize("rows", [4000, pytest.param(368884, marks=pytest.mark.large)])
def test_a_lazily_zero_data_set_feeds_an_iterator(rows):
    """The zeros are mapped without reserving memory, as `np.zeros` maps them where the system overcommits."""
    run_python(
        """
        import mmap
        import nd64.mx as mx

        rows, MAP_NORESERVE = int(sys.argv[1]), 0x4000
        pages = mmap.mmap(-1, rows * 512 * 13 * 13 * 8, mmap.MAP_PRIVATE | MAP_NORESERVE)
        z = np.frombuffer(pages).reshape(rows, 512, 13, 13)
        z[-1, -1, -1, -1] = 7

        x = mx.nd.array(z)
        assert (x.shape, x.dtype) == (z.shape, np.float32)
        for source in (x, z):
            batch = mx.io.NDArrayIter(source, batch_size=32, shuffle=True).next()
            assert batch.data[0].shape == (32, 512, 13, 13)
        totals = [batch.data[0].sum().asscalar() for batch in mx.io.NDArrayIter(x, batch_size=64)]
        assert totals == [0] * ((rows - 1) // 64) + [7]
        assert peak_mib() < 600, peak_mib()
        """,
        rows,
        env={"ND64_MEMORY_LIMIT": "512MiB"} if rows == 4000 else None,
    )


def test_load_a_checkpoint():
    """The file is little-endian on every host, so that is how the values must be found in it."""
    path = CORPUS / "1.1.0" / "checkpoint-0003.params"
    checkpoint = mx.nd.load(str(path))
    assert list(checkpoint) == [tensor.name for tensor in nd.inspect(path).tensors]
    assert {name[:4] for name in checkpoint} == {"arg:", "aux:"}
    for x in checkpoint.values():
        assert (x.dtype, x.context) == (np.float32, mx.cpu())
        assert x.asnumpy().astype("<f4").tobytes() in path.read_bytes()
