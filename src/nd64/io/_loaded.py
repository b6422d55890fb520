"""The dict that `load` returns."""

from collections.abc import Mapping
from typing import Any, NoReturn, Self

from ._tensors.errors import FormatError


class Loaded(dict[str, Any]):
    """A dict of arrays that also serves code written for what `numpy.load` returns. It holds no file open."""

    _refusals: Mapping[str, str] = {}

    def lacking(self, file: str, problems: Mapping[str, str]) -> Self:
        """Note why some of the file's tensors are not here, for whoever asks for one."""
        self._refusals = {name: f"{file}: {problem}" for name, problem in problems.items()}
        return self

    def __missing__(self, name: str) -> NoReturn:
        raise FormatError(self._refusals[name]) if name in self._refusals else KeyError(name)

    @property
    def files(self) -> list[str]:
        return list(self)

    def close(self) -> None:
        """Does nothing; the arrays stay valid."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles and copies are plain dicts, so that no pickle names this class."""
        return dict, (), None, None, iter(self.items())
