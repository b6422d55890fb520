"""Factorizations, and PCA against scikit-learn. A case returns a part of its result that signs do not affect."""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from case import Call, Case, normal

import nd64 as nd

ORTHOGONAL: dict[str, Call] = {
    "qr": lambda xp, a, b: abs(xp.linalg.qr(a)[1][..., :16, :16]),
    "svd": lambda xp, a, b: xp.linalg.svd(a, full_matrices=False)[1],
    "svdvals": lambda xp, a, b: xp.linalg.svdvals(a),
    "lstsq": lambda xp, a, b: xp.linalg.lstsq(a, b)[3],
}
DEFINITE: dict[str, Call] = {
    "cholesky": lambda xp, a, b: xp.linalg.cholesky(a),
    "solve": lambda xp, a, b: xp.linalg.solve(a, b),
    "inv": lambda xp, a, b: xp.linalg.inv(a),
    "eigh": lambda xp, a, b: xp.linalg.eigh(a)[0],
}
# PyTorch's default driver gives no singular values, and is slower.
SPELLINGS = {"lstsq": {"torch": lambda xp, a, b: xp.linalg.lstsq(a, b, driver="gelsd")[3]}}
REFERENCES = {
    "svd": ORTHOGONAL["svdvals"],
    "lstsq": ORTHOGONAL["svdvals"],
    "eigh": lambda xp, a, b: xp.linalg.eigvalsh(a),
}


def definite(*shape: int, dtype: str) -> Any:
    n = shape[-1]
    return np.array(nd.linalg.syrk(normal(*shape, dtype=dtype), alpha=1 / n) + nd.eye(n, dtype=dtype))


def factorization(group: str, name: str, shape: tuple[int, ...], dtype: str, correlated: bool = False) -> Case:
    def inputs() -> list[Any]:
        a = definite(*shape, dtype=dtype) if name in DEFINITE else normal(*shape, dtype=dtype)
        if correlated:
            a += 10 * (a[:, :1] if shape[0] > shape[1] else a[:1])
        return [a, normal(*shape[:-1], 1, dtype=dtype)]

    call = (ORTHOGONAL | DEFINITE)[name]
    return Case(
        group,
        f"{name} {shape}, {dtype}" + ", correlated" * correlated,
        inputs,
        call,
        SPELLINGS.get(name, {}),
        reference=lambda xp, a, b: REFERENCES.get(name, call)(xp, a.astype(float), b.astype(float)),
        tolerance=1e-4,
    )


def pca_case(rows: int, columns: int, k: int, dtype: str, decay: float, offset: int = 1) -> Case:
    def inputs() -> list[Any]:
        return [(normal(rows, columns, dtype=dtype) + offset) * np.arange(1, columns + 1, dtype=dtype) ** -decay]

    def by_scikit_learn(x: Any) -> Any:
        from sklearn.decomposition import PCA

        return PCA(k).fit(x).explained_variance_

    return Case(
        "pca" if decay else "pca of noise",
        f"({rows}, {columns}), k = {k}, {dtype}" + f", spectrum i ** -{decay}" * bool(decay) + f", mean {offset}",
        inputs,
        lambda xp, x: xp.linalg.pca(x, k).variances,
        reference=lambda xp, x: np.linalg.eigvalsh(np.cov(x.T))[: -k - 1 : -1],
        rival=("scikit-learn", by_scikit_learn),
    )


def on_disk_case(name: str, order: int, dtype: str) -> Case:
    def inputs() -> list[Any]:
        a = definite(order, order, dtype=dtype)
        with tempfile.TemporaryFile(dir=nd.config().spill_dir) as file:
            stored = np.memmap(file, dtype, "w+", shape=a.shape)
        stored[...] = a
        return [stored, a, normal(order, 1, dtype=dtype)]

    def in_memory(stored: Any, a: Any, b: Any) -> Any:
        return DEFINITE[name](nd, a, b)[-1]

    def ours(xp: Any, stored: Any, a: Any, b: Any) -> Any:
        with nd.config(memory_limit=stored.nbytes // 4):
            return DEFINITE[name](nd, stored, b)[-1].copy()

    title = f"{name} of order {order}, {dtype}, 4 times the limit"
    return Case("on disk", title, inputs, ours, reference=lambda xp, *x: in_memory(*x), rival=("in memory", in_memory))


def all_cases(quick: bool) -> Iterator[Case]:
    shrink = 4 if quick else 1
    for dtype in "float32", "float64":
        for rows, columns in (1_000_000, 16), (200_000, 70), (100_000, 128), (30_000, 512):
            shape = (rows // shrink, columns)
            for name in ORTHOGONAL:
                yield factorization("tall", name, shape, dtype)
                yield factorization("wide", name, shape[::-1], dtype)
            for name in "qr", "svd":
                yield factorization("tall, correlated", name, shape, dtype, correlated=True)
        for name in "qr", "svd", *DEFINITE:
            for order in (2000, 4000) if dtype == "float32" else (2048, 3000):
                yield factorization("square", name, (order // shrink,) * 2, dtype)
            yield factorization("tiny", name, (200_000 // shrink, 3, 3), dtype)
        for rows, columns in (2_000_000, 16), (500_000, 64), (200_000, 256), (50_000, 768):
            yield from (pca_case(rows // shrink, columns, 10, dtype, 0.5, offset) for offset in (1, 30))
        for columns, k, decay in (2000, 10, 0.5), (4000, 32, 0.5), (3000, 20, 1), (2000, 10, 0):
            yield pca_case(20_000 // shrink, columns, k, dtype, decay)
        for name in "cholesky", "solve":
            yield on_disk_case(name, 8192 // min(shrink, 2), dtype)
