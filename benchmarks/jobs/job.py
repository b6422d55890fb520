"""What a job consists of. nd64's side of each is the example in docs/jobs.md."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

MANUAL = Path(__file__).parents[2] / "docs" / "jobs.md"
SMALLEST_LIMIT = 2 << 20


class Problem(NamedTuple):
    arguments: tuple[Any, ...]  # of every way to solve it
    nbytes: int  # of the data, or of the matrix that is made from it

    @property
    def limit(self) -> int:
        return max(self.nbytes // 8, SMALLEST_LIMIT)


class Rival(NamedTuple):
    solve: Callable[..., Any]
    imports: tuple[str, ...] = ()  # done before the clock starts
    streams: bool = False  # whether it is meant for data that does not fit
    counts: bool = True  # if not, it is shown only for comparison


def whole(answer: Any, *_: Any) -> list[Any]:
    return [answer]


class Job(NamedTuple):
    title: str
    aim: float  # the speed-up that is wanted
    write: Callable[[Path, bool], Problem]  # given a folder, and whether to make it small
    example: str  # the function in the manual
    rivals: dict[str, Rival]
    exact: Callable[..., Sequence[Any]]  # in float64, what `sample` should give
    sample: Callable[..., Sequence[Any]] = whole  # given an answer and the arguments
    imports: tuple[str, ...] = ()  # for every side

    def error(self, answer: Any, problem: Problem, exact: Sequence[Any]) -> float:
        """The largest difference, relative to the largest value, in the worst part of the answer."""
        parts = zip(self.sample(answer, *problem.arguments), exact, strict=True)
        return float(np.max([abs(np.asarray(part, float) - right).max() / abs(right).max() for part, right in parts]))


@cache
def examples() -> SimpleNamespace:
    names: dict[str, Any] = {}
    for block in re.findall(r"^```python\n(.*?)^```", MANUAL.read_text(), re.DOTALL | re.MULTILINE):
        exec(block, names)
    return SimpleNamespace(**names)
