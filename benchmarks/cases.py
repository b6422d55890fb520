"""What is measured."""

from collections.abc import Callable, Iterator
from typing import Any

import einsum_cases
import lazy_cases
import linalg_cases
import numpy as np
import product_cases
import sweep_cases
from case import Call, Case, normal
from product_cases import gram_case


def main_cases(n: int) -> Iterator[Case]:
    def case(name: str, inputs: Callable[[], list[Any]], call: Call, bound: bool = True, **spellings: Call) -> Case:
        reference = spellings.pop("reference", None)
        return Case("main", name, inputs, call, spellings, memory_bound=bound, reference=reference)

    def one(dtype: str = "float32") -> list[Any]:
        return [normal(n, dtype=dtype)]

    def two() -> list[Any]:
        return [normal(n), normal(1, n)[0]]

    def tall() -> list[Any]:
        return [normal(n // 16, 16)]

    def masked() -> list[Any]:
        return [normal(1, 1, n).ravel() > 0, *two()]

    side = int(n**0.5)
    yield case("a + b", two, lambda xp, a, b: a + b)
    yield case("a * b + 1", two, lambda xp, a, b: a * b + 1, False)
    yield case("matrix - row", lambda: [normal(side, side), normal(side)], lambda xp, a, row: a - row)
    yield case("exp", one, lambda xp, a: xp.exp(a), False)
    yield case("log", lambda: [abs(normal(n)) + 1e-9], lambda xp, a: xp.log(a), False)
    yield case("tanh", one, lambda xp, a: xp.tanh(a), False)
    yield case("exp, float64", lambda: one("float64"), lambda xp, a: xp.exp(a), False)
    yield case("sin, float64", lambda: one("float64"), lambda xp, a: xp.sin(a), False)
    yield case("where", masked, lambda xp, mask, a, b: xp.where(mask, a, b))
    yield case(
        "cast to float16",
        one,
        lambda xp, a: a.astype("float16"),
        torch=lambda xp, a: a.half(),
        reference=lambda xp, a: a.astype("float16"),
    )
    yield case("sort", lambda: [normal(n // 4)], lambda xp, a: xp.sort(a), False, torch=lambda xp, a: xp.sort(a).values)
    yield case("sum", one, lambda xp, a: a.sum())
    yield case("sum of (n, 16), axis 0", tall, lambda xp, a: a.sum(0))
    yield case("sum of (n, 16), axis 1", tall, lambda xp, a: a.sum(1))
    yield case("var", one, lambda xp, a: a.var(), torch=lambda xp, a: a.var(correction=0))
    yield case("max", one, lambda xp, a: a.max())
    yield case("argmax", one, lambda xp, a: a.argmax())
    yield case("running sum", one, lambda xp, a: a.cumsum(0), False)
    yield case(
        "transposed copy",
        lambda: [normal(side, side)],
        lambda xp, a: a.T.copy(),
        False,
        torch=lambda xp, a: a.T.contiguous(),
    )
    yield case(
        "gather",
        lambda: [normal(n), np.random.default_rng(0).integers(n, size=n // 8)],
        lambda xp, a, i: a.take(i),
        False,
    )
    yield case("boolean mask", lambda: masked()[:2], lambda xp, mask, a: a[mask], False)
    yield case("stable argsort", lambda: [normal(n // 16)], lambda xp, a: xp.argsort(a, stable=True), False)


def layout_cases(n: int) -> Iterator[Case]:
    side = int(n**0.5) - 3
    calls: dict[str, tuple[tuple[int, ...], Call]] = {
        "add with out=": ((n,), lambda xp, a, b: xp.add(a[: n // 2], a[n // 2 :], out=b[: n // 2])),
        "exp with out=": ((n,), lambda xp, a, b: xp.exp(a, out=b)),
        "every other element": ((n + 1,), lambda xp, a, b: a[::2] + b[::2]),
        "matrix + transpose": ((side, side), lambda xp, a, b: a + b.T),
        "matrix * column": ((side, side), lambda xp, a, b: a * b[:, :1]),
        "(n, 3) - row": ((n // 3, 3), lambda xp, a, b: a - b[0]),
        "mean of (n, 3), axis 0": ((n // 3, 3), lambda xp, a, b: a.mean(0)),
        "sum of matrix, axis 0": ((side, side), lambda xp, a, b: a.sum(0)),
        "sum of matrix, axis 1": ((side, side), lambda xp, a, b: a.sum(1)),
        "argmax of (n, 100), axis 1": ((n // 100, 100), lambda xp, a, b: a.argmax(1)),
        "mean per channel": ((n // 86528, 512, 13, 13), lambda xp, a, b: a.mean((0, 2, 3))),
    }
    for name, (shape, call) in calls.items():
        yield Case("layouts", name, lambda shape=shape: [normal(*shape), normal(1, *shape)[0]], call)


def size_cases(largest: int) -> Iterator[Case]:
    calls: dict[str, Call] = {
        "add": lambda xp, a, b: a + b,
        "exp": lambda xp, a, b: xp.exp(a),
        "sum": lambda xp, a, b: a.sum(),
    }
    for name, call in calls.items():
        for n in (8, 100, 1000, 4097, 20_000, 65_537, 250_000, 1_000_003, 5_000_000, largest - 1):
            yield Case("sizes", f"{name} {n}", lambda n=n: [normal(n), normal(1, n)[0]], call)


def huge_cases() -> Iterator[Case]:
    def ones() -> list[Any]:
        return [np.ones((1, 2**31), np.float32)]

    def in_blocks(xp: Any, a: Any) -> Any:
        return sum((part := a[start : start + 2**20].astype(float)).T @ part for start in range(0, len(a), 2**20))

    gram = gram_case("huge", (1, 2**31), False)
    yield Case(
        "huge",
        "Gram of (1, 2**31) ones",
        ones,
        gram.call,
        gram.spellings,
        memory_bound=True,
        reference=lambda xp, a: [[2**31]],
        tolerance=0,
    )
    tall = gram_case("huge", (2**27, 16), True)
    yield Case("huge", "Gram of (2**27, 16)", tall.inputs, tall.call, tall.spellings, tall.flops, True, in_blocks)
    yield Case(
        "huge",
        "sum of 2**31 ones",
        ones,
        lambda xp, a: a.sum(),
        memory_bound=True,
        reference=lambda xp, a: 2**31,
        tolerance=0,
    )


def all_cases(quick: bool) -> Iterator[Case]:
    n = 2**23 if quick else 2**26
    for cases in (main_cases(n), layout_cases(n), size_cases(n), product_cases.all_cases(n)):
        yield from cases
    yield from linalg_cases.all_cases(quick)
    yield from lazy_cases.all_cases(quick)
    yield from einsum_cases.all_cases()
    if not quick:
        yield from sweep_cases.all_cases(6_000_000)
        yield from huge_cases()
