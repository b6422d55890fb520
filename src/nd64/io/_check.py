"""Reading a whole file to verify it, and looking for tensors with reversed bytes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from nd64._progress import track

from ._interface.contents import Contents
from ._interface.stored import Raw, Stored
from ._swaps import LONGEST_SHAPE, SAMPLE_SIZE, Reversed, examine, is_unlikely_shape, unreversed_shapes
from ._tensors.tensor import ArrayTensor, Tensor
from .formats._onnx.reshapes import ReshapeJudge, could_fit


@dataclass(frozen=True)
class Finding:
    """A tensor that looks byte-swapped, and what it would be otherwise."""

    tensor: Stored
    message: str
    mended: Tensor


def check(contents: Contents) -> list[Finding]:
    """Raise FormatError if any tensor is unreadable, and return those that look byte-swapped."""
    tensors = [entry for entry in contents.entries if isinstance(entry, Stored)]
    with track(f"check {contents.source.name}", contents.nbytes) as advance:
        for tensor in tensors:
            tensor.verify(advance)
    # Only bytes that were copied from memory can have been left in the wrong order.
    dumps = [tensor for tensor in tensors if isinstance(tensor, Raw) or tensor.storage == "deflated"]
    findings = list(_find_reversed_shapes(contents)) if contents.format == "onnx" else []
    return findings + _find_reversed_values(dumps)


def _find_reversed_values(tensors: list[Stored]) -> list[Finding]:
    suspects = [
        (tensor, evidence)
        for tensor in tensors
        if tensor.header.size and (evidence := examine(tensor.header.element, next(tensor.blocks())[:SAMPLE_SIZE]))
    ]
    convicted = {tensor.header.element for tensor, evidence in suspects if evidence.sufficient}
    return [
        Finding(tensor, f"{tensor.label} looks byte-swapped (a guess): {evidence.reason}", Reversed(tensor))
        for tensor, evidence in suspects
        if tensor.header.element in convicted
    ]


def _find_reversed_shapes(contents: Contents) -> Iterator[Finding]:
    names = contents.names or [str(position) for position in range(len(contents.entries))]
    tensors = {name: entry for name, entry in zip(names, contents.entries, strict=True) if _may_be_shape(entry)}
    constants = {name: np.concatenate([*tensor.blocks()]).tolist() for name, tensor in tensors.items()}
    candidates = {
        name: shapes
        for name, values in constants.items()
        if (shapes := list(unreversed_shapes(values, tensors[name].header.element.itemsize)))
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
        if is_unlikely_shape(constants[name], shapes[0]):
            yield finding(name, shapes[0], doubt)


def _may_be_shape(entry: object) -> TypeGuard[Stored]:
    return (
        isinstance(entry, Stored)
        and entry.storage in ("raw", "typed")
        and entry.header.element.name in ("int32", "int64")
        and len(entry.header.shape) == 1
        and 0 < entry.header.size <= LONGEST_SHAPE
    )
