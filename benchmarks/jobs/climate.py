"""Monthly anomalies and their rolling mean: the same xarray code over nd64's arrays, NumPy's and Dask's."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from jobs.job import Job, Problem, Rival, examples

SAMPLED = {"latitude": slice(None, None, 17), "longitude": slice(None, None, 19)}


def write_store(folder: Path, small: bool) -> Problem:
    """Ten years of days, in kelvin, with the chunks and the codec that xarray chooses."""
    shape = (3652, 12, 24) if small else (3652, 180, 360)
    values = np.random.default_rng(0).standard_normal(shape, np.float32) * 3
    values += 288 + 10 * np.sin(np.arange(shape[0], dtype=np.float32) * 2 * np.pi / 365.25)[:, None, None]
    days = {"time": xr.date_range("2001-01-01", periods=shape[0])}
    with warnings.catch_warnings(action="ignore"):  # that consolidated metadata is not in Zarr 3's specification
        xr.Dataset({"temperature": (("time", *SAMPLED), values)}, days).to_zarr(folder / "climate.zarr", mode="w")
    return Problem((folder / "climate.zarr",), values.nbytes)


def sample(anomalies: Any, *_: Path) -> list[Any]:
    return [np.nan_to_num(anomalies.isel(SAMPLED).to_numpy())]


def exact(store: Path) -> list[Any]:
    temperature = xr.open_zarr(store, chunks=None)["temperature"].isel(SAMPLED).astype(float)
    return [np.nan_to_num(examples().smooth_anomalies(temperature).to_numpy())]


def by_numpy(store: Path) -> Any:
    return examples().smooth_anomalies(xr.open_zarr(store, chunks=None)["temperature"].load())


def by_dask(store: Path) -> Any:
    """A block at a time, each with all its days. Given the chunked array itself, the same code takes minutes."""
    temperature = xr.open_zarr(store)["temperature"].chunk(time=-1)
    smoothed = temperature.map_blocks(lambda x: examples().smooth_anomalies(x).drop_vars("month"), template=temperature)
    return smoothed.compute()


ANOMALIES = Job(
    "anomalies in xarray",
    3,
    write_store,
    "climate",
    {"NumPy": Rival(by_numpy), "Dask": Rival(by_dask, streams=True)},
    exact,
    sample,
    imports=("zarr", "dask.array"),
)
