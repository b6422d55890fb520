"""Whether one of our functions takes a call that was made to NumPy's, which is told from its signature alone.

Each argument must have a parameter, and be of a type that the parameter's annotation names.
"""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from nd64 import _core
from nd64._base.fallback import can_hold

_OMITTED = getattr(np, "_NoValue", object())  # the default of `keepdims` and others, which wrappers pass on
# NumPy's signatures do not show these: they stand behind `_OMITTED` or `**kwargs`.
_HIDDEN_DEFAULTS = {"where": True, "keepdims": False, "dtype": None, "casting": "same_kind", "order": "K"}
_WITHOUT_EFFECT = {"subok", "overwrite_input"}  # there are no subclasses to keep, and ours need no scratch input
_SCALARS = (bool, int, float, complex)


def dtypes_in(value: Any) -> Iterator[np.dtype[Any]]:
    """Those of an array, or of the arrays in nested lists. Python's numbers have none."""
    if isinstance(value, list | tuple):
        for item in value:
            if type(item) not in _SCALARS:
                yield from dtypes_in(item)
    elif isinstance(value, _core.Operand | np.ndarray | np.generic):
        yield value.dtype


def is_numeric(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(type(item) in _SCALARS or is_numeric(item) for item in value)
    return isinstance(value, (_core.Operand, range, *_SCALARS)) or can_hold(np.asanyarray(value).dtype)


def _is_whole(value: Any) -> bool:
    if isinstance(value, list | tuple | range):
        return all(map(_is_whole, value))
    return isinstance(value, int) or getattr(getattr(value, "dtype", None), "kind", None) in ("b", "i", "u")


def _is_array(value: Any) -> bool:
    return isinstance(value, _core.Array) or (
        isinstance(value, np.ndarray) and can_hold(value.dtype) and value.dtype.isnative
    )


_TESTS: dict[str, Callable[[Any], bool]] = {
    "ArrayLike": is_numeric,
    "Sequence[ArrayLike]": is_numeric,
    "Axes": lambda value: value is None or _is_whole(value),
    "DTypeLike": can_hold,
    "EllipsisType": lambda value: False,
    "NDArray": _is_array,
    "None": lambda value: value is None,
    "Out": lambda value: value is None or _is_array(value),
    "Sequence[int]": _is_whole,
    "Shape": _is_whole,
    "int": _is_whole,
    "slice": lambda value: isinstance(value, slice),
}


def _test_for(name: str, function: Callable[..., Any]) -> Callable[[Any], bool]:
    """For one member of a union. A type that has no test takes anything."""
    named = getattr(function, "__globals__", {}).get(name)
    if name.startswith("Literal[") or getattr(named, "__name__", None) == "Literal":
        words = re.findall(r"['\"](\w+)['\"]", name if named is None else repr(named))
        return lambda value: isinstance(value, str) and value in words
    return _TESTS.get(name, lambda value: True)


class _Signature(NamedTuple):
    parameters: dict[str, inspect.Parameter]
    tests: dict[str, list[Callable[[Any], bool]]]


@functools.cache
def _ours(function: Callable[..., Any]) -> _Signature:
    parameters = dict(inspect.signature(function).parameters)
    unions = {name: re.findall(r"\w+(?:\[[^]]*\]+)?", str(p.annotation)) for name, p in parameters.items()}
    return _Signature(parameters, {name: [_test_for(one, function) for one in union] for name, union in unions.items()})


def without_defaults(given: dict[str, Any], defaults: dict[str, Any] = _HIDDEN_DEFAULTS) -> dict[str, Any]:
    def matters(name: str, value: Any) -> bool:
        default = defaults.get(name, _OMITTED)
        is_default = value is _OMITTED or (type(value) is type(default) and value == default)
        return not is_default and name not in _WITHOUT_EFFECT

    return {name: value for name, value in given.items() if matters(name, value)}


@functools.cache
def _theirs(function: Any, ours: Callable[..., Any]) -> tuple[list[str], list[str], dict[str, Any]]:
    """The names of the positional parameters, those of them that ours may have other names for, and the defaults."""
    try:
        every = inspect.signature(function).parameters.values()
    except ValueError:  # older NumPy has no signature for functions written in C
        every = inspect.signature(ours).parameters.values()
    positional = [p for p in every if p.kind <= p.POSITIONAL_OR_KEYWORD]
    leading = [p.name for p in positional if p.default is p.empty or p.kind == p.POSITIONAL_ONLY]
    return (
        [p.name for p in positional],
        leading,
        _HIDDEN_DEFAULTS | {p.name: p.default for p in every if p.default is not _OMITTED},
    )


def translated(
    function: Any, ours: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """NumPy's arguments as ours: the required ones by position, and by name the others unless they are defaults."""
    by_position, leading, defaults = _theirs(function, ours)
    given = dict(zip(by_position, args, strict=False), **kwargs)
    first = [given.pop(name) for name in leading if name in given]
    return [*first, *args[len(by_position) :]], without_defaults(given, defaults)


def takes(ours: Callable[..., Any], args: list[Any], options: dict[str, Any]) -> bool:
    parameters, tests = _ours(ours)
    names = [name for name, p in parameters.items() if p.kind <= p.VAR_POSITIONAL]
    if names and parameters[names[-1]].kind == inspect.Parameter.VAR_POSITIONAL:
        names += names[-1:] * len(args)
    is_open = any(p.kind == p.VAR_KEYWORD for p in parameters.values())
    if len(args) > len(names) or not (is_open or options.keys() <= parameters.keys()):
        return False
    given = [*zip(names, args, strict=False), *options.items()]
    return all(any(test(value) for test in tests[name]) for name, value in given if name in tests)
