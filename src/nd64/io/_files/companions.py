"""Saving a main file together with the files that it names: an index and its shards, or a model and its data."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from nd64.io._tensors.errors import FormatError
from nd64.io._tensors.tensor import BLOCK_BYTES

from .atomic import TEMPORARY_NAMES, replacing, temporary_name
from .output import Destination, Output
from .permissions import Permissions
from .source import Source


@dataclass(frozen=True)
class Companion:
    """A file that the main one refers to by name, holding at least `nbytes`."""

    nbytes: int
    write: Callable[[Output], None]


@dataclass(frozen=True)
class FileSet:
    """A main file and its companions.

    Attributes:
        main: Where the main file goes, which must be a plain file.
        locations: Reads the names of the files that a main file refers to.
        own_names: Matches the names that we give to companions. A file of another name may be another
            model's as well, and is never removed.
    """

    main: Destination
    locations: Callable[[Source], Iterable[str]]
    own_names: str | None = None

    def replace(self, companions: Mapping[str, Companion], write_main: Callable[[Mapping[str, str]], None]) -> None:
        """Write the files so that the main one, old or new, always has the companions it refers to.

        No rename covers two files. So new companions whose names are taken get interim ones, and the main file
        is switched to those. Only then are the old companions replaced, and the main file is switched once more.
        `write_main` is told the name under which each companion can be found.
        """
        old = self._old_companions()
        permissions = self._strictest_permissions([*sorted(old), *companions])
        places = {name: temporary_name() if os.path.lexists(self._path(name)) else name for name in companions}
        interim = {name: place for name, place in places.items() if place != name}
        involved = old | set(places.values())
        try:
            for name, companion in companions.items():
                destination = replace(self.main, target=self._path(places[name]), permissions=permissions)
                with destination.open(companion.nbytes) as output:
                    companion.write(output)
            write_main(places)
            if interim:
                for name, place in interim.items():
                    self._duplicate(place, name, permissions)
                write_main({name: name for name in companions})
            self._remove(involved - companions.keys())
        except BaseException:
            # An interrupt can fall between a rename and any note of it, so only the main file can say what it needs.
            with suppress(OSError, FormatError):
                self._remove(involved - self._in_use())
            raise

    def _path(self, name: str) -> str:
        return os.path.join(os.path.dirname(self.main.path), name)

    def _in_use(self) -> set[str]:
        if not os.path.lexists(self.main.path):
            return set()
        with open(self.main.path, "rb") as file:
            return set(self.locations(Source(self.main.path, file.fileno(), self.main.path)))

    def _old_companions(self) -> set[str]:
        if self.own_names:
            with suppress(OSError, FormatError):
                return {name for name in self._in_use() if re.fullmatch(f"{self.own_names}|{TEMPORARY_NAMES}", name)}
        return set()

    def _strictest_permissions(self, names: Iterable[str]) -> Permissions | None:
        """Those of the main file, unless its old companions were kept more private."""
        found = [Permissions.of(path) for path in (self.main.path, *map(self._path, names)) if os.path.isfile(path)]
        return min(found, key=lambda permissions: permissions.openness, default=None)

    def _duplicate(self, place: str, name: str, permissions: Permissions | None) -> None:
        """Put a file's content in the place of another's: by a hard link, or failing that by a copy."""
        original, duplicate = self._path(place), os.path.realpath(self._path(name))
        with suppress(OSError):
            os.unlink(duplicate)
            os.link(original, duplicate)
            return
        with open(original, "rb") as file, replacing(duplicate, sync=self.main.sync, permissions=permissions) as copy:
            shutil.copyfileobj(file, copy, BLOCK_BYTES)

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(OSError):
                os.unlink(self._path(name))
