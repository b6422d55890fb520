"""Views whose elements overlap."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nd64 import _core

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, Shape

__all__ = ["as_strided", "sliding_window_view"]


def sliding_window_view(
    x: ArrayLike, window_shape: Shape, axis: Axes = None, *, subok: bool = False, writeable: bool = False
) -> NDArray:
    """A view of every window along some axes, by default all. The axes of a window come last.

    Since elements share memory, it can be written to only one window at a time, and only if it is `writeable`.
    """
    values, widths = _core.asarray(x), _core.parse_shape("sliding_window_view", window_shape)
    axes = range(values.ndim) if axis is None else _core.parse_shape("sliding_window_view", axis)
    if len(widths) != len(axes):
        raise ValueError(f"sliding_window_view: a window of shape {widths} needs as many axes, not {len(axes)}")
    shape, strides = [*values.shape, *widths], list(values.strides)
    for width, given in zip(widths, axes, strict=True):
        one = _core.normalize_axis("sliding_window_view", given, values.ndim)
        if not 0 <= width <= shape[one]:
            raise ValueError(f"sliding_window_view: a window of shape {widths} does not fit shape {values.shape}")
        shape[one] -= width - 1
        strides.append(strides[one])
    return _core.strided(values, shape, strides, 0, None, writeable)


def as_strided(
    x: ArrayLike,
    shape: Shape | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> NDArray:
    """A view with any shape and strides, in bytes. ValueError if it reaches outside the bytes that `x` spans."""
    values = _core.asarray(x)
    extents = values.shape if shape is None else _core.parse_shape("as_strided", shape)
    steps = values.strides if strides is None else _core.parse_shape("as_strided", strides)
    if (
        len(steps) != len(extents)
        or sum(abs(step) * max(extent - 1, 0) for step, extent in zip(steps, extents, strict=True)) >= 2**62
    ):
        raise ValueError(f"as_strided: strides {steps} do not suit shape {extents}")
    return _core.strided(values, extents, steps, 0, None, writeable)
