"""Reading the subscripts of `einsum`, and ordering its steps."""

from __future__ import annotations

import functools
import operator
import string
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

Labels: TypeAlias = tuple[int, ...]  # the axes that an ellipsis stands for count back from -1

_LETTERS = string.ascii_uppercase + string.ascii_lowercase  # a letter's label is its place here, as in NumPy
_MOST_SEARCHED = 5  # operands for which every order is tried


def _from_text(term: str) -> list[Any]:
    if strange := set(term.replace("...", "")) - set(_LETTERS):
        raise ValueError(f"einsum: {min(strange)!r} in {term!r} is not a letter or part of an ellipsis")
    return [... if mark == "." else _LETTERS.index(mark) for mark in term.replace("...", ".")]


def _from_list(term: Iterable[Any]) -> list[Any]:
    labels = [label if label is ... else operator.index(label) for label in term]
    if any(label is not ... and label < 0 for label in labels):
        raise ValueError(f"einsum: the labels in {labels} must not be negative")
    return labels


def separate(arguments: Sequence[Any]) -> tuple[Sequence[Any], list[list[Any]], list[Any] | None]:
    """The operands, the term of each, and that of the result if there is one; from either form of call."""
    if len(arguments) < 2:
        raise ValueError("einsum: needs subscripts and at least one operand")
    if not isinstance(arguments[0], str):
        pairs = arguments[: len(arguments) // 2 * 2]
        return pairs[::2], list(map(_from_list, pairs[1::2])), _from_list(arguments[-1]) if len(arguments) % 2 else None
    inputs, arrow, output = arguments[0].replace(" ", "").partition("->")
    terms = list(map(_from_text, inputs.split(",")))
    if len(terms) != len(arguments) - 1:
        raise ValueError(f"einsum: {arguments[0]!r} is for {len(terms)} operands, not {len(arguments) - 1}")
    return arguments[1:], terms, _from_text(output) if arrow else None


def name_of(label: int) -> str:
    return "the ellipsis" if label < 0 else repr(_LETTERS[label]) if label < len(_LETTERS) else str(label)


def _expanded(term: list[Any], ndim: int) -> Labels:
    spare = ndim - len(term) + term.count(...)
    if term.count(...) > 1 or spare < 0 or (spare and ... not in term):
        text = "".join("..." if label is ... else name_of(label).strip("'") for label in term)
        raise ValueError(f"einsum: the subscripts {text!r} do not fit {ndim} axes")
    return tuple(one for label in term for one in (range(-spare, 0) if label is ... else [label]))


def resolve(terms: list[list[Any]], result: list[Any] | None, ranks: Sequence[int]) -> tuple[list[Labels], Labels]:
    """A label for each axis. Without a term of its own, the result has those that occur once, in order."""
    inputs = [_expanded(term, ndim) for term, ndim in zip(terms, ranks, strict=True)]
    uses = Counter(label for labels in inputs for label in labels)
    if result is None:
        return inputs, tuple(sorted(label for label, count in uses.items() if count == 1 or label < 0))
    output = _expanded(result, len(result) - result.count(...) + sum(label < 0 for label in uses))
    for label in output:
        if label not in uses or output.count(label) > 1:
            raise ValueError(f"einsum: {name_of(label)} must be in an operand, and only once in the result")
    return inputs, output


@functools.lru_cache(256)
def cheapest_path(
    inputs: tuple[Labels, ...], output: Labels, extents: tuple[tuple[int, int], ...]
) -> list[tuple[int, ...]]:
    """Which operands each step takes from the list, to whose end its result goes. It is NumPy's search."""
    sizes = dict(extents)
    if len(inputs) < 3 or len(sizes) > len(_LETTERS):
        return [tuple(range(len(inputs)))]
    letters = dict(zip(sizes, _LETTERS, strict=False))
    *terms, result = ("".join(letters[label] for label in labels) for labels in (*inputs, output))
    models = [np.broadcast_to(False, [sizes[label] for label in labels]) for labels in inputs]
    search: Any = "optimal" if len(inputs) <= _MOST_SEARCHED else "greedy", sys.maxsize  # no limit on intermediates
    return np.einsum_path(f"{','.join(terms)}->{result}", *models, optimize=search)[0][1:]
