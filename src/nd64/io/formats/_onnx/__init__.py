"""ONNX: the tensors of a model, or a bare one."""

from collections.abc import Iterator

from nd64.io._interface.contents import Contents
from nd64.io._interface.format import Finding, Sign, WritableFormat

from . import reader, schema, writer


# Only `nd64 check` needs these two, so loading and saving do not import them.
def _find_swaps(contents: Contents) -> Iterator[Finding]:
    from .reversed_shapes import find_reversed_shapes

    return find_reversed_shapes(contents)


def _patch(contents: Contents, findings: list[Finding], target: str) -> None:
    from .patching import patch_model

    patch_model(contents, findings, target)


FORMAT = WritableFormat(
    name="onnx",
    recognises=reader.recognises,
    sign=Sign.HINT,
    read=reader.read,
    find_swaps=_find_swaps,
    patch=_patch,
    extensions=(".onnx", ".pb"),
    dtypes=schema.DTYPES,
    write=writer.write,
    options=("external_data",),
)
