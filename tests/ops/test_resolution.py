"""Resolving an operation on outlines gives the shape, dtype or error that running it on arrays does."""

import itertools

import numpy as np
import pytest
from support import DTYPES

import nd64 as nd
from nd64 import _core
from nd64._ops import resolution
from nd64._ops.resolution import Outline

SCALARS = [True, 2, -1, 300, 2**70, 0.5, 1e300, 1j]
FEW_DTYPES = ["bool", "int8", "int64", "uint64", "float16", "float32", "complex64"]
SHAPES = [(), (3,), (0,), (2, 3), (3, 2), (3, 3), (2, 1, 3), (4, 3, 2), (1, 3, 0)]
TOTALS = ["sum", "nansum", "prod", "mean", "nanmean", "var", "nanvar", "std", "nanstd"]
REDUCTIONS = [*TOTALS, "min", "nanmin", "max", "nanmax", "argmin", "argmax", "all", "any", "count_nonzero"]


def outline(shape, dtype="float32"):
    return Outline(shape, np.dtype(dtype))


def outcome(function, *operands, **options):
    try:
        result = function(*operands, **options)
    except (TypeError, ValueError, OverflowError) as error:
        return type(error), str(error)
    return result if isinstance(result, tuple) else (result.shape, result.dtype)


def assert_agree(resolve, run, *operands, **options):
    arrays = [nd.ones(x.shape, dtype=x.dtype) if isinstance(x, Outline) else x for x in operands]
    assert outcome(resolve, *operands, **options) == outcome(run, *arrays, **options), (arrays, options)


def assert_elementwise_agrees(name, operands):
    # `clip` first brings its bounds to the dtype of its array, and then does the table's operation.
    run = (lambda *given: _core.apply(name, None, *given)) if name == "clip" else getattr(nd, name)
    assert_agree(lambda *given: resolution.elementwise(name, *given), run, *operands)


@pytest.mark.parametrize(("name", "count"), _core.elementwise_ops().items())
def test_elementwise_dtypes(name, count):
    choices = [outline((2,), dtype) for dtype in (DTYPES if count == 1 else FEW_DTYPES)] + SCALARS
    for operands in itertools.product(choices[:: 2 if count == 3 else 1], repeat=count):
        assert_elementwise_agrees(name, operands)


@pytest.mark.parametrize(
    ("name", "dtypes"),
    [("add", ["float32"] * 2), ("less", ["int64", "uint64"]), ("floor", ["int8"]), ("where", ["bool", "int8", "int8"])],
)
def test_elementwise_shapes(name, dtypes):
    for shapes in itertools.product(SHAPES, repeat=len(dtypes)):
        assert_elementwise_agrees(name, list(map(outline, shapes, dtypes)))


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(name):
    def resolve(x, **options):
        return resolution.reduction(name, x, **options)

    for own, wanted in itertools.product(DTYPES, [None, *FEW_DTYPES] if name in TOTALS else [None]):
        assert_agree(resolve, getattr(nd, name), outline((2, 3), own), **({"dtype": wanted} if wanted else {}))
    for shape, axis, keepdims in itertools.product(SHAPES, [None, 0, -1, 2, (), (0, 1), (0, 0)], [False, True]):
        assert_agree(resolve, getattr(nd, name), outline(shape), axis=axis, keepdims=keepdims)


def resolve_gemm(a, b, c=None, alpha=1.0):
    return resolution.scaled_product("gemm", a, b, c, alpha, 1.0)


def resolve_tensordot(a, b, axes):
    return resolution.tensordot(a, b, *resolution.contracted_axes(a, b, axes))


@pytest.mark.parametrize(
    ("resolve", "run", "options"),
    [
        (resolution.matmul, nd.matmul, {}),
        (resolve_gemm, nd.linalg.gemm, {}),
        (resolve_gemm, nd.linalg.gemm, {"alpha": 1j}),
        *[(resolution.vecdot, nd.vecdot, {"axis": axis}) for axis in (-1, -2)],
        *[(resolve_tensordot, nd.tensordot, {"axes": axes}) for axes in (-1, 0, 1, 2, ([0], [-1]))],
    ],
)
def test_products(resolve, run, options):
    for first, second in itertools.product(SHAPES, repeat=2):
        assert_agree(resolve, run, outline(first), outline(second), **options)
    for first, second in itertools.product(FEW_DTYPES, repeat=2):
        assert_agree(resolve, run, outline((3, 3), first), outline((3, 3), second), **options)


def test_the_term_that_gemm_adds():
    for shape, dtype in itertools.product(SHAPES, ["int8", "float64"]):
        assert_agree(resolve_gemm, nd.linalg.gemm, outline((3, 2)), outline((2, 3)), outline(shape, dtype))


def test_results_far_larger_than_any_storage():
    column, row = outline((2**29, 1), "int8"), outline((2**30,), "float16")
    assert resolution.elementwise("multiply", column, row) == ((2**29, 2**30), nd.float16)
    assert resolution.reduction("mean", outline((2**30, 2**29, 3), "int8"), axis=-1) == ((2**30, 2**29), nd.float64)
    assert resolution.matmul(column, outline((1, 2**30))) == ((2**29, 2**30), nd.float32)
    with pytest.raises(ValueError, match=r"add: shape .* overflows int64"):
        resolution.elementwise("add", outline((2**40, 1)), outline((2**40,)))


def test_the_number_of_operands_is_checked():
    with pytest.raises(TypeError, match="add: takes 2 operands, not 1"):
        resolution.elementwise("add", outline((3,)))
