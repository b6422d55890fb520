"""NumPy's names that the walk of `numpy.__all__` does not reach, or whose meaning here is wider."""

import numpy as np
import pytest
from support import assert_same, sample

import nd64 as nd


@pytest.mark.parametrize("window", [((2, 3),), (4, 1), ((2, 2), (0, 0)), (0, -1)])
def test_sliding_windows(window, rng):
    x = sample(rng, (5, 6), "float32", "reversed")
    view = nd.lib.stride_tricks.sliding_window_view(x, *window)
    assert_same(view, np.lib.stride_tricks.sliding_window_view(x, *window))
    assert not view.flags.writeable


def test_strides_stay_within_the_array():
    x, as_strided = nd.arange(6), nd.lib.stride_tricks.as_strided
    assert as_strided(x, (2, 2), (32, 8)).tolist() == [[0, 1], [4, 5]]
    for shape, strides in ((7,), (8,)), ((2,), (-8,)), ((2**40, 2**20), (2**40, 8)):
        with pytest.raises(ValueError, match=r"reaches outside|do not suit"):
            as_strided(x, shape, strides)
    with pytest.raises(ValueError, match="does not fit"):
        nd.lib.stride_tricks.sliding_window_view(x, 7)


@pytest.mark.parametrize("norm", [None, 2, -2, 1, -1, np.inf, "fro"])
def test_cond(norm, rng):
    x = rng.standard_normal((3, 4, 4))
    assert_same(nd.linalg.cond(x, norm), np.linalg.cond(x, norm), eps=1000)
    assert nd.linalg.cond(nd.zeros((2, 2)), norm) == np.inf


def test_multi_dot(rng):
    chain = [sample(rng, shape, "int64") for shape in [(5,), (5, 2), (2, 9), (9, 3), (3,)]]
    for part in chain, chain[1:], chain[:-1], chain[1:3]:
        assert_same(nd.linalg.multi_dot(part), np.linalg.multi_dot(part))
    column = nd.broadcast_to(1.0, (2**24, 1))  # in the order given, the first product would have 2**48 elements
    assert nd.linalg.multi_dot([column, column.T, column])[0] == 2**24


@pytest.mark.parametrize("name", ["fft2", "ifft2", "rfft2", "irfft2"])
def test_transforms_of_two_axes(name, rng):
    x = rng.standard_normal((3, 6, 5))
    for arguments in (), ((4, 8), (0, 2), "ortho"):
        assert_same(getattr(nd.fft, name)(x, *arguments), getattr(np.fft, name)(x, *arguments), eps=64, scale=8)


def test_flat(rng):
    expected = sample(rng, (4, 3), "int32", "fortran")
    x = nd.array(expected, order="F")
    for key in 5, -1, slice(1, None, 3), [0, 7, -2], expected.ravel() > 0:
        assert_same(x.flat[key], expected.flat[key])
        x.flat[key] = expected.flat[key] = 9 if np.isscalar(key) else [1, 2]
        assert_same(x, expected)
    assert [int(value) for value in x.flat] == list(expected.flat)
    with pytest.raises(IndexError):
        x.flat[12]


def test_append_tells_a_path_from_an_array(tmp_path):
    nd.save(tmp_path / "x.npy", [1, 2])
    assert nd.append(str(tmp_path / "x.npy"), [3]) is None
    assert nd.append(nd.load(tmp_path / "x.npy"), [4]).tolist() == [1, 2, 3, 4]


def test_savez_adds_its_extension_and_refuses_a_name_twice(tmp_path):
    nd.savez(tmp_path / "x", [1], b=[2])
    with pytest.raises(ValueError, match="arr_0"):
        nd.savez(tmp_path / "x", [1], arr_0=[2])
    with np.load(tmp_path / "x.npz") as saved:
        assert {name: x.tolist() for name, x in saved.items()} == {"arr_0": [1], "b": [2]}


@pytest.mark.parametrize("weights", [None, [0.5, 0, 0.125, 0.375]])
@pytest.mark.parametrize("replace", [True, False])
def test_choice_follows_its_probabilities(replace, weights):
    generator, draws = nd.random.default_rng(0), 2000
    picks = np.array([generator.choice(4, 3, replace, weights).tolist() for _ in range(draws)])
    np.testing.assert_allclose(np.bincount(picks[:, 0]) / draws, weights or 0.25, atol=0.04)
    assert replace != all(len({*row}) == 3 for row in picks)
    assert (1 in picks) == (weights is None)


def test_choice_from_a_vast_range_and_along_an_axis():
    generator = nd.random.default_rng(0)
    picks = generator.choice(2**50, 1000, replace=False)
    assert nd.unique(picks).size == 1000
    assert 2**49 < picks.max() < 2**50
    assert generator.choice(nd.ones((2, 3, 4)), (5, 6), axis=1).shape == (2, 5, 6, 4)


@pytest.mark.parametrize(
    "arguments",
    [(0,), (3, 4, False), (2, 1, True, [1]), (2, 1, True, [2, -1]), (2, 1, True, [0.1, 0.1]), (2, 2, False, [1, 0])],
)
def test_an_impossible_choice(arguments):
    with pytest.raises(ValueError, match="choice"):
        nd.random.default_rng(0).choice(*arguments)


def test_shuffle_moves_whole_slices_in_place():
    x = np.arange(200).reshape(2, 100)
    nd.random.default_rng(0).shuffle(x, axis=1)
    assert sorted(x[0]) == list(range(100)) != x[0].tolist()
    assert (x[1] == x[0] + 100).all()
