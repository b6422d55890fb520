"""A store's keys, read by us for zarr-python, so that none leads outside the store."""

import asyncio
import os
import stat
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NoReturn

from zarr.abc.store import ByteRequest, OffsetByteRequest, RangeByteRequest, Store
from zarr.core.buffer import Buffer, BufferPrototype

from nd64.io._files.source import Source
from nd64.io._tensors.errors import quote
from nd64.io._zip.reader import Archive, MemberStream


class Keys(Store):
    """Read-only. Paths are relative to the root, which is ""."""

    supports_writes = supports_deletes = supports_listing = False

    def __init__(self, source: Source) -> None:
        super().__init__(read_only=True)
        self.source = source

    @abstractmethod
    def content(self, key: str, part: slice = slice(None)) -> bytes | None:
        """None if there is no such key."""

    @abstractmethod
    def folders(self, path: str) -> Iterable[str]:
        """The names of those in a folder."""

    @abstractmethod
    def version(self, key: str) -> Hashable:
        """Tells what is at a path from anything else, and from what was there before."""

    async def get(self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None) -> Buffer | None:
        if isinstance(byte_range, RangeByteRequest):
            part = slice(byte_range.start, byte_range.end)
        elif isinstance(byte_range, OffsetByteRequest):
            part = slice(byte_range.offset, None)
        else:
            part = slice(-byte_range.suffix if byte_range else None, None)
        content = await asyncio.to_thread(self.content, key, part)
        return None if content is None else prototype.buffer.from_bytes(content)

    async def get_partial_values(
        self, prototype: BufferPrototype, key_ranges: Iterable[tuple[str, ByteRequest | None]]
    ) -> list[Buffer | None]:
        return [await self.get(key, prototype, byte_range) for key, byte_range in key_ranges]

    async def exists(self, key: str) -> bool:
        return self.content(key, slice(0)) is not None

    def __eq__(self, other: object) -> bool:
        return self is other

    def _refuse(self, *arguments: Any) -> NoReturn:
        raise NotImplementedError

    set = delete = list = list_prefix = list_dir = _refuse  # type: ignore[assignment]


class Folder(Keys):
    def _status(self, key: str) -> tuple[str, os.stat_result | None]:
        path = self.source.locate(key)
        try:
            return path, os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            if os.path.islink(path):  # as git-annex leaves what it has not fetched
                raise self.source.error(f"{quote(key)} is a link to nothing") from None
            return path, None

    def content(self, key: str, part: slice = slice(None)) -> bytes | None:
        path, status = self._status(key)
        if status is None:
            return None
        if not stat.S_ISREG(status.st_mode):
            raise self.source.error(f"{quote(key)} is not a regular file")
        start, stop, _ = part.indices(status.st_size)
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(max(stop - start, 0))

    def folders(self, path: str) -> Iterable[str]:
        with os.scandir(self.source.locate(path)) as entries:
            return sorted(entry.name for entry in entries if entry.is_dir())

    def version(self, key: str) -> Hashable:
        _, status = self._status(key)
        return status and (status.st_dev, status.st_ino, status.st_mtime_ns)


class Zipped(Keys):
    def __init__(self, archive: Archive, root: str) -> None:
        super().__init__(archive.source)
        prefix = root + "/" if root else ""
        # A zip cannot replace a member, so the last of a name counts.
        self._members = {m.name.removeprefix(prefix): m for m in archive.members if m.name.startswith(prefix)}
        self._folders: dict[str, set[str]] = defaultdict(set)
        for key in self._members:
            folder = key.rpartition("/")[0]
            while folder:
                folder, _, name = folder.rpartition("/")
                if name in self._folders[folder]:
                    break
                self._folders[folder].add(name)

    def content(self, key: str, part: slice = slice(None)) -> bytes | None:
        if (member := self._members.get(key)) is None:
            return None
        start, stop, _ = part.indices(member.size)
        if member.deflated or stop - start == member.size:
            return MemberStream(member).take(member.size, "its content")[part]
        return self.source.read(member.offset + start, max(stop - start, 0), quote(key))

    def folders(self, path: str) -> Iterable[str]:
        return sorted(self._folders.get(path, set()) - {""})

    def version(self, key: str) -> Hashable:
        return key
