"""Raising an exception at each step of an operation in turn, as Ctrl-C might."""

import contextlib
import itertools
import os
import sys

import nd64

# contextlib runs between our `with` blocks and their clean-up.
_WATCHED = (os.path.dirname(nd64.__file__), contextlib.__file__)
# Every step counts in the modules that change the disk. Elsewhere a line counts once, as most lie in parsers' loops.
_ACTING = (
    "/atomic.py",
    "/companions.py",
    "/output.py",
    "_append.py",
    "_create.py",
    "_repair.py",
    "/patching.py",
    "dask/_save.py",
)
# An emulator or sanitizer has time for only a sample of the steps.
_STRIDE = 37 if "ND64_TEST_INSTRUMENTED" in os.environ else 1


class Interrupt(BaseException):
    """Stands for KeyboardInterrupt, which would end the test run if it escaped."""


def _interrupted_at(step, operation):
    """Run the operation with an exception at its `step`-th call or line. False if it has too few."""
    steps, seen = itertools.count(), set()

    def trace(frame, event, argument):
        file = frame.f_code.co_filename
        if not file.startswith(_WATCHED):
            return None
        if event not in ("call", "line"):
            return trace
        if file.endswith(_ACTING) or (file, frame.f_lineno) not in seen or frame.f_code.co_name == "__exit__":
            seen.add((file, frame.f_lineno))
            if next(steps) == step:
                raise Interrupt
        return trace

    usual_trace, usual_hook = sys.gettrace(), sys.unraisablehook
    # Python reports and drops an exception that lands in a generator which is being discarded.
    sys.unraisablehook = lambda report: None if report.exc_type is Interrupt else usual_hook(report)
    sys.settrace(trace)
    try:
        operation()
    except Interrupt:
        pass
    finally:
        sys.settrace(usual_trace)
        sys.unraisablehook = usual_hook
    return next(steps) > step


def at_every_step(operation):
    """Yield after each interrupted run of the operation, and after a last one that finishes."""
    for step in itertools.count(0, _STRIDE):
        interrupted = _interrupted_at(step, operation)
        yield step
        if not interrupted:
            return
