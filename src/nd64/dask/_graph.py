"""Building task graphs."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from dask.task_spec import Task, TaskRef

Key: TypeAlias = tuple[Any, ...]


class Graph:
    """Tasks whose keys share a token, and are named after their step."""

    def __init__(self, token: str) -> None:
        self.token = token
        self.tasks: dict[Key, Task] = {}

    def name(self, step: str) -> str:
        return f"{step}-{self.token}"

    def add(self, step: str, index: Key, function: Callable[..., Any], *arguments: Any) -> TaskRef:
        key = (self.name(step), *index)
        self.tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def add_tree(
        self, step: str, block: Key, merge: Callable[..., Any], terms: Sequence[TaskRef], width: int
    ) -> TaskRef:
        level = 0
        while len(terms) > 1:
            groups = [terms[start : start + width] for start in range(0, len(terms), width)]
            terms = [
                self.add(step, (*block, level, place), merge, *group) if len(group) > 1 else group[0]
                for place, group in enumerate(groups)
            ]
            level += 1
        return terms[0]
