"""What a reader finds in a file."""

import difflib
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeAlias

from nd64.io._files.source import Source
from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.errors import quote
from nd64.io._tensors.limits import MAX_NAME_BYTES, MAX_TENSORS
from nd64.io._tensors.tensor import Container, numbered_names

from .stored import Stored, Unsupported

Entry: TypeAlias = Stored | Unsupported | None  # None is MXNet's uninitialised array
Keys: TypeAlias = Iterable[str | int] | str | int | None

_NAMES_SHOWN = 8


@dataclass
class Contents:
    """A file's tensors, unread. Those of a list have no names; a single array has one only in ONNX."""

    source: Source
    format: str
    container: Container
    entries: list[Entry]
    names: list[str] = field(default_factory=list)
    version: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    byteorder: ByteOrder | None = None  # given by formats that fix it for the whole file
    end: int | None = None  # given by formats that other bytes may follow
    gzipped: bool = False
    checksum: str | None = None  # in words: one that reading verifies, mapping skips and a change would break
    separable: bool = False  # a bag of separate arrays, unlike a model, which is none without some of its weights
    may_hold_more: bool = False  # than its tensors, such as a graph, which a copy of them would lose

    def __post_init__(self) -> None:
        seen: set[str] = set()
        for name in self.names:
            if name in seen:
                raise self.source.error(f"the name {quote(name)} is used for two tensors")
            if len(name.encode(errors="replace")) > MAX_NAME_BYTES:
                raise self.source.error(f"the name {quote(name)} is longer than the limit of {MAX_NAME_BYTES} bytes")
            seen.add(name)

    def unnamed_as(self, container: str | None) -> "Contents":
        """Honour the mark we leave on a list or array saved in a format that has only names."""
        count = len(self.names)
        numbered = numbered_names(count)
        # Another program may have added tensors, or reordered them, and kept the mark.
        if set(self.names) != set(numbered):
            return self
        entries = self.select(numbered).entries
        if container == "list":
            return replace(self, container="list", entries=entries, names=[])
        if container == "array" and count == 1:
            return replace(self, container="array", entries=entries, names=[])
        return self

    def select(self, keys: Keys) -> "Contents":
        """Keep the tensors with these names, or at these positions where there are no names."""
        if keys is None:
            return self
        wanted = [keys] if isinstance(keys, str | int) else list(keys)
        known: dict[str | int, int] = {name: position for position, name in enumerate(self.names)}
        if self.container != "dict":
            known |= {position: position for position in range(len(self.entries))}
        for key in wanted:
            if key not in known:
                raise KeyError(f"{self.source.name} has no tensor {quote(key)}; {self.describe_keys(key)}")
        if self.container == "array":
            return self
        positions = [known[key] for key in (dict.fromkeys(wanted) if self.names else wanted)]
        names = [self.names[position] for position in positions] if self.names else []
        return replace(self, entries=[self.entries[position] for position in positions], names=names)

    def describe_keys(self, near: object = None) -> str:
        """Say what can be selected, starting with the names most like `near`."""
        if not self.names:
            return f"it holds {len(self.entries)} without names, numbered from 0"
        close = difflib.get_close_matches(near, self.names) if isinstance(near, str) else []
        shown = list(dict.fromkeys(close + self.names))[:_NAMES_SHOWN]
        more = len(self.names) - len(shown)
        return "it holds " + ", ".join(map(quote, shown)) + (f" and {more} more" if more else "")

    def loadable(self, selector: str = "names=") -> list[Stored | None]:
        """The entries, or a FormatError if one cannot be loaded. `selector` is the way to leave it out."""
        hint = f"; {selector} can select the other tensors" if len(self.entries) > 1 else ""
        tensors: list[Stored | None] = []
        for entry in self.entries:
            if isinstance(entry, Unsupported):
                raise entry.source.error(entry.problem + hint)
            tensors.append(entry)
        return tensors

    def dispensable(self) -> dict[str, Unsupported]:
        """The entries that cannot be loaded, if the rest is of use without them."""
        if not self.separable or self.container != "dict":
            return {}
        pairs = zip(self.names, self.entries, strict=True)
        unsupported = {name: entry for name, entry in pairs if isinstance(entry, Unsupported)}
        return unsupported if len(unsupported) < len(self.entries) else {}

    def without(self, names: Collection[str]) -> "Contents":
        return self.select([name for name in self.names if name not in names]) if names else self

    def warn_of(self, left_out: Mapping[str, Unsupported], stacklevel: int) -> None:
        if left_out:
            listed = "; ".join(entry.problem for entry in islice(left_out.values(), _NAMES_SHOWN))
            message = f"{self.source.name}: {len(left_out)} of {len(self.names)} left out: {listed}"
            warnings.warn(message, stacklevel=stacklevel + 1)

    def copyable(self) -> "Contents":
        """A copy of the tensors may lack a model's other entries, with a warning, but not a part of a bag of arrays."""
        left_out = self.dispensable() if self.may_hold_more else {}
        self.warn_of(left_out, stacklevel=1)
        return self.without(left_out)

    def only(self, selector: str) -> Stored:
        """The one array here. `selector` is the caller's way to choose."""
        arrays = self.without(self.dispensable())
        if len(arrays.entries) != 1:
            raise ValueError(f"{self.source.name}: choose a tensor with {selector}; {arrays.describe_keys()}")
        (tensor,) = arrays.loadable()
        if tensor is None:
            raise ValueError(f"{self.source.name}: the tensor is uninitialised")
        return tensor

    @property
    def trailing_bytes(self) -> int:
        return 0 if self.end is None else self.source.size - self.end

    @property
    def nbytes(self) -> int:
        return sum(entry.header.nbytes for entry in self.entries if isinstance(entry, Stored))


def check_count(source: Source, count: int) -> None:
    if count > MAX_TENSORS:
        raise source.error(f"it claims {count} tensors or more; the limit is {MAX_TENSORS}")
