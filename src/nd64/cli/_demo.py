"""Compute the Gram matrix of 2**31 float32 ones, beside NumPy and the exact answer."""

import argparse
import time
from collections.abc import Callable

import numpy as np

from nd64._core import memory_room
from nd64._ops.conversion import asarray
from nd64._ops.creation import ones
from nd64._runtime.settings import available_memory, format_size
from nd64.linalg import syrk

from ._terminal import say

_LENGTH = 2**31
_SPARE_BYTES = 512 << 20  # left for the rest of the machine


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--length", type=int, default=_LENGTH, help="the number of ones; by default 2**31")


def run(arguments: argparse.Namespace) -> int:
    length = arguments.length
    if length < 1:
        raise ValueError(f"demo: --length must be positive, not {length}")
    shape, nbytes = (1, length), 4 * length
    say(f"a @ a.T, where a is float32 ones of shape {shape}: {format_size(nbytes)}")
    room = min(memory_room(), max(available_memory() - _SPARE_BYTES, 0))
    if nbytes <= room:
        a = ones(shape, dtype=np.float32)
    else:
        say(f"Only {format_size(room)} of memory is free, so a is a single 1 broadcast to that shape.")
        a = asarray(np.broadcast_to(np.float32(1), shape))
    same_memory = np.asarray(a)

    say(f"exact  {length:>12}")
    right = _report("nd64", lambda: float(np.asarray(syrk(a))[0, 0]), length)
    _report("NumPy", lambda: float((same_memory @ same_memory.T)[0, 0]), length)
    return 0 if right else 1


def _report(library: str, compute: Callable[[], float], exact: int) -> bool:
    """Print a library's answer and time, and tell whether it is the float32 nearest to the exact one."""
    start = time.perf_counter()
    answer = compute()
    seconds = time.perf_counter() - start
    right = answer == float(np.float32(exact))
    verdict = "right" if right else f"off by {100 * abs(answer - exact) / exact:.3g}%"
    say(f"{library:<6} {answer:>12.0f}  {seconds:6.2f} s  {verdict}")
    return right
