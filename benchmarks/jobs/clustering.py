"""k-means. Every side does the same number of Lloyd's rounds, from the same start."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jobs.job import Job, Problem, Rival

CENTRES, ROUNDS, COLUMNS = 256, 10, 128


def write_points(folder: Path, small: bool) -> Problem:
    rng, rows = np.random.default_rng(0), 1 << (13 if small else 20)
    sources = rng.standard_normal((CENTRES, COLUMNS), np.float32)
    x = sources[rng.integers(CENTRES, size=rows)] + rng.standard_normal((rows, COLUMNS), np.float32)
    np.save(folder / "points.npy", x)
    return Problem((folder / "points.npy", CENTRES, ROUNDS), x.nbytes)


def assignments(points: Path, centres: Any) -> Iterator[tuple[Any, Any]]:
    x = np.load(points, "r")
    for block in (part.astype(float) for part in np.array_split(x, len(x) // 4096)):
        yield block, np.argmax(block @ centres.T - np.vecdot(centres, centres) / 2, axis=1)


def inertia(centres: Any, points: Path, *_: int) -> list[Any]:
    """The centres themselves cannot be compared, since one point that changes sides moves them all in the end."""
    centres = np.asarray(centres, float)
    return [sum(np.square(block - centres[labels]).sum() for block, labels in assignments(points, centres))]


def exact_inertia(points: Path, k: int, rounds: int) -> list[Any]:
    centres = np.load(points, "r")[:k].astype(float)
    for _ in range(rounds):
        totals, counts = np.zeros_like(centres), np.zeros((k, 1))
        for block, labels in assignments(points, centres):
            members = labels == np.arange(k)[:, None]
            totals += members.astype(float) @ block
            counts += members.sum(axis=1, keepdims=True)
        np.divide(totals, counts, out=centres, where=counts > 0)
    return inertia(centres, points)


def by_sklearn(points: Path, k: int, rounds: int) -> Any:
    from sklearn.cluster import KMeans

    x = np.load(points)
    return KMeans(k, init=x[:k], max_iter=rounds, tol=0, copy_x=False).fit(x).cluster_centers_


def by_faiss(points: Path, k: int, rounds: int) -> Any:
    import faiss

    x = np.load(points, "r")
    means = faiss.Kmeans(x.shape[1], k, niter=rounds, max_points_per_centroid=len(x))
    means.train(x, init_centroids=x[:k])
    return means.centroids


K_MEANS = Job(
    "k-means",
    1.2,
    write_points,
    "cluster",
    {"scikit-learn": Rival(by_sklearn, ("sklearn.cluster",)), "faiss": Rival(by_faiss, ("faiss",))},
    exact_inertia,
    inertia,
)
