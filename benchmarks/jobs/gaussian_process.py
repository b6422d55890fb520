"""The predicted mean of a Gaussian process, with a Gaussian kernel."""

from pathlib import Path
from typing import Any

import numpy as np

from jobs.job import Job, Problem, Rival

COLUMNS, NOISE = 8, 0.1


def write_observations(folder: Path, small: bool) -> Problem:
    rng, count = np.random.default_rng(0), 1500 if small else 16_000
    x, new = (rng.standard_normal((rows, COLUMNS), np.float32) / 2 for rows in (count, count // 4))
    y = np.sin(x).sum(axis=1) + rng.standard_normal(count, np.float32) * NOISE**0.5
    np.savez(folder / "observations.npz", x=x, y=y, new=new)
    return Problem((folder / "observations.npz", NOISE), count**2 * x.itemsize)


def by_scipy(observations: Path, noise: float, dtype: Any = np.float32) -> Any:
    import scipy.linalg

    def kernel(a: Any, b: Any) -> Any:
        exponents = a @ b.T.copy()  # as a Gram matrix, NumPy would mirror it slowly
        exponents -= np.vecdot(a, a)[:, None] / 2
        exponents -= np.vecdot(b, b) / 2
        return np.exp(exponents, out=exponents)

    x, y, new = (array.astype(dtype) for array in np.load(observations).values())
    covariance = kernel(x, x)
    np.fill_diagonal(covariance, 1 + noise)
    factor = scipy.linalg.cho_factor(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    return kernel(new, x) @ scipy.linalg.cho_solve(factor, y, check_finite=False)


def exact(observations: Path, noise: float) -> list[Any]:
    return [by_scipy(observations, noise, float)]


def by_torch(observations: Path, noise: float) -> Any:
    import torch

    def kernel(a: Any, b: Any) -> Any:
        return (a @ b.T).sub_(a.square().sum(1, keepdim=True) / 2).sub_(b.square().sum(1) / 2).exp_()

    x, y, new = map(torch.from_numpy, np.load(observations).values())
    covariance = kernel(x, x).fill_diagonal_(1 + noise).T
    factor = torch.linalg.cholesky(covariance, out=covariance)
    return kernel(new, x) @ torch.cholesky_solve(y[:, None], factor)[:, 0]


GAUSSIAN_PROCESS = Job(
    "Gaussian process",
    1.5,
    write_observations,
    "predict",
    {"SciPy": Rival(by_scipy, ("scipy.linalg",)), "PyTorch": Rival(by_torch, ("torch",))},
    exact,
)
