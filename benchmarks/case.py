"""One thing to measure. A case's `call` gets a library's module and its view of each input."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import nd64 as nd

Call = Callable[..., Any]


@dataclass
class Case:
    group: str
    name: str
    inputs: Callable[[], list[Any]]
    call: Call
    spellings: dict[str, Call] = field(default_factory=dict)  # where a library has its own, or a better one
    flops: float = 0  # in float32 operations, which are half the price of float64 ones
    memory_bound: bool = False
    reference: Call | None = None  # by default, NumPy on the inputs in float64
    tolerance: float = 1e-5
    against_float32: bool = False  # the peer is then nd64 itself, on the inputs in float32
    rival: tuple[str, Call] | None = None  # a specialised tool, which is then the only peer. It gets the inputs alone
    numpy_uses_blas: bool = True  # whose threads must be given time to fall asleep


def normal(*shape: int, dtype: str = "float32") -> Any:
    """Allocated by NumPy, so that no library has the advantage of its own memory."""
    x = np.empty(shape, dtype)
    parts = x.view(x.real.dtype)
    nd.random.default_rng(sum(shape)).standard_normal(dtype=parts.dtype, out=parts)
    return x
