"""Sum, Gram matrix and standardisation of a file that is not in the page cache, beside the usual alternatives.

Each runs in a process of its own, so that its peak resident memory can be reported.
"""

import argparse
import mmap
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from processes import in_new_process, peak_mib

import nd64 as nd

COLUMNS = 256
CHUNK_ROWS = 1 << 14
TASKS = ("sum", "gram", "standardise")


def with_nd64(task: str, path: Path, output: Path) -> Any:
    nd.config(memory_limit="512MiB")
    x = nd.load(path)
    if task != "standardise":
        return x.sum() if task == "sum" else nd.linalg.syrk(x, transpose=True)
    mean, std = x.mean(0), x.std(0)
    z = nd.map_blocks(lambda rows: (rows - mean) / std, x, out=nd.create(output, x.shape, x.dtype))
    z.flush()
    return z[-1]


def chunks(path: Path) -> Iterator[Any]:
    buffer = np.empty((CHUNK_ROWS, COLUMNS), np.float32)
    with open(path, "rb", buffering=0) as file:
        file.seek(np.load(path, "r").offset)
        while size := file.readinto(buffer):
            yield buffer[: size // buffer[0].nbytes]


def with_chunk_loop(task: str, path: Path, output: Path) -> Any:
    if task != "standardise":
        return sum((part.sum() if task == "sum" else part.T @ part).astype(float) for part in chunks(path))
    rows = len(np.load(path, "r"))
    mean, squares = (
        sum(np.array([part.sum(0), np.einsum("ij,ij->j", part, part)], float) for part in chunks(path)) / rows
    )
    mean, std = mean.astype(np.float32), np.sqrt(squares - mean**2).astype(np.float32)
    with open(output, "wb") as file:
        for part in chunks(path):
            part -= mean
            part /= std
            file.write(part)
        file.flush()
        os.fsync(file.fileno())
    return part[-1]


def with_memmap(task: str, path: Path, output: Path, wrap: Callable[[Any], Any] = np.asarray) -> Any:
    x = wrap(np.load(path, "r"))
    if task != "standardise":
        return x.sum() if task == "sum" else x.T @ x
    z, values = np.lib.format.open_memmap(output, "w+", x.dtype, x.shape), (x - x.mean(0)) / x.std(0)
    if isinstance(values, np.ndarray):
        z[...] = values
    else:
        values.store(z, lock=False)
    z.flush()
    return z[-1]


def with_dask(task: str, path: Path, output: Path) -> Any:
    import dask.array as da

    def in_chunks(x: Any) -> Any:  # from_array would copy the whole mapping
        step = 4 * CHUNK_ROWS
        heights = tuple(min(step, len(x) - start) for start in range(0, len(x), step))
        return da.map_blocks(
            lambda block_id: x[block_id[0] * step :][:step],
            chunks=(heights, COLUMNS),
            meta=np.empty((0, 0), x.dtype),
            name="x",
        )

    return with_memmap(task, path, output, in_chunks)


METHODS = {"nd64": with_nd64, "chunk loop": with_chunk_loop, "np.memmap": with_memmap, "Dask": with_dask}


def evict(path: Path) -> None:
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def disk_seconds(path: Path) -> float:
    """Large direct reads, several at once, with no page cache and no arithmetic."""
    readers, step, fd = 4, 8 << 20, os.open(path, os.O_RDONLY | os.O_DIRECT)

    def read(reader: int) -> None:
        buffer = mmap.mmap(-1, step)
        for offset in range(reader * step, path.stat().st_size, readers * step):
            os.preadv(fd, [buffer], offset)

    start = time.perf_counter()
    with ThreadPoolExecutor(readers) as pool:
        list(pool.map(read, range(readers)))
    os.close(fd)
    return time.perf_counter() - start


def measure(method: str, task: str, path: Path) -> tuple[float, float, Any]:
    output = path.with_name("z.npy")
    evict(path)
    start = time.perf_counter()
    result = np.array(METHODS[method](task, path, output), float)
    seconds = time.perf_counter() - start
    output.unlink(missing_ok=True)
    return seconds, peak_mib(), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gib", type=float, default=4)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--folder", default=nd.config().spill_dir, help="on the disk to be measured")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        path = Path(folder, "x.npy")
        x = nd.create(path, (int(options.gib * 2**28) // COLUMNS, COLUMNS), nd.float32)
        nd.random.default_rng(0).random(dtype=nd.float32, out=x).flush()
        del x
        disk = min(disk_seconds(path) for _ in range(options.rounds))
        print(f"The disk reads {options.gib:g} GiB in {disk:.2f} s.\n")
        print("| Task | Method | Seconds | Of disk speed | Peak MiB | Differs by |\n|---|---|--:|--:|--:|--:|")
        for task in TASKS:
            rounds = [[in_new_process(measure, m, task, path) for m in options.methods] for _ in range(options.rounds)]
            first = rounds[0][0][2]
            for method, runs in zip(options.methods, zip(*rounds, strict=True), strict=True):
                seconds, peak, result = min(runs, key=lambda run: run[0])
                difference = abs(result - first).max() / abs(first).max()
                print(
                    f"| {task} | {method} | {seconds:.2f} | {disk / seconds:.0%} | {peak:.0f} | {difference:.0e} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
