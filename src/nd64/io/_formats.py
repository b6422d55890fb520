"""The formats we write: their extensions, what they can hold, and their options."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from . import _mxnet, _npy, _npz, _onnx_schema, _onnx_writer, _safetensors, _shards
from ._errors import quote
from ._limits import MAX_NAME_BYTES, MAX_TENSORS
from ._tensor import Bundle, Container


@dataclass(frozen=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    dtypes: Collection[str]
    options: tuple[str, ...]
    write: Callable[..., None]

    def check(self, bundle: Bundle) -> None:
        """Refuse, before anything is written, what this format would lose or we could not read back."""
        if len(bundle.tensors) > MAX_TENSORS:
            raise ValueError(f"save: {len(bundle.tensors)} tensors are above the limit of {MAX_TENSORS}")
        for name in bundle.names:
            self._check_name(name)
        for position, tensor in enumerate(bundle.tensors):
            if tensor is None:
                if self.name != "mxnet":
                    raise ValueError(f"save: {bundle.label(position)} is None, which only MXNet files can hold")
            elif (dtype := tensor.header.element.name) not in self.dtypes:
                able = " or ".join(other.name for other in FORMATS.values() if dtype in other.dtypes)
                raise ValueError(
                    f"save: {bundle.label(position)} is {dtype}, which {self.name} cannot hold; use {able}"
                )

    def _check_name(self, name: str) -> None:
        try:
            encoded = name.encode("utf-8", "surrogateescape" if self.name == "mxnet" else "strict")
        except UnicodeEncodeError:
            raise ValueError(f"save: the name {quote(name)} is not valid Unicode") from None
        if len(encoded) > MAX_NAME_BYTES:
            raise ValueError(f"save: the name {quote(name)} is longer than the limit of {MAX_NAME_BYTES} bytes")


FORMATS = {
    entry.name: entry
    for entry in (
        Format("npy", (".npy",), _npy.DTYPES, ("byteorder",), _npy.write),
        Format("npz", (".npz",), _npy.DTYPES, ("byteorder", "compress"), _npz.write),
        Format("safetensors", (".safetensors",), _safetensors.DTYPES, ("metadata",), _safetensors.write),
        Format("onnx", (".onnx", ".pb"), _onnx_schema.DTYPES, ("external_data",), _onnx_writer.write),
        Format("mxnet", (".params", ".nd"), _mxnet.DTYPES, ("version",), _mxnet.write),
    )
}
_SHARDED = Format("safetensors", (_shards.SUFFIX,), _safetensors.DTYPES, ("metadata", "shard_size"), _shards.write)


def choose_format(requested: str | None, file_name: str, container: Container) -> Format:
    """The format asked for, else the one the extension names, else npy or npz."""
    if requested is not None and requested not in FORMATS:
        raise ValueError(f"save: format must be one of {', '.join(FORMATS)}, not {requested!r}")
    for candidate in (_SHARDED, *FORMATS.values()):
        if file_name.lower().endswith(candidate.extensions) and requested in (None, candidate.name):
            return candidate
    return FORMATS[requested or ("npy" if container == "array" else "npz")]
