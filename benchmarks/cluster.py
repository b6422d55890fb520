"""Time a tall Gram matrix and column statistics on one Dask cluster, with nd64's chunks and with NumPy's.

    python benchmarks/cluster.py [--rows 8000000] [--columns 64] [--workers 2] [--repeats 5] [--folder DIR]

Both sides map the same float32 npy file from the page cache, in the same chunks, on the same single-threaded
worker processes. NumPy's Gram matrix is timed two ways: as `x.T @ x`, and written by hand so that each chunk
reaches BLAS's syrk. Each time is the best of the repeats, with the sides taking turns. An error is the
largest relative one against float64.
"""

import argparse
import math
import os
import tempfile
import time

import dask
import dask.array as da
import numpy as np
from distributed import Client, wait

import nd64 as nd
import nd64.dask

BLOCK_ROWS = 1 << 16


def write_data(path, rows, columns):
    """Write values uniform in [0, 1). Return their Gram matrix, means and deviations, in float64."""
    x, rng = nd.create(path, (rows, columns), "float32"), np.random.default_rng(0)
    gram, total = np.zeros((columns, columns)), np.zeros(columns)
    for start in range(0, rows, BLOCK_ROWS):
        block = rng.random((min(BLOCK_ROWS, rows - start), columns), np.float32)
        x[start : start + BLOCK_ROWS] = block
        wide = block.astype(np.float64)
        gram += wide.T @ wide
        total += wide.sum(axis=0)
    x.flush()
    mean = total / rows
    return gram, mean, np.sqrt(gram.diagonal() / rows - mean**2)


def numpy_chunks(path, like):
    def map_chunk(block_info):
        region = tuple(slice(*bounds) for bounds in block_info[None]["array-location"])
        return np.asarray(np.load(path, mmap_mode="r")[region])

    return da.map_blocks(map_chunk, chunks=like.chunks, meta=np.empty((0, 0), like.dtype))


def gram_by_hand(x):
    side = x.shape[1]
    terms = x.map_blocks(lambda a: (a.T @ a)[None], new_axis=2, chunks=(1, side, side), dtype=x.dtype)
    return terms.sum(axis=0)


def statistics(x):
    return [x.mean(axis=0), x.std(axis=0)]


def race(sides, exact, repeats):
    """The best time and the error of each side, which is a list of Dask arrays to compute together."""
    times, errors = [math.inf] * len(sides), [math.nan] * len(sides)
    for _ in range(repeats):
        for index, side in enumerate(sides):
            start = time.perf_counter()
            results = dask.compute(*side)
            times[index] = min(times[index], time.perf_counter() - start)
            errors[index] = max(abs(np.asarray(r) / e - 1).max() for r, e in zip(results, exact, strict=True))
    return times, errors


def bytes_between_workers(client, x):
    def sent():
        return sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())

    before = sent()
    wait(x.persist())
    return sent() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=8_000_000)
    parser.add_argument("--columns", type=int, default=64)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--folder", help="where to put the file")
    arguments = parser.parse_args()

    cluster = {"n_workers": arguments.workers, "threads_per_worker": 1, "host": "127.0.0.1"}
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        path = os.path.join(folder, "x.npy")
        gram, mean, deviation = write_data(path, arguments.rows, arguments.columns)
        with Client(**cluster, dashboard_address=None) as client:
            ours = nd64.dask.load(path, ("auto", -1))
            theirs = numpy_chunks(path, ours)
            our_gram = nd64.dask.syrk(ours, transpose=True)
            jobs = {
                "Gram, against x.T @ x": ([our_gram], [theirs.T @ theirs], [gram]),
                "Gram, against syrk by hand": ([our_gram], [gram_by_hand(theirs)], [gram]),
                "column means": ([ours.mean(axis=0)], [theirs.mean(axis=0)], [mean]),
                "column means and deviations": (statistics(ours), statistics(theirs), [mean, deviation]),
            }
            print(f"float32 {ours.shape} in {ours.npartitions} chunks, {arguments.workers} workers\n")
            print("| Job | nd64 | NumPy | Speed-up | nd64's error | NumPy's error |\n" + "|---" * 6 + "|")
            for label, (*sides, exact) in jobs.items():
                (our_time, their_time), (our_error, their_error) = race(sides, exact, arguments.repeats)
                print(
                    f"| {label} | {our_time:.2f} s | {their_time:.2f} s | {their_time / our_time:.2f} "
                    f"| {our_error:.1e} | {their_error:.1e} |",
                    flush=True,
                )
            print(f"\nOur Gram matrix moved {bytes_between_workers(client, our_gram)} bytes between workers.")


if __name__ == "__main__":
    main()
