"""PCA, least squares and correlations of one tall file."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jobs.job import Job, Problem, Rival

COLUMNS = int(os.environ.get("COLUMNS_OF_TALL_JOBS", 256))
COMPONENTS = 16
BLOCK_ROWS = 1 << 14
SAMPLED = slice(None, None, 997)


def write_features(folder: Path, small: bool) -> Problem:
    """Correlated columns, with means as large as their spread and a spectrum that falls a hundredfold."""
    path, nbytes = folder / "features.npy", 16 << 20 if small else 4 << 30
    if not path.exists():
        rng = np.random.default_rng(0)
        mixing = np.geomspace(10, 0.1, COLUMNS)[:, None] * np.linalg.qr(rng.standard_normal((COLUMNS, COLUMNS))).Q
        mixing, means, weights = (a.astype(np.float32) for a in (mixing, *3 * rng.standard_normal((2, COLUMNS))))
        x = np.lib.format.open_memmap(path, "w+", np.float32, (nbytes // (4 * COLUMNS), COLUMNS))
        for block in blocks(x):
            block[:] = rng.standard_normal(block.shape, np.float32) @ mixing + means
        np.save(folder / "targets.npy", x @ weights + rng.standard_normal(len(x), np.float32))
        x.flush()
    return Problem((path,), nbytes)


def blocks(x: Any) -> Iterator[Any]:
    return (x[start : start + BLOCK_ROWS] for start in range(0, len(x), BLOCK_ROWS))


def in_dask(path: Path) -> Any:
    """Not by `from_array`, which would copy the file into memory first."""
    import dask
    import dask.array as da

    parts = blocks(np.asarray(np.load(path, "r")))
    return da.concatenate([da.from_delayed(dask.delayed(part), part.shape, part.dtype) for part in parts])


def exact_moments(features: Path) -> tuple[Any, Any]:
    x = np.load(features, "r")
    mean = x.mean(axis=0, dtype=float)
    return mean, sum(z.T @ z for z in (block - mean for block in blocks(x))) / (len(x) - 1)


def write_pca(folder: Path, small: bool) -> Problem:
    (features,), nbytes = write_features(folder, small)
    return Problem((features, folder / "scores.npy", COMPONENTS), nbytes)


def exact_pca(features: Path, scores: Path, k: int) -> list[Any]:
    mean, covariance = exact_moments(features)
    variances, vectors = np.linalg.eigh(covariance)
    return [variances[::-1][:k], abs((np.load(features, "r")[SAMPLED] - mean) @ vectors[:, ::-1][:, :k])]


def sample_pca(variances: Any, features: Path, scores: Path, k: int) -> list[Any]:
    sample = abs(np.load(scores, "r")[SAMPLED])  # a component's sign is arbitrary
    scores.unlink()
    return [variances, sample]


def pca_by_sklearn(features: Path, scores: Path, k: int) -> Any:
    from sklearn.decomposition import PCA

    pca = PCA(k)
    np.save(scores, pca.fit_transform(np.load(features, "r")))
    return pca.explained_variance_


def pca_by_increments(features: Path, scores: Path, k: int) -> Any:
    from sklearn.decomposition import IncrementalPCA

    x, pca = np.load(features, "r"), IncrementalPCA(k)
    for block in blocks(x):
        pca.partial_fit(block)
    np.save(scores, np.concatenate([pca.transform(block).astype(np.float32) for block in blocks(x)]))
    return pca.explained_variance_


def pca_by_dask(features: Path, scores: Path, k: int) -> Any:
    x = in_dask(features)
    z = x - x.mean(axis=0).compute()
    variances, vectors = np.linalg.eigh((z.T @ z).compute() / (len(x) - 1))
    np.save(scores, (z @ vectors[:, ::-1][:, :k].copy()).compute())
    return variances[::-1][:k]


def write_regression(folder: Path, small: bool) -> Problem:
    (features,), nbytes = write_features(folder, small)
    return Problem((features, folder / "targets.npy"), nbytes)


def exact_regression(features: Path, targets: Path) -> list[Any]:
    pairs = zip(blocks(np.load(features, "r")), blocks(np.load(targets)), strict=True)
    gram = sum(both.T @ both for both in (np.column_stack(pair).astype(float) for pair in pairs))
    return [np.linalg.solve(gram[:-1, :-1], gram[-1, :-1])]


def lstsq_by_scipy(features: Path, targets: Path) -> Any:
    import scipy.linalg

    return scipy.linalg.lstsq(np.load(features, "r"), np.load(targets), check_finite=False)[0]


def lstsq_by_torch(features: Path, targets: Path) -> Any:
    import torch

    x, y = (torch.from_numpy(np.load(path, "c")) for path in (features, targets))
    return torch.linalg.lstsq(x, y[:, None], driver="gels").solution[:, 0]


def lstsq_by_dask(features: Path, targets: Path) -> Any:
    import dask.array as da

    return da.linalg.lstsq(in_dask(features), in_dask(targets))[0].compute()


def exact_correlations(features: Path) -> list[Any]:
    _, covariance = exact_moments(features)
    return [covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))]


def correlate_by_numpy(features: Path) -> Any:
    x = np.load(features, "r")
    z = x - x.mean(axis=0, dtype=float).astype(x.dtype)  # sums of this length go wrong in float32
    z /= np.sqrt(np.square(z).mean(axis=0, dtype=float)).astype(x.dtype)
    return z.T @ z / len(z)


def correlate_by_numexpr(features: Path) -> Any:
    import numexpr

    x = np.load(features, "r")
    mean = x.mean(axis=0, dtype=float).astype(x.dtype)
    z = numexpr.evaluate("(x - mean) ** 2", {"x": x, "mean": mean})
    deviation = np.sqrt(z.mean(axis=0, dtype=float)).astype(x.dtype)
    numexpr.evaluate("(x - mean) / deviation", {"x": x, "mean": mean, "deviation": deviation}, out=z)
    return z.T @ z / len(z)


def correlate_by_dask(features: Path) -> Any:
    import dask

    x = in_dask(features)
    mean, deviation = dask.compute(x.mean(axis=0), x.std(axis=0))
    z = (x - mean) / deviation
    return (z.T @ z).compute() / len(z)


PCA = Job(
    "PCA and projection",
    3,
    write_pca,
    "project",
    {
        "scikit-learn": Rival(pca_by_sklearn, ("sklearn.decomposition",)),
        "IncrementalPCA": Rival(pca_by_increments, ("sklearn.decomposition",), streams=True),
        "Dask": Rival(pca_by_dask, ("dask.array",), streams=True),
    },
    exact_pca,
    sample_pca,
)
REGRESSION = Job(
    "least squares",
    4,
    write_regression,
    "regress",
    {
        "SciPy": Rival(lstsq_by_scipy, ("scipy.linalg",)),
        "PyTorch": Rival(lstsq_by_torch, ("torch",)),
        "Dask": Rival(lstsq_by_dask, ("dask.array",), streams=True),
    },
    exact_regression,
)
CORRELATIONS = Job(
    "correlations",
    4,
    write_features,
    "correlate",
    {
        "NumPy": Rival(correlate_by_numpy),
        "numexpr": Rival(correlate_by_numexpr, ("numexpr",)),
        "Dask": Rival(correlate_by_dask, ("dask.array",), streams=True),
    },
    exact_correlations,
)
