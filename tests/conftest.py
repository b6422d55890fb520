import itertools
import os
import signal

import numpy as np
import pytest

import nd64 as nd
from nd64 import _core

# A shell starts background jobs with Ctrl-C ignored, and child processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def restored_settings():
    """A test that interrupts a command can land in the very call that would have restored them."""
    with nd.config():
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(64)


# Emulators and sanitizers are slow, and one thread runs no code that several do not.
THREAD_COUNTS = (3,) if "ND64_TEST_INSTRUMENTED" in os.environ else (1, 3)


@pytest.fixture(params=list(itertools.product(_core.supported_isas(), THREAD_COUNTS)), ids=lambda p: f"{p[0]}-{p[1]}")
def every_machine(request):
    """Runs a test on each kernel table that this CPU has, with one thread and with several."""
    isa, threads = request.param
    usual = _core.isa()
    _core.set_isa(isa)
    with nd.config(threads=threads):
        yield
    _core.set_isa(usual)
