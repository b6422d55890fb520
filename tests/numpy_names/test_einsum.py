import string

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, assert_same, needs_ml_dtypes, needs_numpy_2, sample

import nd64 as nd

pytestmark = needs_numpy_2


def random_contraction(rng, dtype):
    """Repeated labels, ellipses, axes that broadcast and implicit results all occur."""
    extents = dict(zip(rng.permutation(list(string.ascii_letters))[:5], rng.integers(1, 6, 5), strict=False))
    batch, terms, operands = rng.integers(1, 4, 2), [], []
    for _ in range(rng.integers(1, 5)):
        labels, own = rng.choice(list(extents), rng.integers(4)), batch[rng.integers(3) :]
        own, cut = [n if rng.random() < 0.8 else 1 for n in own], rng.integers(len(labels) + 1)
        terms.append("".join([*labels[:cut], "..." if own else "", *labels[cut:]]))
        shape = [extents[label] for label in labels]
        operands.append(sample(rng, (*shape[:cut], *own, *shape[cut:]), dtype, rng.choice(LAYOUTS)))
    kept = [label for label in extents if label in "".join(terms) and rng.random() < 0.5]
    result = "->" + "".join(rng.permutation([*kept, "..."])) if rng.random() < 0.8 else ""
    return ",".join(terms) + result, operands


@pytest.mark.parametrize("dtype", DTYPES)
def test_random_contractions(dtype, rng):
    for _ in range(150):
        subscripts, operands = random_contraction(rng, dtype)
        wide = [x.astype(np.result_type(x, float)) if x.dtype.kind in "fc" else x for x in operands]
        with np.errstate(over="ignore"):
            expected = np.asarray(np.einsum(subscripts, *wide)).astype(dtype)
        scale = np.einsum(subscripts, *(abs(x.astype(complex)) for x in operands))
        assert_same(nd.einsum(subscripts, *operands), expected, eps=8, scale=scale)


@pytest.mark.parametrize(
    ("dtype", "rows"),
    [("float32", 20_000_000), ("float16", 4096), pytest.param("bfloat16", 4096, marks=needs_ml_dtypes)],
)
@pytest.mark.parametrize("subscripts", ["ij->j", "ij,ik->jk", "ij,ij->j", "ij,ij,ik->jk"])
def test_accuracy_does_not_fall_with_length(subscripts, dtype, rows):
    ones = nd.ones((rows, 2), dtype)
    result = np.einsum(subscripts, *[ones] * (subscripts.count(",") + 1))
    assert result.dtype == ones.dtype
    assert (result.astype(float) == rows).all()


@pytest.mark.parametrize("first_weight", [0.5, 0, -1, np.inf, np.nan])
def test_a_large_weighted_gram_matrix(first_weight, rng):
    x, weights = rng.standard_normal((20_000, 32)), rng.random(20_000)
    weights[0] = first_weight
    with np.errstate(invalid="ignore"):
        expected = (x.T * weights) @ x
    assert_same(nd.einsum("ni,n,nj->ij", x, weights, x), expected, eps=128, scale=20_000)


def test_one_operand_with_nothing_to_sum_gives_a_view():
    x = nd.zeros((3, 3))
    nd.einsum("ii->i", x)[...] = 1
    assert_same(x, np.eye(3))


def test_dtype_out_and_path(rng):
    a, b, out = sample(rng, (4, 300), "int8"), sample(rng, (300, 4), "int8"), nd.empty((4, 4))
    exact = a.astype(int) @ b
    assert_same(nd.einsum("ij,jk", a, b, dtype="int32"), exact.astype("int32"))
    assert nd.einsum(a, [0, 1], b, [1, 2], [2, 0], out=out) is out
    assert_same(out, exact.T.astype(float))
    path = ["einsum_path", (0, 2), (0, 1)]
    assert_same(nd.einsum("ij,jk,kl", a, b, exact, optimize=path), exact @ exact)
    assert_same(nd.einsum("ij,jk,kl", out, nd.eye(4), out, out=out), (exact.T @ exact.T).astype(float))
    with pytest.raises(TypeError, match="einsum"):
        nd.einsum("ij", out, dtype="int8")


@pytest.mark.parametrize(
    ("subscripts", "cause"),
    [
        ("ij", "is for 1 operands"),
        ("ij,jk", "'j' has different extents"),
        ("ii,jk", "'i' has different extents"),
        ("i,jk", "do not fit 2 axes"),
        ("i.j,kl", "not a letter"),
        ("ij,kl->m", "'m' must be in an operand"),
        ("ij,kl->ii", "only once"),
        ("...i,kl->i", "do not fit"),
    ],
)
def test_bad_subscripts(subscripts, cause):
    with pytest.raises(ValueError, match=f"einsum: .*{cause}"):
        nd.einsum(subscripts, nd.ones((2, 3)), nd.ones((2, 3)))
