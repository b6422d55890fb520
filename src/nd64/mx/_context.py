"""MXNet's devices, of which only the CPU is here."""

from dataclasses import dataclass
from typing import NoReturn, Self

from ._scope import out_of_scope


@dataclass(frozen=True, repr=False)
class Context:
    """A device. Every CPU context stands for the same memory, so arrays all report `cpu(0)`."""

    device_type: str = "cpu"
    device_id: int = 0

    def __post_init__(self) -> None:
        if self.device_type != "cpu":
            raise NotImplementedError(out_of_scope(f"the device {self}"))

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """There is no other device to go back to."""


def cpu(device_id: int = 0) -> Context:
    """The CPU."""
    return Context("cpu", device_id)


def gpu(device_id: int = 0) -> NoReturn:
    """Raises NotImplementedError."""
    raise NotImplementedError(out_of_scope(f"the device gpu({device_id})"))


def current_context() -> Context:
    """The device on which arrays are made, which is always `cpu(0)`."""
    return cpu()


def check_context(operation: str, ctx: object) -> None:
    if ctx is not None and not isinstance(ctx, Context):
        raise TypeError(f"{operation}: ctx must be mx.cpu(), not {ctx!r}")
