"""The few names in a pickle that mean a tensor."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from nd64._ops.elementwise import conj
from nd64.io._files.source import Source
from nd64.io._interface.decoded import Decoded
from nd64.io._interface.sparse import Compressed, IndexLists, Sparse
from nd64.io._interface.stored import Raw, Stored, Unsupported, checked_header
from nd64.io._tensors.elements import ELEMENTS, Element
from nd64.io._tensors.errors import quote
from nd64.io._tensors.tensor import Header

from .pickled import Name, Record
from .storages import Storage, Strided, is_count, is_dense

OpenStorage: TypeAlias = Callable[[str, str, Header], Stored]  # given its key, a tensor's label, and what it holds

_REBUILD = "torch._utils._rebuild_"
_DENSE = {_REBUILD + "tensor", _REBUILD + "tensor_v2", _REBUILD + "tensor_v3"}
_WRAPPERS = {
    *(_REBUILD + name for name in ("parameter", "parameter_with_state", "device_tensor_from_cpu_tensor")),
    "torch.nn.parameter.Parameter",
}
_SUBCLASSED = {"torch._tensor._rebuild_from_type", "torch._tensor._rebuild_from_type_v2"}
_MOST_WRAPPERS = 8


def is_tensor(node: object) -> TypeGuard[Record]:
    if not isinstance(node, Record):
        return False
    return (
        node.maker.startswith(_REBUILD) or node.maker in _SUBCLASSED or bool(node.maker in _WRAPPERS and node.arguments)
    )


def _unwrapped(node: Any) -> Any:
    for _ in range(_MOST_WRAPPERS):
        match node:
            case Record(maker, (inner, *_)) if maker in _WRAPPERS:
                node = inner
            case Record(maker, (function, _, arguments, _)) if maker in _SUBCLASSED:
                node = Record.of_call(function, arguments)
            case _:
                break
    return node


class Rebuilder:
    def __init__(self, source: Source, open_storage: OpenStorage) -> None:
        self._source = source
        self._open_storage = open_storage
        self._bases: dict[tuple[str, str], Stored] = {}

    def tensor(self, node: Record, label: str) -> Stored | Unsupported:
        match made := _unwrapped(node):
            case Record(maker, arguments) if maker in _DENSE:
                return self._dense(label, arguments, typed=maker.endswith("v3"))
            case Record("torch._utils._rebuild_qtensor", (*view, scheme, _, _)):
                return self._quantized(label, view, scheme)
            case Record("torch._utils._rebuild_sparse_tensor", (Record(_, (str(layout),)), tuple(parts))):
                return self._sparse(label, layout.removeprefix("torch.sparse_"), parts)
        kind = made.maker.removeprefix(_REBUILD) if isinstance(made, Record) else "unknown"
        return Unsupported(self._source, label, "tensor", (), f"is a kind that nd64 does not read, {quote(kind)}")

    def _counts(self, label: str, value: object) -> tuple[int, ...]:
        match value:
            case tuple(counts) | Record("torch.Size", (tuple(counts),)) if all(map(is_count, counts)):
                return counts
        raise self._source.error(f"{label} is damaged: its shape or strides are not counts")

    def _dense(self, label: str, arguments: tuple[Any, ...], *, typed: bool) -> Stored | Unsupported:
        element = None
        if typed and len(arguments) > 6 and isinstance(arguments[6], Name):
            if (dtype := arguments[6].text.removeprefix("torch.")) not in ELEMENTS:
                shape = self._counts(label, arguments[2])
                return Unsupported(self._source, label, dtype, shape, f"has the dtype {quote(dtype)}, which nd64 lacks")
            element = ELEMENTS[dtype]
        stored = self._view(label, list(arguments[:4]), element)
        # `conj` and `neg` can leave the storage as it is, and set a flag.
        metadata = arguments[6 + typed] if len(arguments) > 6 + typed else None
        flags = [key for key, value in metadata.pairs if value is True] if isinstance(metadata, Record) else []
        kind = stored.header.element
        if flags and (kind.kind not in "fc" or kind.is_small_float or not all(f in ("conj", "neg") for f in flags)):
            return Unsupported(self._source, label, kind.name, stored.header.shape, "has flags that nd64 does not know")
        if "conj" in flags:
            stored = Decoded(stored, "conjugated", conj)
        return Decoded(stored, "negated", lambda values: -values) if "neg" in flags else stored

    def _view(self, label: str, view: list[Any], element: Element | None = None) -> Stored:
        storage = Storage.of(self._source, view[0]) if len(view) == 4 else None
        if storage is None or not is_count(view[1]):
            raise self._source.error(f"{label} is damaged: it lacks a storage or an offset")
        offset, shape, strides = storage.start + view[1], self._counts(label, view[2]), self._counts(label, view[3])
        element = element or storage.element
        header = checked_header(self._source, label, element, shape)
        if len(strides) != len(shape):
            raise self._source.error(f"{label} is damaged: it has {len(shape)} axes and {len(strides)} strides")
        if header.size == 0:
            return Raw(self._source, label, header, 0)
        whole = None
        if offset == 0 and header.nbytes == storage.nbytes:
            if is_dense(shape, strides):
                whole = header
            elif is_dense(shape[::-1], strides[::-1]):
                whole = Header(element, shape, True)
        if (base := self._bases.get((storage.key, element.name))) is None:
            held = whole or Header(element, (storage.nbytes // element.itemsize,))
            base = self._bases[storage.key, element.name] = self._open_storage(storage.key, label, held)
        return base if base.header == whole else Strided(base, label, header, offset, strides)

    def _part(self, label: str, node: object) -> Stored:
        match node:
            case Record(maker, arguments) if maker in _DENSE:
                if isinstance(part := self._dense(label, arguments, typed=maker.endswith("v3")), Stored):
                    return part
        raise self._source.error(f"{label} is damaged: one of its parts is not a plain tensor")

    def _quantized(self, label: str, view: list[Any], scheme: object) -> Stored | Unsupported:
        storage = Storage.of(self._source, view[0]) if view else None
        if storage is None or storage.kind not in ("QInt8", "QUInt8", "QInt32"):
            return Unsupported(self._source, label, "quantized", (), "is quantized to less than a byte")
        stored = self._view(label, view)
        shape = stored.header.shape
        scale: Any
        zero: Any
        match scheme:
            case (Name(), float(scale), int(zero)) if is_count(abs(zero)):
                pass
            case (Name(), scales, zeros, int(axis)) if 0 <= axis < len(shape):
                parts = [self._part(label, part) for part in (scales, zeros)]
                if any(part.header.shape != (shape[axis],) or part.header.element.kind == "c" for part in parts):
                    raise self._source.error(f"{label} is damaged: it lacks a scale for each channel")
                along = (slice(None), *[None] * (len(shape) - axis - 1))
                scale, zero = (part.lazy()[along].astype(np.float32) for part in parts)
            case _:
                raise self._source.error(f"{label} is damaged: its quantization is not described")
        return Decoded(stored, "quantized", lambda numbers: (numbers.astype(np.float32) - zero) * scale)

    def _sparse(self, label: str, layout: str, parts: tuple[Any, ...]) -> Stored | Unsupported:
        count = 2 if layout == "coo" else 3
        if len(parts) <= count:
            raise self._source.error(f"{label} is damaged: it lacks some of its parts")
        (*indices, values), shape = (
            (self._part(label, part) for part in parts[:count]),
            self._counts(label, parts[count]),
        )
        if (layout, len(values.header.shape)) not in (("coo", 1), ("csr", 1), ("csc", 1), ("bsr", 3)):
            reason = "is sparse in a layout that nd64 does not read; save it dense"
            return Unsupported(self._source, label, values.header.element.name, shape, reason)
        sparse: Sparse
        if layout == "coo":
            sparse = IndexLists(label, shape, values, *indices)
        else:
            sparse = Compressed(label, shape, values, indices[1], indices[0], layout)
        sparse.repeats_add = True
        return sparse
