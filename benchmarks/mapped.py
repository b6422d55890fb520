"""Random access to a cached file beside np.memmap, and how work against a file's order grows with its size."""

import argparse
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import nd64 as nd

Work = Callable[[ModuleType, Any], Any]
rng = np.random.default_rng(0)


def best_seconds(rounds: int, work: Callable[..., Any], *arguments: Any) -> float:
    return min(timeit.repeat(lambda: work(*arguments), repeat=rounds, number=1))


def gather(count: int, extent: int) -> Work:
    positions = rng.integers(extent, size=count)
    return lambda xp, x: x[positions]


def scatter(count: int, extent: int) -> Work:
    positions = rng.integers(extent, size=count)
    return lambda xp, x: x.__setitem__(positions, positions)


def search(count: int, extent: int) -> Work:
    keys = rng.integers(extent, size=count)
    return lambda xp, x: xp.searchsorted(x, keys)


def row_gathers(width: int) -> Work:
    lists = rng.integers(2**27 // width, size=(200, 256))
    return lambda xp, x: [x.reshape(-1, width)[rows].size for rows in lists]


def row_scatters(width: int) -> Work:
    lists, values = rng.integers(2**27 // width, size=(200, 256)), np.ones((256, width), np.int64)
    return lambda xp, x: [x.reshape(-1, width).__setitem__(rows, values) for rows in lists]


def shuffled_batches(width: int) -> Work:
    def work(xp: ModuleType, x: Any) -> None:
        table = x.reshape(-1, width)
        if xp is nd:
            batches: Any = nd.batches(table, batch_size=256, shuffle=True, seed=0)
        else:
            batches = (table[rows] for rows in np.random.default_rng(0).permutation(len(table)).reshape(-1, 256))
        for _ in zip(range(500), batches, strict=False):
            pass

    return work


SMALL, LARGE = 2_000_000, 2**27  # int64: 15 MiB and 1 GiB
RANDOM_ACCESS: list[tuple[str, int, Work]] = [
    ("gather 200,000", SMALL, gather(200_000, SMALL)),
    ("`searchsorted`, 20,000 keys", SMALL, search(20_000, SMALL)),
    ("scatter 200,000", SMALL, scatter(200_000, SMALL)),
    ("gather 200,000", LARGE, gather(200_000, LARGE)),
    ("gather 10 million", LARGE, gather(10**7, LARGE)),
    ("`searchsorted`, 20,000 keys", LARGE, search(20_000, LARGE)),
    ("200 gathers of 256 rows of 1 KiB", LARGE, row_gathers(128)),
    ("200 gathers of 256 rows of 4 KiB", LARGE, row_gathers(512)),
    ("500 shuffled batches of 256 rows of 1 KiB", LARGE, shuffled_batches(128)),
    ("500 shuffled batches of 256 rows of 4 KiB", LARGE, shuffled_batches(512)),
    ("scatter 200,000", LARGE, scatter(200_000, LARGE)),
    ("scatter 10 million", LARGE, scatter(10**7, LARGE)),
    ("200 scatters of 256 rows of 4 KiB", LARGE, row_scatters(512)),
]

AGAINST_THE_ORDER: dict[str, Callable[[Any], Any]] = {
    "m + 1": lambda m: m + 1,  # in order, to show what the disk alone does to the growth
    "m.T.copy()": lambda m: m.T.copy(),
    "histogram(m.T)": lambda m: nd.histogram(m.T),
    "m.T[m.T > 0.999]": lambda m: m.T[m.T > 0.999],
    "sort(m, axis=0)": lambda m: nd.sort(m, axis=0),
    "fft.rfft(m, axis=0)": lambda m: nd.fft.rfft(m, axis=0),
    "cumulative_sum(m.T, axis=0)": lambda m: nd.cumulative_sum(m.T, axis=0),
    "median(m, axis=0)": lambda m: nd.median(m, axis=0),
    "vecdot(m, m, axis=0)": lambda m: nd.vecdot(m, m, axis=0),
    "m.T[::-1][arange(1024)]": lambda m: m.T[::-1][nd.arange(1024)],
}


def random_access(folder: Path, rounds: int) -> None:
    print("| On a cached file | Size | `np.memmap` | nd64's ratio, limit 8 GiB | 128 MiB |\n|---|--:|--:|--:|--:|")
    for size in (SMALL, LARGE):
        np.save(folder / f"{size}.npy", np.arange(size))
    for name, size, work in RANDOM_ACCESS:
        path = folder / f"{size}.npy"
        times = [best_seconds(rounds, work, np, np.load(path, "r+"))]
        for limit in ("8GiB", "128MiB"):
            with nd.config(memory_limit=limit):
                times.append(best_seconds(rounds, work, nd, nd.load(path, mmap="r+")))
        cells = [f"{1e3 * times[0]:.3g} ms", *(f"{time / times[0]:.2f}" for time in times[1:])]
        print(f"| {name} | {size / 2**17:.0f} MiB | {' | '.join(cells)} |", flush=True)


def against_the_order(folder: Path, rows: int, rounds: int) -> None:
    print(f"\n| Spilled, limit 64 MiB | {rows:,} rows | {10 * rows:,} rows | Growth |\n|---|--:|--:|--:|")
    with nd.config(memory_limit=1, spill_dir=folder):
        matrices = [nd.random.default_rng(0).random((count, 1024), dtype=nd.float32) for count in (rows, 10 * rows)]
    with nd.config(memory_limit="64MiB", spill_dir=folder):
        for name, work in AGAINST_THE_ORDER.items():
            short, long = (best_seconds(rounds, work, m) for m in matrices)
            print(f"| `{name}` | {short:.2f} s | {long:.2f} s | {long / short:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("random", "order"))
    parser.add_argument("--rows", type=int, default=16384, help="of the smaller matrix, which has 1024 float32 columns")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", default=nd.config().spill_dir, help="on the disk to be measured")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        if options.only != "order":
            random_access(Path(folder), options.rounds)
        if options.only != "random":
            against_the_order(Path(folder), options.rows, options.rounds)


if __name__ == "__main__":
    main()
