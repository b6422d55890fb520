"""Running a contestant in a process of its own, so that it has no warm caches and its peak memory is known."""

import importlib
import multiprocessing
import os
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any

from nd64 import _core


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_mib() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def import_peer(name: str) -> ModuleType:
    # faiss's OpenBLAS is too old to know a recent CPU, and would fall back on kernels a fifth as fast.
    if name == "faiss" and (core := {"avx512": "SkylakeX", "avx2": "Haswell"}.get(_core.isa())):
        os.environ["OPENBLAS_CORETYPE"] = core
    return importlib.import_module(name)
