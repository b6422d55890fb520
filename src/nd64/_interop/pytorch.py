"""The values of PyTorch's tensors. Nothing here runs until the program has imported PyTorch itself."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from nd64 import _core


def _is_pending(tensor: Any) -> bool:
    """Whether the values have yet to be conjugated or negated, or are zeros without memory, as some gradients are."""
    return bool(tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor())


def is_stored_plainly(tensor: Any) -> bool:
    """Whether the values lie in our memory as they are."""
    return bool(tensor.is_cpu) and not _is_pending(tensor)


def _require_dense_values(operation: str, tensor: Any, error: type[Exception]) -> None:
    torch = sys.modules["torch"]
    if tensor.is_meta:
        raise error(f"{operation}: a tensor on the meta device has no values")
    if tensor.is_nested:
        raise error(f"{operation}: a nested tensor has no single shape; pass the parts that its .unbind() gives")
    if tensor.layout != torch.strided:
        raise error(f"{operation}: a tensor of layout {tensor.layout} is not dense; pass its .to_dense()")
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise error(f"{operation}: a {type(tensor).__name__} keeps its values its own way; pass a plain tensor")
    if tensor.is_quantized:
        raise error(f"{operation}: a tensor of {tensor.dtype} is quantized; pass its .dequantize()")


def values_of(tensor: Any) -> np.ndarray[Any, Any]:
    """A view if the tensor is stored plainly, and otherwise a copy."""
    _require_dense_values("asarray", tensor, TypeError)
    name = str(tensor.dtype).removeprefix("torch.")
    if name not in _core.OPTIONAL_DTYPES:
        return np.asarray(tensor.numpy(force=True))
    torch = sys.modules["torch"]
    bits = tensor.detach().resolve_neg().view(torch.int16 if name == "bfloat16" else torch.int8)
    return values_of(bits).view(_core.dtype(name))


def exportable(tensor: Any, copy: bool | None) -> Any:
    """The tensor in a form that DLPack describes in full. PyTorch's export would leave out what is pending."""
    _require_dense_values("from_dlpack", tensor, BufferError)
    if not _is_pending(tensor):
        return tensor.detach()
    if copy is False:
        raise BufferError("from_dlpack: the tensor's values are not stored as they are, so it needs a copy")
    return tensor.detach().clone()
