"""The `nd64` command.

Each command is a module: its docstring is its help, `configure` declares its arguments, and `run` does the
work and returns the exit status.
"""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from numpy.linalg import LinAlgError

from nd64._runtime.settings import config

from . import _check, _config, _convert, _demo, _gram, _inspect, _knn, _lstsq, _pca
from ._terminal import complain

__all__ = ["main"]

_COMMANDS = {
    "demo": _demo,
    "gram": _gram,
    "knn": _knn,
    "lstsq": _lstsq,
    "pca": _pca,
    "inspect": _inspect,
    "convert": _convert,
    "check": _check,
    "config": _config,
}
_FAILED, _MISUSED, _SIGNALLED = 1, 2, 128


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see `{self.prog} --help`)")
        raise SystemExit(_MISUSED)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    parser = _build_parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help()
        return _MISUSED
    try:
        with config(progress=sys.stderr.isatty() and not arguments.no_progress), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
            status: int = _COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        complain("interrupted")
        return _SIGNALLED + signal.SIGINT
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would otherwise fail again flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _SIGNALLED + signal.SIGPIPE
    except (OSError, ValueError, TypeError, KeyError, MemoryError, OverflowError, ImportError, LinAlgError) as error:
        complain(_describe(error))
        return _FAILED


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="nd64", description="Arrays and tensor files of any size.")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.add_argument("--no-progress", action="store_true", help="show no progress bar on a terminal")
    return parser


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, KeyError) and error.args:
        return str(error.args[0])
    return str(error) or type(error).__name__
