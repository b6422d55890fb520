"""The functions that lower layers call by name, since importing them would point upward.

Only their types are here. `nd64._wiring` supplies them during `import nd64`, after which they are plain attributes
of this module, as quick to call as if they had been imported.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from nd64._core import Array

    _A = TypeVar("_A", bound=Array)

    class _ToArray(Protocol):
        def __call__(self, x: _A, /, *args: Any, **options: Any) -> _A: ...

    class _ToArrays(Protocol):
        def __call__(self, x: _A, /) -> tuple[_A, ...]: ...

    class _Spread(Protocol):
        def __call__(self, operation: str, x: _A, /, *args: Any) -> _A: ...


# Public functions.
all: _ToArray
any: _ToArray
argmax: _ToArray
argmin: _ToArray
argsort: _ToArray
astype: _ToArray
bitwise_xor: _ToArray
clip: _ToArray
conj: _ToArray
cumulative_prod: _ToArray
cumulative_sum: _ToArray
dot: _ToArray
imag: _ToArray
matmul: _ToArray
matrix_transpose: _ToArray
max: _ToArray
mean: _ToArray
min: _ToArray
moveaxis: _ToArray
nonzero: _ToArrays
permute_dims: _ToArray
prod: _ToArray
real: _ToArray
repeat: _ToArray
reshape: _ToArray
round: _ToArray
sort: _ToArray
squeeze: _ToArray
sum: _ToArray
take: _ToArray
transpose: _ToArray

# Those that `nd64` does not export.
diagonal: _ToArray
is_stored_plainly: Callable[[Any], bool]
numpy_protocols: Callable[[], ModuleType]
reduce_for_pickle: Callable[..., tuple[Any, ...]]
reinterpret: _ToArray
spread: _Spread
to_bytes: Callable[[Array], bytes]
to_dlpack: Callable[..., Any]
to_list: Callable[[Array], Any]


def supply(functions: Mapping[str, object]) -> None:
    """Take each function that is declared above. KeyError if one is missing."""
    globals().update({name: functions[name] for name in __annotations__})
