"""What MATLAB 7.3 means by a dataset. It stores the axes reversed, and marks what HDF5 has no type for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nd64.io._interface.decoded import Decoded
from nd64.io._interface.sparse import Compressed
from nd64.io._interface.stored import Raw, Stored, Unsupported, check_rank, checked_header
from nd64.io._tensors.elements import ELEMENTS
from nd64.io._tensors.errors import quote

CLASS, SPARSE = "MATLAB_class", "MATLAB_sparse"

_DTYPES = {"double": "float64", "single": "float32", "logical": "bool"}
_DTYPES |= {name: name for name, element in ELEMENTS.items() if element.kind in "iu"}


def _class_of(attributes: Mapping[str, Any]) -> str:
    name = attributes.get(CLASS, "")
    return name.decode(errors="replace") if isinstance(name, bytes) else str(name)


def as_matlab_has_it(stored: Stored, attributes: Mapping[str, Any]) -> Stored | Unsupported:
    source, label, header, kind = stored.source, stored.label, stored.header, _class_of(attributes)
    if kind not in _DTYPES:
        return Unsupported(source, label, kind, header.shape[::-1], f"is of MATLAB's class {quote(kind)}")
    if attributes.get("MATLAB_empty"):  # and the values are its shape
        check_rank(source, label, header.size)
        empty = checked_header(
            source, label, ELEMENTS[_DTYPES[kind]], np.ravel(stored.read()).astype(np.int64).tolist()
        )
        if empty.size:
            raise source.error(f"{label} is marked as empty, but has the shape {empty.shape}")
        return Raw(source, label, empty, 0)
    if kind == "logical":
        return Decoded(stored, "transposed", lambda values: values.T != 0)
    if isinstance(stored, Raw):
        transposed = replace(header, shape=header.shape[::-1], fortran=len(header.shape) > 1)
        return Raw(source, label, transposed, stored.offset, stored.byteorder)
    return Decoded(stored, "transposed", lambda values: values.T)


def sparse(label: str, attributes: Mapping[str, Any], parts: Mapping[str, Stored]) -> Stored:
    """A group of three datasets, or of one if the matrix is all zeros."""
    starts, element = parts["jc"], ELEMENTS[_DTYPES[_class_of(attributes)]]
    values = parts.get("data") or Raw(starts.source, label, replace(starts.header, element=element, shape=(0,)), 0)
    rows = parts.get("ir") or Raw(starts.source, label, replace(starts.header, shape=(0,)), 0)
    if element.kind == "b":
        values = Decoded(values, "logical", lambda numbers: numbers != 0)
    return Compressed(label, (int(attributes[SPARSE]), starts.header.size - 1), values, rows, starts, "csc")
