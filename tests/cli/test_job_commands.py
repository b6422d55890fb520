"""nd64 pca and nd64 lstsq."""

import numpy as np
import pytest
from support import assert_same, values

import nd64 as nd


@pytest.fixture
def problem(run, rng):
    a, b = values(rng, (900, 4), "float32"), values(rng, 900, "float32")
    nd.save("a.npy", a, byteorder="big")
    nd.save("b.npy", b)
    nd.save("both.npz", {"a": a, "b": b})
    return a, b


@pytest.mark.parametrize("output", ["found.npz", "found.safetensors"])
def test_results_are_saved(run, problem, output):
    a, b = problem
    for command, expected in (
        (("pca", "a.npy", "-k", "2"), nd.linalg.pca(a, 2)),
        (("pca", "both.npz", "--name", "a"), nd.linalg.pca(a)),
        (("lstsq", "a.npy", "b.npy", "--ridge", "3"), nd.linalg.lstsq(a, b, ridge=3)),
        (("lstsq", "both.npz", "both.npz", "--name", "a", "--b-name", "b"), nd.linalg.lstsq(a, b)),
    ):
        assert run(*command, "-o", output).stdout.startswith(f"wrote {output}: ")
        found = nd.load(output)
        assert found.keys() == set(expected._fields)
        for name, part in expected._asdict().items():
            assert_same(found[name], part)


def test_an_npy_file_gets_the_solution(run, problem):
    run("lstsq", "a.npy", "b.npy", "-o", "x.npy")
    assert_same(nd.load("x.npy"), nd.linalg.lstsq(*problem).solution)


def test_results_are_printed(run):
    nd.save("a.npy", np.int8([[2, 0], [0, 0], [-2, 0]]))
    nd.save("b.npy", np.int8([1, 7, -1]))
    assert run("pca", "a.npy", "-k", "1").stdout == "mean\n[0. 0.]\ncomponents\n[[1. 0.]]\nvariances\n[4.]\n"
    done = run("lstsq", "a.npy", "b.npy")
    assert done.stdout.startswith("solution\n[0.5 0. ]\nresiduals\n[]\nrank\n1\n")
    assert "the 2 columns have rank 1" in done.stderr


def test_refusals(refusal, problem):
    nd.save("nan.npy", problem[0] * np.nan)
    nd.save("one.npy", np.float32(1))
    assert "k is 5" in refusal("pca", "a.npy", "-k", "5")
    assert "can hold one array" in refusal("pca", "a.npy", "-o", "found.npy")
    assert "needs a matrix" in refusal("pca", "b.npy")
    assert "holds NaN" in refusal("pca", "nan.npy")
    assert "holds NaN" in refusal("lstsq", "nan.npy", "b.npy")
    assert "needs a vector" in refusal("lstsq", "a.npy", "one.npy")
    assert "is the input" in refusal("lstsq", "a.npy", "b.npy", "-o", "b.npy")
    assert "choose a tensor with --b-name" in refusal("lstsq", "a.npy", "both.npz")
    assert "ridge must be finite" in refusal("lstsq", "a.npy", "b.npy", "--ridge", "nan")
