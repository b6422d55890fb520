import numpy as np
import pytest

import nd64 as nd

BASE = np.array([[0, 0], [3, 4], [1, 0], [0, 10]], np.float32)


@pytest.mark.parametrize("output", ["found.npz", "found.safetensors"])
def test_two_files(run, output):
    nd.save("base.npy", BASE, byteorder="big")
    nd.save("queries.params", BASE[1:2] + 0)
    assert "each (1, 2)" in run("knn", "queries.params", "base.npy", "-k", "2", "-o", output).stdout
    found = nd.load(output)
    assert (found["indices"].tolist(), found["distances"].tolist()) == ([[1, 2]], [[0, np.float32(20**0.5)]])


def test_one_file_is_searched_for_its_own_rows(run):
    nd.save("both.npz", {"points": BASE, "other": BASE[3:]})
    assert "[[0 2]\n [1 2]\n [2 0]\n [3 1]]" in run("knn", "both.npz", "--name", "points", "-k", "2").stdout
    found = run("knn", "both.npz", "--name", "other", "--base-name", "points", "-k", "1", "--metric", "dot").stdout
    assert found == "indices\n[[3]]\ndistances\n[[100.]]\n"


def test_refusals(refusal):
    nd.save("x.npy", BASE)
    nd.save("both.npz", {"a": BASE, "b": BASE[:, :1]})
    assert "k is 10, but the base has 4 rows" in refusal("knn", "x.npy")
    assert "can hold one array" in refusal("knn", "x.npy", "-k", "1", "-o", "found.npy")
    assert "is the input" in refusal("knn", "x.npy", "both.npz", "-o", "both.npz")
    assert "choose a tensor with --base-name" in refusal("knn", "x.npy", "both.npz")
    assert "same number of columns" in refusal("knn", "x.npy", "both.npz", "--base-name", "b")
