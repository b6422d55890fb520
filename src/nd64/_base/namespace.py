"""The functions that lower layers call by name, since importing them would point upward.

Only their types are here. `nd64._wiring` supplies them during `import nd64`, after which they are plain attributes
of this module, as quick to call as if they had been imported.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from nd64._core import Array, Operand

    _Same = TypeVar("_Same", bound=Operand)
    _Values_co = TypeVar("_Values_co", covariant=True)

    class _HasValues(Protocol[_Values_co]):
        def _values(self) -> _Values_co: ...

    class _ToSame(Protocol):
        def __call__(self, x: _Same, /, *args: Any, **options: Any) -> _Same: ...

    class _ToArray(Protocol):
        def __call__(self, x: _HasValues[_Values_co], /, *args: Any, **options: Any) -> _Values_co: ...

    class _ToArrays(Protocol):
        def __call__(self, x: _HasValues[_Values_co], /) -> tuple[_Values_co, ...]: ...


# Public functions.
all: _ToArray
any: _ToArray
argmax: _ToArray
argmin: _ToArray
argsort: _ToArray
astype: _ToSame
clip: _ToSame
conj: _ToSame
cumulative_prod: _ToArray
cumulative_sum: _ToArray
dot: _ToArray
imag: _ToSame
matmul: _ToSame
matrix_transpose: _ToSame
max: _ToArray
mean: _ToArray
min: _ToArray
moveaxis: _ToSame
nonzero: _ToArrays
permute_dims: _ToSame
prod: _ToArray
ravel: _ToArray
real: _ToSame
repeat: _ToArray
reshape: _ToArray
round: _ToSame
searchsorted: _ToArray
sort: _ToArray
squeeze: _ToSame
std: _ToArray
sum: _ToArray
take: _ToArray
transpose: _ToSame
var: _ToArray

# Those that `nd64` does not export.
diagonal: _ToArray
is_stored_plainly: Callable[[Any], bool]
lazy: Callable[[Any], Any]  # public, but loaded on first use
load: Callable[[str], ModuleType]  # a module of nd64 that would slow down `import nd64`
reduce_for_pickle: Callable[..., tuple[Any, ...]]
reinterpret: _ToArray
to_bytes: Callable[[Array], bytes]
to_dlpack: Callable[..., Any]
to_list: Callable[[Array], Any]


def supply(functions: Mapping[str, object]) -> None:
    """Take each function that is declared above. KeyError if one is missing."""
    globals().update({name: functions[name] for name in __annotations__})
