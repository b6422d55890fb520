import numpy as np
import pytest
from support import assert_same, needs_ml_dtypes, sample

import nd64 as nd
from nd64._neighbours import scoring, search

METRICS = ["euclidean", "cosine", "dot"]


def by_brute_force(queries, base, k, metric):
    q, b = (np.asarray(x).astype(np.longdouble) for x in (queries, base))
    if metric == "cosine":
        q, b = (x / np.sqrt((x * x).sum(-1, keepdims=True)) for x in (q, b))
    squares = np.array([((b - row) ** 2).sum(-1) for row in q])
    distances = {"euclidean": np.sqrt(squares), "cosine": squares / 2, "dot": q @ b.T}[metric]
    indices = np.argsort(-distances if metric == "dot" else distances, kind="stable")[:, :k]
    return np.take_along_axis(distances, indices, 1), indices


def check(queries, base, k, metric, eps=4):
    found, (distances, indices) = nd.knn(queries, base, k, metric=metric), by_brute_force(queries, base, k, metric)
    assert_same(found.indices, indices)
    assert_same(found.distances, distances.astype(found.distances.dtype), eps=eps)
    return found


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("columns", "k"), [(2, 1), (7, 30), (300, 5), (5, 900)])
def test_against_brute_force(rng, every_machine, metric, columns, k):
    queries, base = sample(rng, (40, columns), "float32", "reversed"), sample(rng, (900, columns), "float32", "fortran")
    assert check(queries, base, k, metric).distances.dtype == nd.float32


@pytest.mark.parametrize("metric", METRICS)
def test_in_many_blocks_and_batches(rng, monkeypatch, metric):
    monkeypatch.setattr(scoring, "_BLOCK_BYTES", 5000)
    monkeypatch.setattr(search, "_MEASURED_AT_ONCE", 100)
    base = sample(rng, (1003, 9), "float32")
    check(nd.lazy(base[:30]) + 0.25, nd.lazy(base) * 2, 6, metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("rows", "side"), [(300, 4096), (301, 100), (250, 5)])
def test_a_search_among_themselves_makes_each_product_once(rng, monkeypatch, metric, rows, side):
    monkeypatch.setattr(scoring, "_LONGEST_SIDE", side)
    monkeypatch.setattr(scoring, "_WORK_PER_CANDIDATE", 0)
    monkeypatch.setattr(search, "against", None)
    points = nd.lazy(sample(rng, (rows, 200), "float32", "reversed")) * rng.uniform(1, 3, (rows, 1)).astype("f4")
    check(points, points, 4, metric)


def test_a_search_among_themselves_settles_its_doubts(rng, monkeypatch):
    monkeypatch.setattr(scoring, "_WORK_PER_CANDIDATE", 0)
    points = (rng.standard_normal((3, 1, 200)) * 1e4 + rng.standard_normal((3, 99, 200))).reshape(-1, 200).astype("f4")
    check(points, points, 5, "euclidean")
    check(points, points.view("i4"), 2, "dot")
    points[150, 3] = np.nan
    with pytest.raises(ValueError, match="row 150 of the queries"):
        nd.knn(points, points, 5)


@pytest.mark.parametrize(("dtype", "far"), [("float32", 1e4), ("float64", 1e12)])
def test_close_points_far_from_the_origin_and_from_each_other(rng, dtype, far):
    centres = rng.standard_normal((3, 1, 16)) * far
    points = (centres + rng.standard_normal((3, 700, 16)) / 8).reshape(-1, 16).astype(dtype)
    found = check(points[::40], points, 5, "euclidean")
    assert not found.distances[:, 0].any()


def test_small_angles(rng):
    points = (1000 + rng.standard_normal((2000, 8))).astype("f4")
    check(points[:20] + 0.125, points, 5, "cosine")


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("dtype", "scale"), [("f4", 2.0**-60), ("f4", 2.0**61), ("f8", 2.0**-400), ("f8", 2.0**400)])
def test_any_scale(rng, metric, dtype, scale):
    points = (sample(rng, (500, 4), "float32").astype("f8") * scale).astype(dtype)
    check(points[:9], points[9:], 3, metric, eps=256)


@pytest.mark.parametrize("metric", ["euclidean", "dot"])
def test_equal_distances_are_in_the_order_of_their_rows(rng, metric):
    points = rng.integers(0, 2, (1000, 10), dtype="u1")
    assert check(points[:30], points, 40, metric).distances.dtype == nd.float64


def test_a_crowd_of_copies_is_not_measured_whole(monkeypatch):
    measured, measure = [], search._Search._measure
    monkeypatch.setattr(search._Search, "_measure", lambda *args: measured.append(args[-1].shape[1]) or measure(*args))
    for metric in METRICS:
        assert nd.knn(nd.ones(3), nd.ones((50_000, 3)), 2, metric=metric).indices.tolist() == [0, 1]
    assert max(measured) < 1000


def test_a_zero_vector_is_at_a_right_angle_to_everything():
    base = np.array([[-1.0, 0], [0, 0], [1, 1]] + [[-1, 0.1]] * 20)
    found = nd.knn([[2.0, 0], [0, 0]], base, 2, metric="cosine")
    assert found.indices.tolist() == [[2, 1], [0, 1]]
    assert_same(found.distances, [[1 - 0.5**0.5, 1], [1, 1]], eps=4)


@needs_ml_dtypes
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_floats_give_float32(rng, dtype):
    points = nd.asarray(sample(rng, (300, 20), "float32") * 200).astype(dtype)
    wide = points.astype(nd.float32)
    for metric in METRICS:
        assert_same(nd.knn(points, points, 3, metric=metric).distances, nd.knn(wide, wide, 3, metric=metric).distances)


def test_one_query_and_none():
    base = nd.arange(10.0)[:, None]
    assert [x.tolist() for x in nd.knn([3.25], base, 2)] == [[0.25, 0.75], [3, 4]]
    assert nd.knn(base[:0], base, 2).indices.shape == (0, 2)
    assert nd.knn(base, base[:0], 0).distances.shape == (10, 0)
    assert nd.knn(base[:2, :0], base[:, :0], 2).indices.tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_point_that_is_not_finite_is_named(rng, metric, bad):
    good, spoilt = sample(rng, (2, 50, 3), "float32")
    spoilt[17, 1] = bad
    for pair, side in (((good, spoilt), "base"), ((spoilt, good), "queries")):
        with pytest.raises(ValueError, match=f"row 17 of the {side}"):
            nd.knn(*pair, 2, metric=metric)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: nd.knn(x, x[:, :2], 1), "same number of columns"),
        (lambda x: nd.knn(x, x[0], 1), "needs matrices"),
        (lambda x: nd.knn(x, x, 5), "k is 5, but the base has 4 rows"),
        (lambda x: nd.knn(x, x, -1), "k is -1"),
        (lambda x: nd.knn(x, x, 1, metric="manhattan"), "metric is"),
        (lambda x: nd.knn(x * 1j, x, 1), "real values"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(nd.ones((4, 3)))
