"""The helpers that are NumPy's own, since their results are small by nature, or their work is in reading text.

They take and return our arrays, and give a FallbackWarning if those are large.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from nd64._base.fallback import run_in_numpy

__all__ = [
    "array2string", "array_repr", "array_str", "bartlett", "base_repr", "binary_repr", "blackman", "c_", "common_type",
    "einsum_path", "errstate", "format_float_positional", "format_float_scientific", "frombuffer", "fromfile",
    "fromiter", "fromstring", "genfromtxt", "get_printoptions", "geterr", "hamming", "hanning", "index_exp", "isscalar",
    "issubdtype", "iterable", "kaiser", "loadtxt", "may_share_memory", "mgrid", "min_scalar_type", "ndenumerate",
    "ndindex", "ogrid", "poly", "polyadd", "polyder", "polydiv", "polyint", "polymul", "polysub", "printoptions",
    "promote_types", "r_", "roots", "s_", "savetxt", "set_printoptions", "seterr", "shares_memory",
]  # fmt: skip


def _borrow(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function, updated=())
    def borrowed(*args: Any, **kwargs: Any) -> Any:
        return run_in_numpy(function.__name__, function, args, kwargs)

    borrowed.__module__ = "nd64"
    borrowed.__doc__ = f"NumPy's `{function.__name__}`, on nd64's arrays."
    return borrowed


class _Builder:
    """One of NumPy's objects that make an array when they are indexed."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getitem__(self, key: Any) -> Any:
        return run_in_numpy(self._name, getattr(np, self._name).__getitem__, (key,), {})


# Windows and polynomials.
bartlett = _borrow(np.bartlett)
blackman = _borrow(np.blackman)
hamming = _borrow(np.hamming)
hanning = _borrow(np.hanning)
kaiser = _borrow(np.kaiser)
poly = _borrow(np.poly)
polyadd = _borrow(np.polyadd)
polyder = _borrow(np.polyder)
polydiv = _borrow(np.polydiv)
polyint = _borrow(np.polyint)
polymul = _borrow(np.polymul)
polysub = _borrow(np.polysub)
roots = _borrow(np.roots)

# Text.
array2string = _borrow(np.array2string)
array_repr = _borrow(np.array_repr)
array_str = _borrow(np.array_str)
base_repr = _borrow(np.base_repr)
binary_repr = _borrow(np.binary_repr)
format_float_positional = _borrow(np.format_float_positional)
format_float_scientific = _borrow(np.format_float_scientific)
genfromtxt = _borrow(np.genfromtxt)
loadtxt = _borrow(np.loadtxt)
savetxt = _borrow(np.savetxt)

# Values from elsewhere.
frombuffer = _borrow(np.frombuffer)
fromfile = _borrow(np.fromfile)
fromiter = _borrow(np.fromiter)
fromstring = _borrow(np.fromstring)

# Facts about arrays.
common_type = _borrow(np.common_type)
einsum_path = _borrow(np.einsum_path)
may_share_memory = _borrow(np.may_share_memory)
min_scalar_type = _borrow(np.min_scalar_type)
shares_memory = _borrow(np.shares_memory)

c_, r_, mgrid, ogrid = map(_Builder, ("c_", "r_", "mgrid", "ogrid"))

# These make no arrays. Our arrays print by NumPy's options, and our functions never warn, whatever the error state.
errstate, geterr, seterr = np.errstate, np.geterr, np.seterr
get_printoptions, printoptions, set_printoptions = np.get_printoptions, np.printoptions, np.set_printoptions
issubdtype, promote_types, isscalar, iterable = np.issubdtype, np.promote_types, np.isscalar, np.iterable
index_exp, s_, ndenumerate, ndindex = np.index_exp, np.s_, np.ndenumerate, np.ndindex
