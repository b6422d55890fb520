"""Lazy arrays against what is used for each job: numexpr, faiss's flat index, or a loop over blocks in NumPy."""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from case import Case, normal

import nd64 as nd

# Each is valid for both. A constant has a name, since numexpr would compute in float64 for a literal one.
EXPRESSIONS = [
    "a * b + c * a - b",
    "(a - half) / two",
    "two * a + half * b",
    "a * (half + a * (two + a * (half + a * two)))",
    "where(a > b, a * c, b - c)",
    "sqrt(a * a + b * b + c * c)",
    "exp(-(a * a) * half) * b",
    "log(a * a + two) + tanh(b)",
    "sin(a) * cos(b) + c",
    "(a > half) & (b < c)",
]
SUMMED = ["a * b + c * a - b", "(a - b) ** 2", "exp(-(a * a))", "where(a > b, a, b * c)"]
CONSTANTS = {"half": np.float32(0.5), "two": np.float32(2)}


def expression_case(text: str, n: int, summed: bool) -> Case:
    code = compile(text, "<case>", "eval")
    names = [name for name in "abc" if name in code.co_names]

    def spelt(xp: Any, *arrays: Any) -> Any:
        functions = {name: getattr(xp, name) for name in code.co_names if hasattr(xp, name)}
        result = eval(code, functions | CONSTANTS | dict(zip(names, arrays, strict=True)))
        return result.sum() if summed else result

    def by_numexpr(*arrays: Any) -> Any:
        import numexpr

        return numexpr.evaluate(f"sum({text})" if summed else text, CONSTANTS | dict(zip(names, arrays, strict=True)))

    return Case(
        "lazy",
        f"sum({text})" if summed else text,
        lambda: [normal(n + seed)[:n] + np.float32(summed) for seed in range(len(names))],
        spelt,
        {"nd64": lambda xp, *arrays: nd.asarray(spelt(nd, *map(nd.lazy, arrays)))},
        memory_bound=True,
        rival=("numexpr", by_numexpr),
    )


def neighbour_case(queries: int, rows: int, columns: int, k: int, metric: str) -> Case:
    indexes: list[Any] = []

    def inputs() -> list[Any]:
        import faiss

        q, base = normal(queries, columns), normal(rows, columns)
        indexes[:] = [(faiss.IndexFlatL2 if metric == "euclidean" else faiss.IndexFlatIP)(columns)]
        indexes[0].add(base)  # the copy that this makes is not timed
        return [q, base]

    def ours(xp: Any, q: Any, base: Any) -> Any:
        return (nd.top_k(nd.lazy(q) @ base.T, k) if metric == "top_k" else nd.knn(q, base, k))[0]

    def by_faiss(q: Any, base: Any) -> Any:
        values, _ = indexes[0].search(q, k)
        return np.sqrt(values) if metric == "euclidean" else values

    def exact(xp: Any, q: Any, base: Any) -> Any:
        wide = base.astype(float)
        squares = (wide * wide).sum(1)

        def best(part: Any) -> Any:
            products = part @ wide.T
            costs = (part * part).sum(1)[:, None] + squares - 2 * products if metric == "euclidean" else -products
            least = np.sort(np.partition(costs, k)[:, :k])
            return np.sqrt(least) if metric == "euclidean" else -least

        return np.concatenate([best(part) for part in np.array_split(q.astype(float), 20)])

    name = f"{metric}, {queries} x {rows} x {columns}, k = {k}"
    flops = 2 * queries * rows * columns
    return Case("neighbours", name, inputs, ours, flops=flops, reference=exact, rival=("faiss", by_faiss))


def correlation_case(rows: int) -> Case:
    def inputs() -> list[Any]:
        with tempfile.TemporaryFile(dir=nd.config().spill_dir) as file:
            x = np.memmap(file, np.float32, "w+", shape=(rows, 128))
        nd.random.default_rng(0).random(dtype=nd.float32, out=x)
        return [x]

    def ours(xp: Any, stored: Any) -> Any:
        with nd.config(memory_limit=stored.nbytes // 8, spill_dir=False):
            x = nd.lazy(stored)
            return nd.linalg.syrk((x - x.mean(axis=0)) / x.std(axis=0), transpose=True, alpha=1 / rows)

    def in_blocks(x: Any, dtype: Any = np.float32) -> Any:
        parts = np.array_split(x, rows // 8192)
        mean = (sum(part.sum(0, dtype).astype(float) for part in parts) / rows).astype(dtype)
        gram = sum((centred.T @ centred).astype(float) for centred in (part - mean for part in parts))
        return gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))

    name = f"correlations of ({rows}, 128), 8 times the limit"
    return Case("bounded", name, inputs, ours, reference=lambda xp, x: in_blocks(x, float), rival=("loop", in_blocks))


def kernel_case(order: int) -> Case:
    def ours(xp: Any, a: Any, v: Any) -> Any:
        with nd.config(memory_limit="256MiB", spill_dir=False):
            h = nd.vecdot(a, a) / 2
            return (nd.exp(nd.lazy(a) @ a.T - h[:, None] - h) @ v).compute()

    def in_blocks(a: Any, v: Any) -> Any:
        h = (a * a).sum(1) / 2
        parts = np.array_split(np.arange(order), order // 64)
        return np.concatenate([np.exp(a[part] @ a.T - h[part, None] - h) @ v for part in parts])

    def inputs() -> list[Any]:
        return [normal(order, 16) / 4, abs(normal(order))]

    name = f"Gaussian kernel of order {order} times a vector"
    return Case("bounded", name, inputs, ours, reference=lambda xp, a, v: in_blocks(a, v), rival=("loop", in_blocks))


def all_cases(quick: bool) -> Iterator[Case]:
    n, shrink = (5_000_000, 8) if quick else (40_000_000, 1)
    yield from (expression_case(text, n, False) for text in EXPRESSIONS)
    yield from (expression_case(text, n, True) for text in SUMMED)
    for queries, rows, columns, k in [
        (2000, 200_000, 64, 10),
        (4000, 100_000, 64, 100),
        (3000, 150_000, 96, 20),
        (2000, 100_000, 256, 50),
        (2000, 50_000, 768, 10),
        (3000, 30_000, 768, 100),
    ]:
        for metric in ("top_k", "euclidean"):
            yield neighbour_case(queries, rows // shrink, columns, k, metric)
    yield correlation_case(2**21 // shrink)
    yield kernel_case(70_000 // shrink)
