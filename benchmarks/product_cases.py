"""Matrix products, on a spread of sizes. `n` is the number of elements in a large operand."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import ml_dtypes  # noqa: F401 (it gives NumPy the name "bfloat16")
import numpy as np
from case import Case, normal

PRICE = {"float32": 1, "float64": 2, "complex64": 4}  # of a multiplication, in float32 ones

Shape = tuple[int, ...]


def named(name: str, dtype: str) -> str:
    return name if dtype == "float32" else f"{name}, {dtype}"


def product_case(group: str, left: Shape, right: Shape, stored: str = "NN", dtype: str = "float32") -> Case:
    """A "T" in `stored` says that an operand is the transpose of an array."""

    def operand(shape: Shape, form: str, *seed: int) -> Any:
        if form == "N":
            return normal(*seed, *shape, dtype=dtype).reshape(shape)
        return operand((*shape[:-2], shape[-1], shape[-2]), "N", *seed).swapaxes(-1, -2)

    marks = [".T" if form == "T" else "" for form in stored]
    return Case(
        group,
        named(f"{left}{marks[0]} @ {right}{marks[1]}", dtype),
        lambda: [operand(left, stored[0]), operand(right, stored[1], 1)],
        lambda xp, a, b: a @ b,
        flops=2 * math.prod(left) * (right[-1] if len(right) > 1 else 1) * PRICE[dtype],
        memory_bound=True,
    )


def gram_case(group: str, shape: tuple[int, int], transpose: bool, dtype: str = "float32") -> Case:
    side, depth = shape[::-1] if transpose else shape
    return Case(
        group,
        named(f"Gram of {shape}", dtype),
        lambda: [normal(*shape, dtype=dtype)],
        (lambda xp, a: a.T @ a) if transpose else (lambda xp, a: a @ a.T),
        {"nd64": lambda xp, a: xp.linalg.syrk(a, transpose)},
        flops=side * (side + 1) * depth * PRICE[dtype],
        memory_bound=True,
    )


def gemm_cases(n: int) -> Iterator[Case]:
    for dtype, sides in {
        "float32": {
            128: "NN",
            190: "NT",
            256: "TN",
            511: "NN",
            777: "TT",
            1024: "NT",
            1500: "TN",
            2048: "NN",
            3301: "NT",
            4096: "NN",
        },
        "float64": {128: "NT", 333: "NN", 1024: "TN", 2001: "NN", 3072: "TT"},
        "complex64": {128: "NN", 301: "TN", 1024: "NT", 2222: "NN"},
    }.items():
        yield from (
            product_case("gemm", (side, side), (side, side), stored, dtype)
            for side, stored in sides.items()
            if 4 * side**2 <= n
        )


def gram_cases(n: int) -> Iterator[Case]:
    for columns in (8, 13, 16, 32, 50, 64, 128, 200, 512):
        yield gram_case("gram", (n // 2 // columns, columns), True)
    yield gram_case("gram", (n // 400, 100), True, "float64")
    side = math.isqrt(n) // 2
    for shape in [
        (301, 301),
        (side // 4, side // 4),
        (side - 95, side - 95),
        (side, 16),
        (side, 64),
        (side - 1001, 250),
    ]:
        yield gram_case("gram", shape, False)
    yield gram_case("gram", (side // 2, side // 2), True, "float64")


def model_cases(n: int) -> Iterator[Case]:
    side, words = math.isqrt(n), n // 1335  # GPT-2's vocabulary, or nearly
    yield product_case("models", (side, side // 2), (side // 2,))
    yield product_case("models", (side // 2,), (side // 2, side + 11))
    for rows in (1, 4, 16, 64, 512):
        yield from (product_case("models", (rows, 768), (768, words), stored) for stored in ("NN", "NT"))
    for heads, tokens in [(12, 1024), (96, 197)]:
        yield product_case("models", (heads, tokens, 64), (heads, 64, tokens), "NT")
        yield product_case("models", (heads, tokens, tokens), (heads, tokens, 64))
    for order in (3, 4, 8, 16, 32, 64):
        shape = (n // 8 // order**2, order, order)
        yield product_case("models", shape, shape)


def narrow_cases(n: int) -> Iterator[Case]:
    yield from (gram_case("narrow", (n // few, few), True) for few in (1, 2, 3))
    yield from (gram_case("narrow", (few, n // few), False) for few in (1, 2, 3, 8, 16, 24, 64))
    side = math.isqrt(n) - 3
    for few in (1, 4, 16, 32):
        yield product_case("narrow", (side, side), (side, few))
        yield product_case("narrow", (few, side), (side, side))
    yield from (product_case("narrow", (n // few, few), (few, few)) for few in (3, 16, 64))
    yield product_case("narrow", (side, 8), (8, side))


def stored_as(case: Case, dtype: str) -> Case:
    case = replace(case, name=named(case.name, dtype), against_float32=True)
    inputs = case.inputs
    if dtype != "int8":
        return replace(case, inputs=lambda: [x.astype(dtype) for x in inputs()], tolerance=2**-7)
    return replace(
        case,
        inputs=lambda: [np.clip(40 * x, -128, 127).astype(dtype) for x in inputs()],
        spellings={"nd64": lambda xp, a, b: xp.matmul(a, b, dtype=xp.int32)},
        flops=0,  # the integer units' limit is not measured, so only a vector's product has a known one
        memory_bound=case.group.endswith("vector"),
        tolerance=0,
    )


def narrow_dtype_cases(n: int) -> Iterator[Case]:
    side = math.isqrt(n)
    for dtype in ("float16", "bfloat16", "int8"):
        kind = "int8" if dtype == "int8" else "half"
        for order in (256, 1001, side // 4):
            yield stored_as(product_case(f"{kind} gemm", (order, order), (order, order)), dtype)
        yield stored_as(product_case(f"{kind} vector", (side, side - 3), (side - 3,)), dtype)
        yield stored_as(product_case(f"{kind} vector", (side - 3,), (side - 3, side)), dtype)


def all_cases(n: int) -> Iterator[Case]:
    for cases in (gemm_cases, gram_cases, model_cases, narrow_cases, narrow_dtype_cases):
        yield from cases(n)
