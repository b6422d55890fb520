"""The parts of a plan. Each makes one array, stored or computed, from those of earlier stages."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._lazy.foreign import Walk, read_by_cells
from nd64._lazy.graph import Elementwise, Foreign
from nd64._lazy.layout import Layout
from nd64._ops.products import matmul, working_dtype
from nd64._ops.views import is_same_view, matrix_transpose, reshape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType, Scalar
    from nd64._lazy.view import Region, View


class Stage:
    array: NDArray  # once it is made

    def make(self) -> None:
        """Set `array`, and let go of the earlier stages, so that a long chain holds few arrays at a time."""


class Given(Stage):
    def __init__(self, array: NDArray) -> None:
        self.array = array


@dataclass(eq=False)
class Fetched(Stage):
    leaf: Foreign
    region: Region
    walk: Walk

    def make(self) -> None:
        self.array = read_by_cells(self.leaf, self.region, self.walk)


@dataclass(eq=False, slots=True)
class Value:
    """A value within an expression: a view of a stage's array, or an operation on other values."""

    read: tuple[Stage, View] | None = None
    operation: Elementwise | None = None
    inputs: list[Value | Scalar] = field(default_factory=list)


@dataclass(eq=False)
class Expression(Stage):
    """Elementwise operations that run in one pass."""

    shape: tuple[int, ...]
    nesting: int = 0  # of the computed arrays through which it is read
    reread: bool = False
    kept: bool = False
    values: list[Value] = field(default_factory=list)  # the result first, and each before its inputs

    def make(self, target: NDArray | None = None) -> None:
        """`target` is where the caller will copy the array to, element by element."""
        values, self.values = self.values[::-1], []
        reads = {value: value.read[1].apply(value.read[0].array) for value in values if value.read}
        if len(values) == 1:
            self.array = reads[values[0]]
        else:
            self.array = _compiled(values, reads, target)
        if self.kept and _core.is_computed(self.array):
            self.array = _core.copy(self.array)


def _compiled(values: list[Value], reads: dict[Value, NDArray], target: NDArray | None) -> NDArray:
    layout = Layout(list(reads.values()))
    program = _core.Program(layout.shape)
    steps: dict[Value, _core.Step] = {}
    for value in values:
        node = value.operation
        inputs: list[Any] = [steps[x] if isinstance(x, Value) else x for x in value.inputs]
        if node is None:
            steps[value] = program.read(layout.apply(reads[value]))
        elif node.name == "astype":
            steps[value] = program.cast(inputs[0], node.dtype)
        elif node.name == "imag":
            steps[value] = program.imaginary_part(inputs[0], node.dtype)
        else:
            steps[value] = program.apply(node.name, *inputs)
    changeable = [x for x in reads.values() if target is None or not is_same_view(x, target)]
    return layout.undo(program.finish(steps[values[-1]], layout.blocky, changeable))


@dataclass(eq=False)
class Multiplied(Stage):
    """A product of stacks of matrices. With one operand, it is that times its own transpose."""

    shape: tuple[int, ...]  # which lacks the axis that a vector was given
    dtype: DType
    kept: bool
    operands: list[Stage]

    def make(self, out: NDArray | None = None) -> None:
        a, *others = (operand.array for operand in self.operands)
        b, self.operands = others[0] if others else matrix_transpose(a), []
        if self.kept:
            matrices = None if out is None else reshape(out, (*a.shape[:-1], b.shape[-1]), copy=False)
            product = matmul(a, b, dtype=self.dtype, out=matrices)
        else:
            product = _core.computed_product(a, b, self.dtype, working_dtype("matmul", self.dtype, a, b))
        self.array = reshape(product, self.shape, copy=False)
