"""The zlib that reads. zlib-ng's checksums are several times as fast, but what it deflates would be other bytes."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import zlib
else:
    try:
        from zlib_ng import zlib_ng as zlib
    except ImportError:  # it has no wheels for IBM Z
        import zlib

__all__ = ["zlib"]
