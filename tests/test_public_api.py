"""The public names and signatures, which later releases must keep.

After adding to them, rewrite the list with `python tests/test_public_api.py`.
"""

import importlib
import importlib.util
import inspect
from pathlib import Path

import pytest

import nd64 as nd

PINNED = Path(__file__).with_name("data") / "public_api.txt"
MODULES = [
    "nd64",
    "nd64.dask",
    "nd64.fft",
    "nd64.io",
    "nd64.lib.stride_tricks",
    "nd64.linalg",
    "nd64.mx",
    "nd64.mx.io",
    "nd64.mx.nd",
    "nd64.mx.nd.linalg",
    "nd64.random",
    "nd64.special",
]


def members(module_name):
    module = importlib.import_module(module_name)
    for name in module.__all__:
        value = getattr(module, name)
        yield name, value
        if inspect.isclass(value) and value.__module__.startswith("nd64"):
            own = {
                attribute for base in value.__mro__ if base.__module__.startswith("nd64") for attribute in vars(base)
            }
            yield from (
                (f"{name}.{attribute}", getattr(value, attribute)) for attribute in sorted(own) if attribute[0] != "_"
            )


def is_ours(value):
    """False for the helpers that are NumPy's, whose signatures depend on its version."""
    is_function = inspect.isfunction(value) or isinstance(value, nd.ufunc)
    return is_function and inspect.unwrap(value).__module__.startswith("nd64")


def describe(module_name):
    for name, value in members(module_name):
        parameters = ""
        if is_ours(value):
            plain = [p.replace(annotation=p.empty) for p in inspect.signature(value).parameters.values()]
            parameters = str(inspect.Signature(plain))
        yield f"{module_name}: {name}{parameters}"


@pytest.fixture(params=MODULES)
def module_name(request):
    if request.param == "nd64.dask":
        pytest.importorskip("dask.array")
    return request.param


def test_names_and_signatures_are_as_pinned(module_name):
    pinned = [line for line in PINNED.read_text().splitlines() if line.startswith(f"{module_name}:")]
    assert list(describe(module_name)) == pinned


def test_every_function_is_documented_and_annotated(module_name):
    for name, value in members(module_name):
        if is_ours(value) or inspect.isclass(value):
            assert inspect.getdoc(value), name
        if inspect.isfunction(value) and is_ours(value):
            assert set(inspect.signature(value).parameters) - {"self"} | {"return"} <= set(value.__annotations__), name


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for module_name in MODULES for line in describe(module_name)))
