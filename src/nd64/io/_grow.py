"""Released pickles of `append` and `create` name this module."""

from ._append import append
from ._create import create

__all__ = ["append", "create"]
