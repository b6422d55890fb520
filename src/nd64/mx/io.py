"""MXNet's `mx.io.NDArrayIter`, which here never copies the data set."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

import nd64 as nd

from ._array import NDArray, unwrap
from ._scope import out_of_scope, refuse_other_names

__all__ = ["DataBatch", "DataDesc", "NDArrayIter"]

__getattr__ = refuse_other_names("mx.io")

_LAST_BATCH_HANDLES = ("pad", "discard", "roll_over")


class _NameAndShape(NamedTuple):
    name: str
    shape: tuple[int, ...]


class DataDesc(_NameAndShape):
    """The name and batch shape of an input, as a pair, with `dtype` and `layout` as attributes."""

    dtype: type
    layout: str

    def __new__(cls, name: str, shape: tuple[int, ...], dtype: type = np.float32, layout: str = "NCHW") -> Self:
        self = super().__new__(cls, name, shape)
        self.dtype, self.layout = dtype, layout
        return self

    def __repr__(self) -> str:
        return f"DataDesc[{self.name},{self.shape},{self.dtype},{self.layout}]"


@dataclass(eq=False)
class DataBatch:
    """An array for each input and each label. `pad` counts the rows that are filler, or were carried over."""

    data: list[NDArray]
    label: list[NDArray] = field(default_factory=list)
    pad: int = 0
    index: None = None


class _Input:
    """One named array of a data set. Only the rows of a batch are ever read and converted."""

    def __init__(self, name: str, source: Any, layout: str) -> None:
        if hasattr(source, "tocsr"):
            raise NotImplementedError(out_of_scope(f"the sparse input {name!r}"))
        self.name, self.layout, self.axis = name, layout, layout.index("N")
        self.dtype = source.dtype if isinstance(source, NDArray) else np.float32
        # Anything else, such as an HDF5 data set or a byte-swapped map, would be read whole by converting it.
        is_plain = isinstance(source, NDArray | nd.NDArray) or (
            isinstance(source, np.ndarray) and source.dtype.isnative
        )
        self.source = unwrap(source) if is_plain or not hasattr(source, "shape") else source
        if len(self.source.shape) <= self.axis:
            raise ValueError(f"NDArrayIter: {name!r} of shape {self.source.shape} lacks the N axis of {layout!r}")
        self.length: int = self.source.shape[self.axis]

    def describe(self, batch_size: int) -> DataDesc:
        shape = self.source.shape
        return DataDesc(self.name, (*shape[: self.axis], batch_size, *shape[self.axis + 1 :]), self.dtype, self.layout)

    def take(self, rows: np.ndarray[Any, Any]) -> NDArray:
        source = self.source
        if not isinstance(source, nd.NDArray):
            ascending, rows = np.unique(rows, return_inverse=True)  # HDF5 reads in no other order
            source = source[(*[slice(None)] * self.axis, ascending)]
        return NDArray(nd.take(source, rows, axis=self.axis).astype(self.dtype, copy=False))


def _inputs(given: Any, name: str, layout: str) -> list[_Input]:
    if not isinstance(given, Mapping):
        arrays = [] if given is None else given if isinstance(given, list) else [given]
        given = {name if len(arrays) == 1 else f"_{i}_{name}": x for i, x in enumerate(arrays)}
    return [_Input(key, given[key], layout) for key in sorted(given)]


class NDArrayIter:
    """Batches of a data set. Each is a new array: float32, unless its input is an MXNet array.

    Args:
        data: An array, a list or a dict of them. They are sorted by name; a list's are `_0_data` and so on.
        label: The same, or None.
        batch_size: The rows in every batch.
        shuffle: Take the rows in a new order after each `reset`, drawn from NumPy's global generator.
        last_batch_handle: What to do with rows that do not fill a batch. "pad" fills it from the start,
            "discard" drops them, and "roll_over" begins the next pass with them.
        data_name: The name of a single input.
        label_name: The name of a single label.
        layout: Its "N" marks the batch axis.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        batch_size: int = 1,
        shuffle: bool = False,
        last_batch_handle: str = "pad",
        data_name: str = "data",
        label_name: str = "softmax_label",
        layout: str = "NCHW",
    ) -> None:
        if operator.index(batch_size) < 1:
            raise ValueError(f"NDArrayIter: batch_size must be positive, not {batch_size}")
        if last_batch_handle not in _LAST_BATCH_HANDLES:
            raise ValueError(
                f"NDArrayIter: last_batch_handle is one of {_LAST_BATCH_HANDLES}, not {last_batch_handle!r}"
            )
        if "N" not in layout:
            raise ValueError(f"NDArrayIter: the layout {layout!r} has no batch axis, N")
        self._data, self._label = _inputs(data, data_name, layout), _inputs(label, label_name, layout)
        lengths = {x.name: x.length for x in self._data + self._label}
        if not self._data or len({x.length for x in self._data + self._label}) > 1:
            raise ValueError(f"NDArrayIter: needs data, and as many rows in every array, but has {lengths}")

        self.batch_size, self.shuffle, self.last_batch_handle = batch_size, shuffle, last_batch_handle
        self.layout, self.num_data = layout, self._data[0].length
        # A reset shuffles `_permutation` again and applies it to `_order`, so a seed gives MXNet's order.
        self._permutation = np.arange(self.num_data if shuffle else 0)
        self._order = self._permutation.copy()
        self.hard_reset()

    @property
    def provide_data(self) -> list[DataDesc]:
        """The name, shape and dtype of each array in a batch's `data`."""
        return [x.describe(self.batch_size) for x in self._data]

    @property
    def provide_label(self) -> list[DataDesc]:
        """The same for its `label`."""
        return [x.describe(self.batch_size) for x in self._label]

    def reset(self) -> None:
        """Start the next pass."""
        if self.shuffle:
            np.random.shuffle(self._permutation)
            self._order = self._order[self._permutation]
        self._position = 0

    def hard_reset(self) -> None:
        """Start the next pass, without the rows that were to be rolled over."""
        self._carried = np.arange(0)
        self.reset()

    def _rows(self, start: int, stop: int) -> np.ndarray[Any, Any]:
        """The rows at these positions of the pass, going round at its end."""
        positions = np.arange(start, stop) % self.num_data
        return self._order[positions] if self.shuffle else positions

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> DataBatch:
        """The next batch; StopIteration at the end of a pass."""
        start, carried = self._position, self._carried
        if start >= self.num_data:
            raise StopIteration
        self._position = stop = start + self.batch_size - len(carried)
        missing = max(0, stop - self.num_data)
        if missing and self.last_batch_handle != "pad":
            if self.last_batch_handle == "roll_over":
                self._carried = np.concatenate([carried, self._rows(start, self.num_data)])
            raise StopIteration
        rows, self._carried = np.concatenate([carried, self._rows(start, stop)]), carried[:0]
        data, label = ([x.take(rows) for x in inputs] for inputs in (self._data, self._label))
        return DataBatch(data, label, missing or len(carried))

    next = __next__
