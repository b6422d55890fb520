"""Checks and times one case in each library."""

import math
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from types import ModuleType
from typing import Any

import numpy as np
from case import Case
from limits import Limits

import nd64 as nd
from nd64 import _core

BLAS_SETTLE_SECONDS = 0.12  # OpenBLAS's threads spin for about 0.1 s after their work
SETTLE_SECONDS = 0.03  # and OpenMP's for some milliseconds
BURST_SECONDS = 0.05
HOPELESS_SECONDS = 0.7  # a peer that takes so long, and twice as long as another, is timed only once


def _view(library: ModuleType, x: Any) -> Any:
    return library.from_numpy(x) if library.__name__ == "torch" else library.asarray(x)


def _error(result: Any, reference: Any) -> float:
    """The largest difference, relative to the largest value, over at most about a million places."""
    if isinstance(reference, tuple):
        return max(_error(*pair) for pair in zip(result, reference, strict=True))
    result, reference = np.asarray(result), np.asarray(reference)
    if result.shape != reference.shape:
        return math.inf
    places = np.arange(0, result.size, result.size // 2**20 | 1)
    result, reference = (np.nan_to_num(x.flat[places].astype(complex), True, 9, 9, -9) for x in (result, reference))
    return float(abs(result - reference).max(initial=0) / (abs(reference).max(initial=0) or 1))


def _seconds(call: Callable[[], Any], repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def _median_of_burst(call: Callable[[], Any]) -> float:
    first = _seconds(call)
    if first > 0.3:
        return first
    started, repeats = time.perf_counter(), max(1, int(1e-3 / _seconds(call)))
    times = [_seconds(call, repeats)]
    while time.perf_counter() - started < BURST_SECONDS:
        times.append(_seconds(call, repeats))
    return median(times)


def _least_seconds(case: Case, inputs: list[Any], written: int, limits: Limits) -> float:
    read = sum(x.nbytes for x in inputs)
    moving = (read + written) / (limits.stream if written > read / 20 else limits.read)
    return max(moving * case.memory_bound, case.flops / limits.flops)


def _reference(case: Case, inputs: list[Any]) -> Any:
    if case.reference:
        return case.reference(np, *inputs)
    wide = (
        x.astype(complex if x.dtype.kind == "c" else float) if case.against_float32 or x.dtype.kind in "fc" else x
        for x in inputs
    )
    return case.call(np, *wide)


def _calls(case: Case, libraries: list[ModuleType], inputs: list[Any]) -> dict[str, Callable[[], Any]]:
    calls = {
        library.__name__: partial(
            case.spellings.get(library.__name__, case.call), library, *(_view(library, x) for x in inputs)
        )
        for library in ([nd] if case.against_float32 or case.rival else libraries)
    }
    if case.against_float32:
        calls["float32"] = partial(case.call, nd, *(nd.asarray(x.astype("float32")) for x in inputs))
    if case.rival:
        calls[case.rival[0]] = partial(case.rival[1], *inputs)
    return calls


def run(case: Case, libraries: list[ModuleType], limits: Limits, rounds: int) -> dict[str, Any]:
    inputs = case.inputs()
    reference, calls = _reference(case, inputs), _calls(case, libraries, inputs)
    errors, first = {}, {}
    for name, call in calls.items():
        try:
            started, result = time.perf_counter(), call()
        except (AttributeError, RuntimeError, TypeError):  # it lacks some of NumPy's functions, arguments and dtypes
            if name == "torch" and case.group == "sweep":
                continue
            raise
        first[name], errors[name] = time.perf_counter() - started, _error(result, reference)
        del result
    if not errors["nd64"] <= case.tolerance:
        raise AssertionError(f"{case.name}: nd64 is wrong by {errors['nd64']:.1e}")
    del reference

    # Two CPUs may share a core at one moment and not at the next, so the best turn would only show who was lucky.
    hopeless = max(HOPELESS_SECONDS, 2 * min(spent for name, spent in first.items() if name != "nd64"))
    turns: dict[str, list[float]] = {name: [] for name in first if name == "nd64" or first[name] < hopeless}
    settle = BLAS_SETTLE_SECONDS if case.numpy_uses_blas else SETTLE_SECONDS
    for _ in range(rounds):
        for name, times in turns.items():
            time.sleep(settle)
            times.append(_median_of_burst(calls[name]))
    seconds = first | {name: median(times) for name, times in turns.items()}
    written = nd.asarray(calls["nd64"]()).nbytes if case.memory_bound else 0
    time.sleep(settle)
    _core.drop_cache()
    return {
        "group": case.group,
        "name": case.name,
        "seconds": seconds,
        "first_call_seconds": _seconds(calls["nd64"]),
        "errors": errors,
        "speedup": min(time for name, time in seconds.items() if name != "nd64") / seconds["nd64"],
        "share_of_limit": _least_seconds(case, inputs, written, limits) / seconds["nd64"] or None,
    }
