"""Raising an exception at each step of an operation in turn, as Ctrl-C might."""

import contextlib
import gc
import os
import sys
from collections import Counter

import nd64

# contextlib runs between our `with` blocks and their clean-up.
_WATCHED = (os.path.dirname(nd64.__file__), contextlib.__file__)
# Every step counts in the modules that change the disk. Elsewhere a line counts once, as most lie in parsers' loops.
_ACTING = (
    *("io/_files/atomic.py", "io/_files/companions.py", "io/_files/output.py", "io/formats/_onnx/patching.py"),
    *("io/_files/folders.py", "io/_append.py", "io/_create.py", "io/_repair.py", "dask/_save.py"),
)
assert all(os.path.exists(os.path.join(_WATCHED[0], module)) for module in _ACTING)
# An emulator or sanitizer has time for only a sample of the steps.
_STRIDE = 37 if "ND64_TEST_INSTRUMENTED" in os.environ else 1


class Interrupt(BaseException):
    """Stands for KeyboardInterrupt, which would end the test run if it escaped."""


def _run_traced(operation, trace):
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


def _steps_of(operation):
    """Run the operation and list its steps, each as a function's code and the number of its calls and lines so far."""
    steps, seen, events = [], set(), Counter()

    def trace(frame, event, argument):
        code, file = frame.f_code, frame.f_code.co_filename
        if not file.startswith(_WATCHED):
            return None
        if event in ("call", "line"):
            events[id(code)] += 1  # equal code in two files is not the same function
            if file.endswith(_ACTING) or (file, frame.f_lineno) not in seen or code.co_name == "__exit__":
                seen.add((file, frame.f_lineno))
                steps.append((code, events[id(code)]))
        return trace

    gc.collect()  # or the generators that other tests left behind would add steps
    _run_traced(operation, trace)
    return steps


def _interrupt_at(code, remaining, operation):
    """Run the operation with an exception at a step, and tell if it got there. Tracing one function is cheap."""

    def trace(frame, event, argument):
        nonlocal remaining
        if frame.f_code is not code:
            return None
        remaining -= event in ("call", "line")
        if remaining == 0:
            raise Interrupt
        return trace

    _run_traced(operation, trace)
    return remaining == 0


def at_every_step(operation):
    """Yield after each run of the operation, so that the caller can undo it: two whole, and then the interrupted."""
    operation()  # what it imports and caches happens only once
    yield "first run"
    steps = _steps_of(operation)
    yield "second run"
    for code, count in steps[::_STRIDE]:
        step = f"step {count} of {code.co_qualname} in {code.co_filename}"
        assert _interrupt_at(code, count, operation), f"never reached {step}"
        yield step
