"""Finding the shape constants that were left byte-swapped in a model."""

from collections.abc import Iterator
from typing import TypeGuard

import numpy as np

from nd64.io._interface.contents import Contents
from nd64.io._interface.format import Finding
from nd64.io._interface.stored import Stored
from nd64.io._tensors.tensor import ArrayTensor

from .reshapes import ReshapeJudge, could_fit

_LONGEST_SHAPE = 8


def find_reversed_shapes(contents: Contents) -> Iterator[Finding]:
    names = contents.names or [str(position) for position in range(len(contents.entries))]
    tensors = {name: entry for name, entry in zip(names, contents.entries, strict=True) if _may_be_shape(entry)}
    constants = {name: np.concatenate([*tensor.blocks()]).tolist() for name, tensor in tensors.items()}
    candidates = {
        name: shapes
        for name, values in constants.items()
        if (shapes := list(_unreversed_shapes(values, tensors[name].header.element.itemsize)))
    }

    def finding(name: str, shape: list[int], verdict: str) -> Finding:
        tensor = tensors[name]
        mended = np.array(shape, tensor.header.element.carrier).reshape(tensor.header.shape)
        message = f"{tensor.label} holds {constants[name]}, which is {shape} byte-swapped ({verdict})"
        return Finding(tensor, message, ArrayTensor.of(mended))

    doubt = "a guess: no Reshape with a known input confirms it"
    if candidates and contents.container == "dict":
        wide = {name: values for name, values in constants.items() if tensors[name].header.element.name == "int64"}
        try:
            judge = ReshapeJudge(contents.source, wide)
        except ImportError:
            doubt = "a guess: install onnx to confirm it against the graph"
        else:
            for value, name in judge.reshapes():
                if name not in candidates or (extents := judge.input_shape(value)) is None:
                    continue
                if shape := judge.confirm(name, extents, candidates[name]):
                    spelled = " x ".join(str(extent or "?") for extent in extents)
                    yield finding(name, shape, f"confirmed: only that fits its Reshape's input, {spelled}")
                if shape or could_fit(constants[name], extents):
                    del candidates[name]
    for name, shapes in candidates.items():
        if _is_unlikely_shape(constants[name], shapes[0]):
            yield finding(name, shapes[0], doubt)


def _may_be_shape(entry: object) -> TypeGuard[Stored]:
    return (
        isinstance(entry, Stored)
        and entry.storage in ("raw", "typed")
        and entry.header.element.name in ("int32", "int64")
        and len(entry.header.shape) == 1
        and 0 < entry.header.size <= _LONGEST_SHAPE
    )


def _unreversed_shapes(values: list[int], itemsize: int) -> Iterator[list[int]]:
    """The shapes, of smaller extents, that reversal could have turned into `values`.

    An int64 may have been reversed whole, or as an int32 that was widened afterwards.
    """
    for width in sorted({4, itemsize}):
        if all(-(1 << 8 * width - 1) <= value < 1 << 8 * width - 1 for value in values):
            shape = [int.from_bytes(v.to_bytes(width, "little", signed=True), "big", signed=True) for v in values]
            pairs = [pair for pair in zip(shape, values, strict=True) if pair[1] not in (0, -1)]
            if pairs and all(0 < extent < min(abs(value), 1 << 31) for extent, value in pairs):
                yield shape


def _is_unlikely_shape(values: list[int], shape: list[int]) -> bool:
    """Whether `values` is too odd to be meant, with nothing to test it against but the reversed `shape`.

    Round numbers such as 3 * 2**24 are meant often enough, and so are the extremes of an integer type.
    """
    return max(shape) < 1 << 16 and any(
        (extent > 256 and extent % 256 != 0) or (abs(value) >= 1 << 32 and extent.bit_count() > 1)
        for extent, value in zip(shape, values, strict=True)
        if extent > 0
    )
