"""Testing a Reshape's target against the shape of its input. This needs the onnx package."""

import math
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any, TypeAlias

from nd64.io._files.source import Source

_Extents: TypeAlias = list[int | None]  # None is a symbolic extent, such as the batch size


class ReshapeJudge:
    """A model's main graph, whose small int64 constants can be changed to see what would fit."""

    def __init__(self, source: Source, constants: Mapping[str, list[int]]) -> None:
        """Raises ImportError without the onnx package."""
        self._onnx = import_module("onnx")
        try:
            self._model = self._onnx.ModelProto.FromString(source.read(0, source.size, "the model"))
        except import_module("google.protobuf.message").DecodeError as error:
            raise source.error(f"damaged ONNX: {error}") from None
        graph = self._model.graph
        self._tensors = {tensor.name: tensor for tensor in graph.initializer}
        for node in graph.node:
            if node.op_type == "Constant" and node.output and node.attribute:
                self._tensors[node.output[0]] = node.attribute[0]
        self._constants = {name: values for name, values in constants.items() if name in self._tensors}
        # Old onnx releases misread raw data on big-endian hosts, so they get our reading of it.
        for name, values in self._constants.items():
            self._assign(name, values)

    def reshapes(self) -> list[tuple[str, str]]:
        """The input and the target of each Reshape with a constant target, in graph order."""
        return [
            (node.input[0], node.input[1])
            for node in self._model.graph.node
            if node.op_type == "Reshape" and len(node.input) == 2 and node.input[1] in self._constants
        ]

    def input_shape(self, value: str) -> _Extents | None:
        graph = (self._infer(strict=False) or self._model).graph
        for info in (*graph.input, *graph.value_info, *graph.output):
            if info.name == value and info.type.tensor_type.HasField("shape"):
                return [dim.dim_value or None for dim in info.type.tensor_type.shape.dim]
        return next((list(tensor.dims) for tensor in graph.initializer if tensor.name == value), None)

    def confirm(self, target: str, extents: _Extents, candidates: Iterable[list[int]]) -> list[int] | None:
        """The candidate that fits where the stored target cannot. Later questions assume that it is right."""
        stored = self._constants[target]
        # A symbolic extent can make room for almost any target; then the nodes that follow must object.
        doubtful = could_fit(stored, extents)
        if doubtful and self._infer(strict=True):
            return None
        for candidate in candidates:
            if fits(candidate, extents):
                self._assign(target, candidate)
                if not doubtful or self._infer(strict=True):
                    return candidate
        self._assign(target, stored)
        return None

    def _assign(self, name: str, values: list[int]) -> None:
        tensor = self._tensors[name]
        if isinstance(tensor, self._onnx.AttributeProto):
            if not tensor.HasField("t"):
                tensor.ints[:] = values
                return
            tensor = tensor.t
        for field in ("raw_data", "external_data", "data_location"):
            tensor.ClearField(field)
        tensor.int64_data[:] = values

    def _infer(self, *, strict: bool) -> Any:
        """The model with its shapes inferred, or None if they contradict each other."""
        inference = self._onnx.shape_inference
        try:
            return inference.infer_shapes(self._model, strict_mode=strict)
        except (inference.InferenceError, self._onnx.checker.ValidationError, ValueError, RuntimeError):
            return None


def _counts(target: list[int], extents: _Extents) -> tuple[int, int, bool]:
    """The elements that a target spells out, those known of the input, and whether it has more."""
    # A 0 in the target copies that axis, so it cancels on both sides.
    rest = [extent for axis, extent in enumerate(extents) if target[axis : axis + 1] != [0]]
    return math.prod(abs(value) or 1 for value in target), math.prod(filter(None, rest)), None in rest


def fits(target: list[int], extents: _Extents) -> bool:
    """Whether the known extents by themselves account for the target."""
    wanted, known, _ = _counts(target, extents)
    return known % wanted == 0 if -1 in target else known == wanted


def could_fit(target: list[int], extents: _Extents) -> bool:
    """Whether the target fits, perhaps only for some values of the symbolic extents."""
    wanted, known, symbolic = _counts(target, extents)
    return min(target) >= -1 and (fits(target, extents) or (symbolic and wanted % known == 0))
