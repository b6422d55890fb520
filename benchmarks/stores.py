"""A Gram matrix streamed from Zarr and HDF5 beside Dask's, and PyTorch checkpoints beside `torch.load`.

    python benchmarks/stores.py [--gib 4] [--turns 3] [--filter REGEX] [--folder DIR]

Files are in the page cache. Each turn runs in a process of its own, the sides take turns, and the medians are compared.
nd64 has a limit of 512 MiB and no spill space. Dask has its threads and no limit, and the better of two chunkings.
"""

import argparse
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import h5py
import numpy as np
import zarr
from processes import in_new_process, peak_mib

import nd64 as nd

COLUMNS = 256
STORES: dict[str, dict[str, Any]] = {
    "default.zarr": {},
    "rows of 8 MiB.zarr": {"chunks": (8192, COLUMNS)},
    "rows of 128 MiB.zarr": {"chunks": (131072, COLUMNS)},
    "sharded.zarr": {"chunks": (1024, COLUMNS), "shards": (65536, COLUMNS)},
    "uncompressed.zarr": {"chunks": (4096, COLUMNS), "compressors": None},
    "contiguous.h5": {},
    "chunked.h5": {"chunks": True},
    "lzf.h5": {"chunks": (1024, COLUMNS), "compression": "lzf", "shuffle": True},
    "gzip.h5": {"chunks": True, "compression": "gzip", "compression_opts": 1, "shuffle": True},
}
CHECKPOINTS = {"few large": (8, 1 << 25), "like a model": (256, 1 << 20), "many small": (8192, 1 << 12)}


def write_store(path: Path, rows: int) -> None:
    block = np.random.default_rng(0).standard_normal((131072, COLUMNS), np.float32).round(2)
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        make = partial(zarr.create_array, path) if path.suffix == ".zarr" else partial(file.create_dataset, "x")
        array = make(shape=(rows, COLUMNS), dtype=np.float32, **STORES[path.name])
        for start in range(0, rows, len(block)):
            array[start : start + len(block)] = block[: rows - start]


def gram_by_nd64(path: Path) -> Any:
    nd.config(memory_limit="512MiB", spill_dir=False)
    x = nd.load(path, lazy=True)
    return nd.linalg.syrk(x["x"] if isinstance(x, dict) else x, transpose=True)


def gram_by_dask(path: Path, own_chunks: bool) -> Any:
    array = zarr.open_array(path, mode="r") if path.suffix == ".zarr" else h5py.File(path)["x"]
    rows = array.chunks[0] if array.chunks else 1
    x = da.from_array(array, (-(-8192 // rows) * rows, -1) if own_chunks else ("auto", -1))
    return (x.T @ x).compute()


def load_checkpoint(path: Path, by_torch: bool) -> Any:
    import torch

    start = time.perf_counter()
    loaded = torch.load(path) if by_torch else nd.load(path)
    return time.perf_counter() - start, np.asarray(loaded["0"])[:100].copy()


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = np.array(job(*arguments))
    return time.perf_counter() - start, result


def with_peak(job: Callable[[], tuple[float, Any]]) -> tuple[float, Any, float]:
    return *job(), peak_mib()


def compare(label: str, turns: int, *jobs: Callable[[], tuple[float, Any]]) -> None:
    """The first job is nd64's."""
    runs: list[list[Any]] = [[] for _ in jobs]
    for _ in range(turns):
        for job, done in zip(jobs, runs, strict=True):
            done.append(in_new_process(with_peak, job))
            np.testing.assert_allclose(done[-1][1], runs[0][0][1], atol=1e-4 * np.abs(runs[0][0][1]).max())
    ours, *peers = [(statistics.median(run[0] for run in done), max(run[2] for run in done)) for done in runs]
    peer = min(peers)
    print(f"{label:<26}{ours[0]:8.2f}{peer[0]:8.2f}{peer[0] / ours[0]:9.2f}{ours[1]:11.0f}{peer[1]:11.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gib", type=float, default=4, help="the size of each store's array")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--filter", default="", help="run the cases whose name matches")
    parser.add_argument("--folder", help="where to write; by default the temporary folder")
    arguments = parser.parse_args()
    is_wanted = re.compile(arguments.filter).search

    print(f"{'':<26}{'nd64, s':>8}{'peer, s':>8}{'speed-up':>9}{'nd64, MiB':>11}{'peer, MiB':>11}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        for name in filter(is_wanted, STORES):
            (path := Path(folder, "store", name)).parent.mkdir()
            write_store(path, int(arguments.gib * 2**30) // (4 * COLUMNS))
            peers = [partial(timed, gram_by_dask, path, own_chunks) for own_chunks in (False, True)]
            compare(name, arguments.turns, partial(timed, gram_by_nd64, path), *peers)
            shutil.rmtree(path.parent)
        for name, (count, size) in CHECKPOINTS.items():
            for suffix in (suffix for suffix in (".pt", ".legacy.pt") if is_wanted(name + suffix)):
                import torch

                tensors = {str(number): torch.rand(size) for number in range(count)}
                torch.save(tensors, path := Path(folder, "x.pt"), _use_new_zipfile_serialization=suffix == ".pt")
                compare(name + suffix, arguments.turns, *(partial(load_checkpoint, path, by) for by in (False, True)))


if __name__ == "__main__":
    main()
