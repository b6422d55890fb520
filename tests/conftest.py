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


@pytest.fixture(params=["auto", "openblas"])
def either_engine(request):
    """Runs a test with our own product engines and with OpenBLAS alone. Child processes inherit the choice."""
    with pytest.MonkeyPatch.context() as patch, nd.config(engine=request.param):
        patch.setenv("ND64_ENGINE", request.param)
        yield request.param


@pytest.fixture
def rng():
    return np.random.default_rng(64)


MACHINES = [(isa, 3) for isa in _core.supported_isas()]
# Emulators and sanitizers are slow, and one thread runs no code that several do not.
if "ND64_TEST_INSTRUMENTED" not in os.environ:
    MACHINES.append((_core.isa(), 1))


def on_machine(isa, threads, engine=None):
    usual = _core.isa()
    _core.set_isa(isa)
    with nd.config(threads=threads, engine=engine):
        yield
    _core.set_isa(usual)


def joined(parts):
    return "-".join(map(str, parts))


@pytest.fixture(params=MACHINES, ids=joined)
def every_machine(request):
    """Runs a test on each kernel table that this CPU has with several threads, and on the best with one."""
    yield from on_machine(*request.param)


@pytest.fixture(params=[*MACHINES, (_core.isa(), 3, "openblas")], ids=joined)
def every_product_engine(request):
    """The same, and with OpenBLAS alone, which has no use for the tables."""
    yield from on_machine(*request.param)
