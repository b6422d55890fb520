"""`mx.nd` arrays and files. Expected values are what MXNet 1.9.1 gives, unless a test says otherwise."""

import copy
import pickle

import numpy as np
import pytest

import nd64 as nd
import nd64.mx as mx


@pytest.fixture
def f():
    return mx.nd.array([[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("expression", "expected", "dtype"),
    [
        ("mx.nd.array(np.arange(2))", [0, 1], "float32"),
        ("mx.nd.array(i, mx.cpu())", [1, 5, 7], "int32"),
        ("mx.nd.zeros(2, ctx=mx.cpu())", [0, 0], "float32"),
        ("mx.nd.ones(shape=(1, 2), dtype='int8')", [[1, 1]], "int8"),
        ("mx.nd.full(2, 3)", [3, 3], "float32"),
        ("mx.nd.empty((0, 2))", [], "float32"),
        ("mx.nd.arange(3, repeat=2)", [0, 0, 1, 1, 2, 2], "float32"),
        ("mx.nd.arange(1, 2, 0.25)", [1, 1.25, 1.5, 1.75], "float32"),
        ("i + 2.5", [3, 7, 9], "int32"),
        ("7 / i", [7, 1, 1], "int32"),
        ("-i / 2", [0, -2, -3], "int32"),
        ("-i % 3", [2, 1, 2], "int32"),
        ("2 ** abs(1 - f[0])", [1, 2, 4], "float32"),
        ("i > 2", [0, 1, 1], "int32"),
        ("f == f[0]", [[1, 1, 1], [0, 0, 0]], "float32"),
        ("f[0][1]", [2], "float32"),
        ("f[:, 1:].T", [[2, 5], [3, 6]], "float32"),
        ("f[mx.nd.array([1, 0])]", [[4, 5, 6], [1, 2, 3]], "float32"),
        ("list(i)[2]", [7], "int32"),
        ("f.sum()", [21], "float32"),
        ("f.sum(axis=())", [21], "float32"),
        ("mx.nd.sum(f, 0, exclude=True)", [6, 15], "float32"),
        ("f.max(keepdims=True) * f.min() + f[0].prod()", [[12]], "float32"),
        ("i.mean()", [4], "int32"),
        ("f.argmax(1) + f.argmin(1)", [2, 2], "float32"),
        ("i.flatten()", [[1], [5], [7]], "int32"),
        ("i.expand_dims(0).transpose((1, 0)).squeeze().astype('float64')", [1, 5, 7], "float64"),
        ("mx.nd.dot(f[0], f[0])", [14], "float32"),
        ("mx.nd.dot(f, f, transpose_b=True)", [[14, 32], [32, 77]], "float32"),
    ],
)
def test_results_follow_mxnets_rules(f, expression, expected, dtype):
    result = eval(expression, {"mx": mx, "np": np, "f": f, "i": mx.nd.array([1, 5, 7], dtype="int32")})
    assert result.asnumpy().tolist() == expected
    assert result.dtype is np.dtype(dtype).type
    assert result.context == mx.cpu()


def test_dot_contracts_the_ends():
    a, b = np.arange(24.0).reshape(2, 3, 4), np.arange(40.0).reshape(4, 5, 2)
    lhs, rhs = mx.nd.array(a), mx.nd.array(b)
    np.testing.assert_array_equal(mx.nd.dot(lhs, rhs), np.tensordot(a, b, (2, 0)))
    np.testing.assert_array_equal(mx.nd.dot(lhs, rhs, True, True), np.tensordot(a, b, (0, 2)))


@pytest.mark.parametrize(
    ("codes", "reverse", "shape"),
    [
        ((4, 0, 2), False, (4, 3, 2)),
        ((-1, 0), False, (8, 3)),
        ((-1, 0), True, (6, 4)),
        ((2, -2, 1), False, (2, 3, 4, 1)),
        ((-3, -2), False, (6, 4)),
        ((0, 0, -4, -1, 2), False, (2, 3, 2, 2)),
    ],
)
def test_reshape_codes(codes, reverse, shape):
    x = mx.nd.zeros((2, 3, 4))
    assert x.reshape(codes, reverse=reverse).shape == x.reshape(*codes, reverse=reverse).shape == shape


@pytest.mark.parametrize("codes", [(5, -1), (-1, -1), (0, 0, 0), (-4, 3, -1, 0), (-5, 2), (-4, 2)])
def test_impossible_reshapes(f, codes):
    with pytest.raises(ValueError, match=r"cannot give shape .* \(2, 3\)"):
        f.reshape(codes)


def test_slices_and_reshapes_write_through(f):
    f[0][1] = f[1, 2]
    f.reshape(-1)[0:1] *= 10
    f[1] = np.zeros(3)
    same = f
    f += 1
    assert f is same
    assert f.asnumpy().tolist() == [[11, 7, 4], [1, 1, 1]]


def test_copies_are_independent(f):
    copies = [f.asnumpy(), f.T, f.copy(), f.copyto(mx.cpu()), f.copyto(mx.nd.empty((2, 3))), mx.nd.array(f)]
    copies += [copy.copy(f), copy.deepcopy(f), pickle.loads(pickle.dumps(f))]
    f[:] = 0
    assert [np.asarray(x).sum() for x in copies] == [21] * len(copies)


def test_scalars(f):
    assert type(f[1, 1].asscalar()) is np.float32
    assert (f[1, 1].asscalar(), float(f[1, 1]), int(f[1, 1]), bool(f[1, 1] > 5)) == (5, 5, 5, False)
    with pytest.raises(ValueError, match="not a scalar"):
        f.asscalar()


def test_repr():
    assert repr(mx.nd.zeros((1, 2))) == "\n[[0. 0.]]\n<NDArray 1x2 @cpu(0)>"


def test_positions_are_not_rounded_as_mxnets_are():
    x = mx.nd.zeros(2**24 + 2)
    x[-1] = 1
    assert x.argmax().asscalar().item() == 2**24 + 1
    assert mx.nd.arange(2**53 + 1, 2**53 + 2, dtype="int64").asscalar().item() == 2**53 + 1


def test_memory_is_shared_with_nd64_and_numpy(f):
    mx.nd.NDArray(nd.asarray(f))[0] = 0
    assert nd.sum(f) == np.asarray(f).sum() == 15
    assert (np.ones(3) + f).dtype is (nd.ones(3, dtype="float32") + f).dtype is np.float32
    assert not hasattr(nd.ones(1), "asnumpy")


def test_files_are_mxnets_whatever_the_name(f, tmp_path):
    path = tmp_path / "weights.npz"
    mx.nd.save(path, {"arg:w": f})
    assert nd.inspect(path).format == "mxnet"
    np.testing.assert_array_equal(mx.nd.load(path)["arg:w"].asnumpy(), f)
    mx.nd.save(path, f)
    with pytest.raises(TypeError, match="save: data must be"):
        mx.nd.save(path, [1, 2])
    (loaded,) = mx.nd.load(path)
    loaded += 1
    np.testing.assert_array_equal(loaded.asnumpy(), f + 1)


@pytest.mark.parametrize(
    "statement",
    [
        "from nd64.mx import gluon",
        "mx.autograd.record()",
        "mx.gpu()",
        "mx.Context('gpu', 1)",
        "mx.nd.zeros(1, stype='csr')",
        "mx.nd.Convolution",
        "mx.nd.linalg.svd",
        "mx.io.ImageRecordIter",
        "mx.nd.ones(1).attach_grad()",
    ],
)
def test_the_rest_of_mxnet_is_out_of_scope(statement):
    with pytest.raises((NotImplementedError, AttributeError), match="is out of scope"):
        exec(statement, {"mx": mx})


def test_a_dtype_in_the_place_of_ctx_is_refused():
    with pytest.raises(TypeError, match="zeros: ctx must be"):
        mx.nd.zeros(3, "int8")
