"""Libraries that are written for the array API, or for NumPy's protocols, give NumPy's results on NDArray."""

import importlib.util
import textwrap

import numpy as np
import pytest
from support import assert_same, run_python

import nd64 as nd
from nd64._base.fallback import run_in_numpy
from nd64._interop import numpy_protocols

COMPARE = """
import warnings
warnings.simplefilter("error")
rng = np.random.default_rng(3)

def compare(function, *arrays, rtol=1e-8):
    expected, actual = function(*arrays), function(*map(nd.array, arrays))
    if not isinstance(expected, tuple):
        expected, actual = (expected,), (actual,)
    for ours, theirs in zip(actual, expected, strict=True):
        assert isinstance(ours, nd.NDArray), type(ours)
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), (ours, theirs)
        np.testing.assert_allclose(np.asarray(ours), theirs, rtol=rtol, atol=rtol)
"""


def run_client(module, source):
    """SciPy reads its switch as it is imported, so each client gets an interpreter of its own."""
    if importlib.util.find_spec(module) is None:
        pytest.skip(f"needs {module}")
    run_python(COMPARE + textwrap.dedent(source), env={"SCIPY_ARRAY_API": "1"})


def test_scikit_learn():
    run_client(
        "sklearn",
        """
        import sklearn
        from sklearn.decomposition import PCA
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.kernel_ridge import KernelRidge
        from sklearn.linear_model import Ridge
        from sklearn.metrics import accuracy_score, r2_score
        from sklearn.preprocessing import MinMaxScaler, StandardScaler

        sklearn.set_config(array_api_dispatch=True)
        labels = rng.integers(0, 3, 200)
        x = rng.standard_normal((200, 6)) * np.arange(1, 7) + np.eye(6)[labels] * 9
        y = x @ np.arange(6.0) + rng.standard_normal(200)

        for solver in "full", "covariance_eigh":
            compare(lambda x: PCA(3, svd_solver=solver).fit_transform(x), x)
            compare(lambda x: PCA(3, svd_solver=solver).fit(x).components_, x.astype("float32"), rtol=1e-4)
        randomized = PCA(3, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0)
        compare(randomized.fit_transform, x)
        compare(lambda x, y: Ridge(solver="svd").fit(x, y).predict(x), x, y)
        compare(lambda x, y: LinearDiscriminantAnalysis().fit(x, y).predict(x), x, labels)
        compare(lambda x, y: LinearDiscriminantAnalysis().fit(x, y).predict_proba(x), x, labels)
        for kernel in "linear", "rbf":
            predict = lambda x, y: np.asarray(KernelRidge(kernel=kernel).fit(x, y).predict(x))
            np.testing.assert_allclose(predict(nd.array(x), nd.array(y)), predict(x, y), rtol=1e-7, atol=1e-7)
        compare(MinMaxScaler().fit_transform, x)
        compare(StandardScaler().fit_transform, x)
        assert np.isclose(r2_score(nd.asarray(y), nd.asarray(y + 1)), r2_score(y, y + 1))
        assert accuracy_score(nd.asarray(labels), nd.zeros(200, dtype=nd.int64)) == np.mean(labels == 0)
    """,
    )


def test_scipy():
    run_client(
        "scipy",
        """
        from scipy import cluster, fft, integrate, signal, special, stats

        x = rng.standard_normal((40, 8))
        compare(special.erf, x)
        compare(lambda x: special.logsumexp(x, axis=1), x)
        compare(lambda x: special.softmax(x, axis=0), x)
        compare(fft.rfft, x)
        compare(fft.fftn, x + 1j)
        compare(stats.zscore, x)
        compare(stats.skew, x)
        compare(lambda x: stats.entropy(abs(x)), x)
        compare(lambda a, b: tuple(stats.ttest_ind(a, b)), x, x[::-1] + 1)
        compare(lambda a, b: tuple(stats.pearsonr(a, b)), x, x**3)
        compare(cluster.vq.whiten, x)
        compare(integrate.trapezoid, x)
        compare(lambda x: signal.fftconvolve(x, x[:3, :3]), x)
    """,
    )


def only_for_dtypes(name, *call):
    assert name == "result_type", f"{name} was left to NumPy"
    return run_in_numpy(name, *call)


@pytest.mark.parametrize(
    "compute",
    [
        lambda a: a.mean("time"),
        lambda a: a.std("place", skipna=False),
        lambda a: a.std("place"),
        lambda a: a.sum(),
        lambda a: a.max("time"),
        lambda a: a.cumsum("time"),
        lambda a: (a - a.mean("time")).transpose("place", "time"),
        lambda a: a.sel(place=["c", "a"]).isel(time=slice(1, None, 2)),
        lambda a: a.where(a > 0, 0.0),
        lambda a: np.exp(a),
        lambda a: a.groupby("season").mean(),
        lambda a: a.groupby("season") - a.groupby("season").median(),
        lambda a: a.rolling(time=3, center=True).mean(),
        lambda a: a.rolling(time=2, min_periods=1).std(),
        lambda a: a.shift(time=2),
        lambda a: a.pad(time=(1, 2)),
        lambda a: a.pad(time=1, mode="reflect"),
        lambda a: a.weighted(abs(a.isel(place=0, drop=True))).mean("time"),
        lambda a: a.weighted(abs(a.isel(place=0, drop=True))).std("time"),
        lambda a: a.dot(a.isel(place=0, drop=True)),
        lambda a: a.quantile([0.2, 0.5], "time"),
        lambda a: importlib.import_module("xarray").corr(a, a**2, "time"),
    ],
)
def test_xarray(rng, compute, monkeypatch):
    monkeypatch.setattr(numpy_protocols, "run_in_numpy", only_for_dtypes)
    xarray = pytest.importorskip("xarray")
    x = rng.standard_normal((6, 3))
    x[2, 1] = np.nan
    coordinates = {"place": list("abc"), "season": ("time", [0, 0, 1, 1, 0, 1])}
    expected, actual = (compute(xarray.DataArray(data, coordinates, ("time", "place"))) for data in (x, nd.array(x)))
    assert actual.dims == expected.dims
    assert_same(actual.data, expected.data, eps=16, scale=4)
