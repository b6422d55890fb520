"""OpenBLAS chooses its kernels by CPU, and those for Arm's matrix extension (SME) are wrong."""

import os

import pytest
from support import run_python

pytestmark = pytest.mark.skipif(os.environ.get("ND64_TEST_INSTRUMENTED") != "aarch64", reason="needs qemu's Arm CPUs")

PRODUCTS = """
    rng = np.random.default_rng(0)
    for dtype in ("float32", "float64", "complex64", "complex128"):
        a, b = rng.integers(-9, 9, (2, 80, 80))
        if dtype.startswith("complex"):
            a, b = a + 1j * b, b - 2j * a
        x, y = nd.asarray(a, dtype=dtype), nd.asarray(b, dtype=dtype)
        for left, right in [(x, y), (x.T, y), (x, y.T), (x.T, y.T), (x, x.T)]:
            assert np.array_equal(left @ right, np.einsum("ik,kj", np.asarray(left), np.asarray(right))), dtype
"""


@pytest.mark.parametrize("cpu", ["cortex-a53", "a64fx", "max,sme=off,sve128=on", "max,sme=off,sve256=on", "max"])
def test_products_are_right_on_each_kind_of_cpu(cpu):
    assert run_python(PRODUCTS, env={"QEMU_CPU": cpu}).stdout == ""
