"""Progress bars for long work. There is at most one at a time, and only for the main thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from nd64 import _core

DELAY_SECONDS = 2.0  # shorter work ends before a bar would help


def _new_bar(**options: Any) -> Any:
    from tqdm import tqdm

    return tqdm(leave=False, **options)


class _Reporter:
    """Shows the core's progress through an operation, unless a larger piece of work is being tracked."""

    def __init__(self) -> None:
        self.enabled = False
        self.tracking = False
        self._bar: Any = None

    def report(self, done: int, total: int, seconds: float) -> bool:
        """Return whether a bar is showing."""
        if self._bar is None and seconds >= DELAY_SECONDS and not self.tracking:
            layout = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
            self._bar = _new_bar(desc="nd64", total=total, initial=done, bar_format=layout)
        if self._bar is not None:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
        return self._bar is not None

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


_reporter = _Reporter()


def set_enabled(enabled: bool) -> None:
    _reporter.enabled = enabled
    _core.set_progress_reporter(_reporter if enabled else None)


@contextmanager
def track(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts the bytes done, out of `total`."""
    if not _reporter.enabled or _reporter.tracking or threading.current_thread() is not threading.main_thread():
        yield lambda nbytes: None
        return
    started, done, bar = time.monotonic(), 0, None

    def advance(nbytes: int) -> None:
        nonlocal done, bar
        done += nbytes
        if bar is not None:
            bar.update(nbytes)
        elif time.monotonic() - started >= DELAY_SECONDS:
            bar = _new_bar(desc=label, total=total, initial=done, unit="B", unit_scale=True, unit_divisor=1024)

    _reporter.tracking = True
    try:
        yield advance
    finally:
        _reporter.tracking = False
        if bar is not None:
            bar.close()
