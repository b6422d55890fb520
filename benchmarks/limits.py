"""Measures what the machine can do at best: memory bandwidth and floating-point rate."""

import ctypes
import platform
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

import nd64 as nd
from nd64 import _core

BYTES = 1 << 28  # of each array, as in the main cases


class Limits(NamedTuple):
    """Bytes a second when only reading and when also writing, and float32 operations a second."""

    read: float
    stream: float
    flops: float

    def describe(self) -> str:
        return (
            f"{platform.machine()}, {_core.isa()}, {nd.config().threads} threads. Limits: "
            f"reading {self.read / 1e9:.0f} GB/s, streaming {self.stream / 1e9:.0f} GB/s, "
            f"{self.flops / 1e9:.0f} GFLOP/s."
        )


def _compile(folder: str) -> ctypes.CDLL:
    library = f"{folder}/limits.so"
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-O3", "-march=native", "-shared", "-fPIC", "-o", library, source], check=True)
    return ctypes.CDLL(library)


def measure(threads: int) -> Limits:
    with tempfile.TemporaryDirectory() as folder:
        loops = _compile(folder)
    loops.multiply_add.restype = ctypes.c_int64
    arrays = [np.asarray(nd.ones(BYTES // 4, dtype=nd.float32)) for _ in range(3)]  # aligned, on huge pages
    share = BYTES // threads // 4096 * 4096

    def part(array: int, thread: int) -> ctypes.c_void_p:
        return ctypes.c_void_p(arrays[array].ctypes.data + thread * share)

    def best_time(work: Callable[[int], object]) -> float:
        times = []
        with ThreadPoolExecutor(threads) as pool:
            for _ in range(15):
                start = time.perf_counter()
                list(pool.map(work, range(threads)))
                times.append(time.perf_counter() - start)
        return min(times)

    size, steps = ctypes.c_int64(share), ctypes.c_int64(3_000_000)
    reading = min(
        best_time(lambda t: loops.read_memory(part(0, t), size)),
        best_time(lambda t: loops.read_in_streams(part(0, t), size)),
    )
    return Limits(
        threads * share / reading,
        3 * threads * share / best_time(lambda t: loops.add_streaming(part(2, t), part(0, t), part(1, t), size)),
        threads * loops.multiply_add(steps, part(0, 0)) / best_time(lambda t: loops.multiply_add(steps, part(0, t))),
    )
