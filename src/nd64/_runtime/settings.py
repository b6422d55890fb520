"""Settings, from the environment and from `config`."""

from __future__ import annotations

import errno
import math
import operator
import os
import re
import sys
from typing import Literal, NamedTuple, Self, cast, get_args

import numpy as np

from nd64 import _core
from nd64._runtime import host
from nd64._runtime.host import available_memory as available_memory
from nd64._runtime.progress import set_enabled as set_progress_enabled

_SHARE_OF_MEMORY = 0.8  # the default limit; the rest is for the interpreter and other libraries
_SIZE = re.compile(r"\s*(\d+\.?\d*(?:e\d+)?)\s*(?:([kmgtp])(i?))?(b?)\s*", re.IGNORECASE)

Engine = Literal["auto", "openblas"]


class Settings(NamedTuple):
    """The options of `config`."""

    threads: int
    memory_limit: int
    spill_dir: str | Literal[False]
    progress: bool
    engine: Engine = "auto"  # released pickles lack it


def parse_size(name: str, size: float | str) -> int:
    """Bytes from a number or from text. "GB" is decimal; "GiB" and a bare "G" are binary."""
    amount: float = math.nan
    if not isinstance(size, str):
        amount = size
    elif match := _SIZE.fullmatch(size):
        number, prefix, binary, byte = match.groups()
        base = 1000 if byte and not binary else 1024
        amount = float(number) * base ** (" kmgtp".index(prefix.lower()) if prefix else 0)
    if isinstance(size, bool) or not 1 <= amount < 2**63:
        raise ValueError(f"{name} must be a positive number of bytes or text such as '512MiB', not {size!r}")
    return int(amount)


def format_size(size: int) -> str:
    """A size for people, such as "1.5 GiB"."""
    power = max(0, size.bit_length() - 1) // 10
    return f"{size / 1024**power:.1f} {' KMGTPE'[power]}iB" if power else f"{size} bytes"


def _parse_threads(name: str, threads: int | str) -> int:
    count = (
        (int(threads) if threads.strip().isdecimal() else 0) if isinstance(threads, str) else operator.index(threads)
    )
    if not 1 <= count <= _core.MOST_THREADS:
        raise ValueError(f"{name} must be a whole number from 1 to {_core.MOST_THREADS}, not {threads!r}")
    return count


def _parse_engine(name: str, engine: str) -> Engine:
    for known in get_args(Engine):
        if engine == known:
            return cast(Engine, known)
    raise ValueError(f"{name} must be 'auto' or 'openblas', not {engine!r}")


def _existing_folder(path: str | os.PathLike[str]) -> str:
    if not os.path.isdir(path):
        raise FileNotFoundError(errno.ENOENT, "spill_dir is not a folder", os.fspath(path))
    return os.path.abspath(path)


def _from_environment() -> Settings:
    threads = min(host.usable_cpus(), _core.MOST_THREADS)
    openmp = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if openmp.isdecimal() and int(openmp) > 0:
        threads = min(threads, int(openmp))
    spill_dir = os.environ.get("ND64_SPILL_DIR") or host.temporary_folder_on_disk()
    return Settings(
        _parse_threads("ND64_NUM_THREADS", os.environ.get("ND64_NUM_THREADS") or threads),
        parse_size("ND64_MEMORY_LIMIT", os.environ.get("ND64_MEMORY_LIMIT") or _SHARE_OF_MEMORY * host.total_memory()),
        spill_dir != "off" and os.path.abspath(spill_dir),
        progress=False,
        engine=_parse_engine("ND64_ENGINE", os.environ.get("ND64_ENGINE") or "auto"),
    )


def _apply(settings: Settings) -> None:
    global _current
    _core.set_spill_dir(settings.spill_dir or None)
    _core.set_threads(settings.threads)
    _core.set_memory_limit(settings.memory_limit)
    set_progress_enabled(settings.progress)
    _core.prefer_blas(settings.engine == "openblas")
    _current = settings


def _in_force() -> Settings:
    """threadpoolctl sets the pool's count directly."""
    return _current._replace(threads=_core.threads())


class Config:
    """The settings that a call of `config` left in force. As a context manager, it restores the earlier ones."""

    def __init__(self, settings: Settings, earlier: Settings) -> None:
        self.threads, self.memory_limit, self.spill_dir, self.progress, self.engine = self._settings = settings
        self._earlier = earlier

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        _apply(self._earlier)

    def __repr__(self) -> str:
        return repr(self._settings).replace("Settings", "nd64.config", 1)


def config(
    *,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    spill_dir: str | os.PathLike[str] | Literal[False] | None = None,
    progress: bool | None = None,
    engine: Engine | None = None,
) -> Config:
    """Set options for the whole process: for good, or until the end of a `with` block. None leaves one as it is.

    threads: how many threads an operation may use.
    memory_limit: bytes, or text such as "512MiB". Arrays past it are kept in unlinked files.
    spill_dir: the folder for those files. False turns spilling off, so that such an array raises MemoryError.
    progress: show a bar for work that lasts more than two seconds.
    engine: "openblas" sends every matrix product of floats to OpenBLAS. "auto" picks the fastest engine for each.

    The result has the values now in force as attributes.
    """
    earlier = _in_force()
    _apply(
        Settings(
            earlier.threads if threads is None else _parse_threads("threads", threads),
            earlier.memory_limit if memory_limit is None else parse_size("memory_limit", memory_limit),
            earlier.spill_dir if spill_dir is None else spill_dir is not False and _existing_folder(spill_dir),
            earlier.progress if progress is None else bool(progress),
            earlier.engine if engine is None else _parse_engine("engine", engine),
        )
    )
    return Config(_current, earlier)


def show_config() -> None:
    """Print the version, instruction set, threads, BLAS build and memory settings."""
    rows = {
        "nd64": _core.VERSION,
        "host": f"{os.uname().machine}, {sys.byteorder}-endian, NumPy {np.__version__}",
        "ISA": f"{_core.isa()} (available: {', '.join(_core.supported_isas())})",
        "threads": _core.threads(),
        "engine": _current.engine,
        "BLAS": " ".join(_core.blas_description().split()),
        "BLAS symbol": f"{_core.blas_symbol_name('cblas_ssyrk')}, in a private copy",
        "memory limit": format_size(_current.memory_limit),
        "spill folder": _current.spill_dir or "off",
    }
    for name, value in rows.items():
        print(f"{name:<14}{value}")


def _choose_isa(name: str | None) -> None:
    if name and name.lower() not in _core.supported_isas():
        raise ValueError(f"ND64_ISA is {name!r}, but this CPU runs only {', '.join(_core.supported_isas())}")
    if name:
        _core.set_isa(name.lower())


def _is_our_command_line() -> bool:
    """While `python -m` imports a package, only the original arguments name it: just before those passed on."""
    program = sys.orig_argv[-len(sys.argv)].removeprefix("-m") if sys.argv[:1] == ["-m"] else "".join(sys.argv[:1])
    return os.path.basename(program) == "nd64"


try:
    _current = _from_environment()
    _choose_isa(os.environ.get("ND64_ISA"))
except ValueError:
    if _is_our_command_line():  # it has not started yet, so it cannot report this itself
        sys.excepthook = lambda kind, error, traceback: print(f"nd64: {error}", file=sys.stderr)
    raise
_apply(_current)
