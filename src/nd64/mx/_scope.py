"""Saying so, when a script asks for a part of MXNet that is not here."""

from collections.abc import Callable
from typing import NoReturn

# fmt: off
_SUBSYSTEMS = frozenset({
    "autograd", "callback", "contrib", "gluon", "image", "init", "initializer", "kv", "kvstore",
    "lr_scheduler", "metric", "mod", "model", "module", "np", "npx", "optimizer", "profiler", "random",
    "recordio", "rnn", "sparse", "sym", "symbol", "viz",
})
# fmt: on


def out_of_scope(what: str) -> str:
    return (
        f"{what} is out of scope: nd64.mx has MXNet's dense CPU arrays, linalg, files and NDArrayIter. "
        "nd64's own functions accept these arrays."
    )


def refuse_other_names(module: str) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`."""

    def refuse(name: str) -> NoReturn:
        # `from nd64.mx import gluon` would replace an AttributeError, and its message, with its own.
        error = NotImplementedError if name in _SUBSYSTEMS else AttributeError
        raise error(out_of_scope(f"{module}.{name}"))

    return refuse
