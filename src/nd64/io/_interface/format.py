"""The interface between a format and everything else. A format's module ends by making one of these."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from nd64.io._files.source import Source
from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.tensor import Container, Header, Tensor

from .contents import Contents
from .stored import Stored

HEAD_BYTES = 512
MAGIC_BYTES = 9  # a magic of eight, and one more to tell it from a length that a header follows


class Sign(IntEnum):
    """What a format is recognised by. Where several recognise a file, the strongest sign wins."""

    HINT = 0  # so weak that it also yields to any file that we can name but do not read
    MAGIC = 1
    STRUCTURE = 2  # which tells a file from one that shares its magic, or has it by chance


class Extra(NamedTuple):
    """A package that some format needs, and the extra of nd64's that installs it."""

    name: str
    package: str

    def require(self, purpose: str) -> None:
        try:
            import_module(self.package)
        except ImportError as error:
            advice = f"pip install {self.package} ({error})"
            raise ImportError(f"{purpose} needs the extra nd64[{self.name}]: {advice}") from error


def on_first_use(package: str, function: str) -> Callable[..., Any]:
    """Stands for "module.function" of a package, whose imports are slow or may be missing."""
    module, name = function.split(".")
    return lambda *arguments, **options: getattr(import_module(f"{package}.{module}"), name)(*arguments, **options)


class Finding(NamedTuple):
    """A tensor that looks byte-swapped, and what it would be otherwise."""

    tensor: Stored
    message: str
    mended: Tensor


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Format:
    """A format that can be recognised, listed and read.

    Attributes:
        recognises: Whether a file that starts with these bytes, at most `HEAD_BYTES`, is of this format.
        found_further: Whether a file that nothing recognises by its start is of this format.
        folder_marks: For a format that is a folder, the names of which one is in it. Its source is then that
            folder, which has neighbours but no bytes.
        extra: What reading and writing need.
        delimited: Whether a file says where it ends, so that another may follow it in a stream. Such a format is
            recognised by `MAGIC_BYTES`, and its reader takes no more than it needs.
        read: Lists a file's tensors without reading them. Each gives its values whole, in blocks or by region.
        find_swaps: Finds reversed tensors by what the format knows of their meaning.
        patch: Copies a file to a path with these findings mended, where saving its tensors would lose something.
    """

    name: str
    recognises: Callable[[bytes], bool] = lambda head: False
    sign: Sign = Sign.MAGIC
    found_further: Callable[[Source], bool] = lambda source: False
    folder_marks: tuple[str, ...] = ()
    extra: Extra | None = None
    delimited: bool = False
    read: Callable[[Source], Contents]
    find_swaps: Callable[[Contents], Iterable[Finding]] = lambda contents: ()
    patch: Callable[[Contents, list[Finding], str], None] | None = None

    def require_extra(self, purpose: str) -> None:
        if self.extra:
            self.extra.require(purpose)

    def open(self, source: Source) -> Contents:
        self.require_extra(f"{source.name}: reading {self.name}")
        return self.read(source)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WritableFormat(Format):
    """A format that can be written too.

    Attributes:
        write: Takes a `Destination`, a `Bundle` that fits what is declared here, and any of `options` by keyword.
        options: Those of `save`'s that apply.
        versions: The values of the option "version".
        holds_several: Whether it can hold a list or a dict.
        holds_none: Whether it can hold an uninitialised array.
        name_errors: The handler with which names are encoded as UTF-8.
        can_be_gzipped: Whether the writer can do without a plain file.
        needs_path: Whether its extension picks it only for a plain path, and not for a stream or a gzip file.
        can_be_filled: Whether a new file's values can be mapped and changed, and it is still sound.
    """

    extensions: tuple[str, ...]
    dtypes: Collection[str]
    write: Callable[..., None]
    options: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()
    holds_several: bool = True
    holds_none: bool = False
    name_errors: str = "strict"
    can_be_gzipped: bool = True
    needs_path: bool = False
    can_be_filled: bool = True

    def holds(self, container: Container) -> bool:
        return self.holds_several or container == "array"


class _EncodePreamble(Protocol):
    def __call__(self, header: Header, byteorder: ByteOrder = "little", *, length: int | None = None) -> bytes:
        """The bytes before the values: just `length` of them, if they fit in so many."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PlainFormat(WritableFormat):
    """A preamble and then one array's raw values, in either byte order, so that the file can grow in place."""

    encode_preamble: _EncodePreamble
