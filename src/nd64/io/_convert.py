"""Copying tensors from one file to another, a block at a time."""

from ._interface.contents import Contents
from ._interface.stored import Stored
from ._naming import choose_format, warn_if_misnamed
from ._save import write_bundle
from ._tensors.cast import Cast
from ._tensors.elements import ELEMENTS, ByteOrder
from ._tensors.tensor import Bundle, Tensor
from .formats._table import Version

_FAMILIES = {"b": "bool", "i": "integer", "u": "integer", "f": "float", "c": "complex"}


def convert(
    contents: Contents,
    target: str,
    *,
    format: str | None = None,
    dtype: str | None = None,
    byteorder: ByteOrder = "little",
    version: Version | None = None,
    compress: bool = False,
) -> Bundle:
    """Write a file's tensors to `target`, and return what was written.

    `dtype` applies to a lone tensor whatever it is. Among several it applies to those of its own family,
    so that halving a model's weights leaves its indices and masks alone.
    """
    contents = contents.copyable()
    stored = contents.loadable("--name")
    tensors = stored if dtype is None else _cast_family(stored, dtype)
    bundle = Bundle(contents.container, contents.names, tensors)
    chosen = choose_format(format, target, bundle.container)
    if format is None:
        warn_if_misnamed("convert", target, chosen.name, gzips=True)
    metadata = contents.metadata if "metadata" in chosen.options else None
    write_bundle(
        target, bundle, chosen, byteorder=byteorder, version=version, compress=compress or None, metadata=metadata
    )
    return bundle


def _cast_family(stored: list[Stored | None], dtype: str) -> list[Tensor | None]:
    element = ELEMENTS[dtype]
    family = _FAMILIES[element.kind]
    affected = {
        tensor for tensor in stored if tensor and (len(stored) == 1 or _FAMILIES[tensor.header.element.kind] == family)
    }
    if stored and not affected:
        raise ValueError(f"convert: no tensor is {family}, so none would become {dtype}; select one with --name")
    return [
        Cast(tensor, element, tensor.label) if tensor in affected and tensor.header.element != element else tensor
        for tensor in stored
    ]
