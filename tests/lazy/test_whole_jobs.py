"""Jobs that need lazy arrays, each in a process of its own so that its peak memory is known."""

import time

import numpy as np
import pytest
from support import native_only, run_python

import nd64 as nd
from nd64._runtime import progress


@native_only
@pytest.mark.parametrize("opening", ["nd.load(path)", "np.load(path, 'r')", "h5py.File(path)['x']"])
def test_correlations_of_a_file_eight_times_the_limit(tmp_path, opening):
    x = nd.random.default_rng(0).standard_normal((1 << 20, 128), dtype=nd.float32)
    x[:, 1] += x[:, 0] + 1000
    path = tmp_path / "x"
    if "h5py" in opening:
        with pytest.importorskip("h5py").File(path, "w") as file:
            file.create_dataset("x", data=np.asarray(x), chunks=(4096, 32))
    else:
        nd.save(path, x, sync=False)
    source = f"""
        nd.config(memory_limit="64MiB", spill_dir=False, threads=2)
        path, before = sys.argv[1], peak_mib()
        x = nd.lazy({opening})
        z = (x - x.mean(axis=0)) / x.std(axis=0)
        correlations = nd.linalg.syrk(z, transpose=True, alpha=1 / len(z))
        print(peak_mib() - before, *correlations[1, :3].tolist())
    """
    peak, *row = map(float, run_python(source, path, before="import h5py\n" * ("h5py" in opening)).stdout.split())
    path.unlink()
    assert peak < 64
    np.testing.assert_allclose(row, np.corrcoef(np.asarray(x[:, :3], float).T)[1], atol=2e-6)


@native_only
def test_a_kernel_matrix_of_more_than_2_to_the_32_elements_times_a_vector():
    source = """
        nd.config(memory_limit="256MiB", spill_dir=False, threads=2)
        a = nd.random.default_rng(0).standard_normal((70_000, 8), dtype=nd.float32) / 2
        v, h, before = nd.linspace(0, 1, len(a), dtype=nd.float32), nd.vecdot(a, a) / 2, peak_mib()
        y = (nd.exp(nd.lazy(a) @ a.T - h[:, None] - h) @ v).compute()
        assert peak_mib() - before < 64
        points = np.asarray(a, float)
        for row in (0, 35_000, 69_999):
            exact = np.exp(-((points - points[row]) ** 2).sum(1) / 2) @ np.asarray(v, float)
            assert abs(float(y[row]) / exact - 1) < 2e-6
    """
    run_python(source)


def test_positions_past_2_to_the_32():
    rows = nd.arange(2.0**17)
    z = (nd.lazy(rows)[:, None] * 2**17 + rows)[::-1].T
    assert (z.size, float(z[5, 0])) == (2**34, 2**34 - 2**17 + 5)
    assert z[-2:, 1].tolist() == [2**34 - 2**17 - 2, 2**34 - 2**17 - 1]
    product = nd.lazy(rows[:, None]) @ rows[None]
    assert nd.top_k(product[-3:], 1).values.tolist() == [[(2**17 - i) * (2**17 - 1)] for i in (3, 2, 1)]


def test_what_is_too_large_to_stream_is_refused_but_can_be_sliced():
    z = nd.lazy(nd.broadcast_to(1.0, (2**29, 2**29))) + 1
    assert z[7, -9:].sum() == 18
    with pytest.raises(ValueError, match="take a slice of it"):
        z.sum()


def test_progress_is_shown(monkeypatch, capsys):
    pytest.importorskip("tqdm")
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    x = nd.lazy(nd.broadcast_to(nd.arange(64.0), (2**17, 64)))
    with nd.config(progress=True, threads=2):
        for call in (nd.sin(x).sum, lambda: nd.top_k(x[:9] @ x.T, 1), lambda: nd.knn(x[0], x[:99], 1)):
            time.sleep(0.11)  # the core reports ten times a second
            call()
            assert "%|" in capsys.readouterr().err
