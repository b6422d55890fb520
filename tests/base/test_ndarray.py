"""The array object: its methods, its text, and exchange with other libraries."""

import copy
import gc
import pickle
import sys
from collections.abc import Hashable

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, assert_same, needs_ml_dtypes, sample

import nd64 as nd

METHODS = [
    ("sum", 1), ("prod", 0), ("mean", (0, 1)), ("var", 0, None, None, 1), ("std",), ("max", 1), ("min",), ("argmax", 0),
    ("argmin",), ("all", 0), ("any",), ("cumsum",), ("cumprod", 1), ("astype", "int8"), ("copy", "F"),
    ("view", "uint8"),
    ("reshape", 2, 6), ("reshape", (-1,)), ("ravel", "F"), ("flatten",), ("transpose",), ("transpose", 1, 0),
    ("swapaxes", 0, -1), ("squeeze",), ("diagonal", 1), ("trace",), ("take", [1, 0], 1), ("repeat", 2, 0),
    ("argsort", 0),
    ("clip", 0, 1), ("round", 2), ("round", -1), ("conj",), ("dot", np.ones(4)),
]  # fmt: skip


@pytest.mark.parametrize("call", METHODS, ids=lambda call: call[0])
def test_methods_match_numpy(call, rng):
    a = 9 * sample(rng, (3, 4), "float64")
    assert_same(getattr(nd.asarray(a), call[0])(*call[1:]), getattr(a, call[0])(*call[1:]), eps=8, scale=1e3)


def test_python_protocols():
    x = nd.reshape(nd.arange(6), (2, 3))
    assert (len(x), [row.tolist() for row in x], x.item(-2), x.item(0, 1)) == (2, [[0, 1, 2], [3, 4, 5]], 4, 1)
    assert (5 in x, 6 in x, None in x, x == None) == (True, False, False, False)  # noqa: E711
    assert ("abc"[x[0, 1]], f"{x.mean():.2f}", complex(x[0, 2]), round(x.mean())) == ("b", "2.50", 2, 2)
    assert int(nd.asarray(2**64 - 1)) == 2**64 - 1
    for convert, error in ((bool, ValueError), (float, TypeError), (hash, TypeError)):
        with pytest.raises(error):
            convert(x)
    duplicate = copy.deepcopy(x)
    duplicate.fill(0)
    x[::-1].sort(0)
    assert (x[0].tolist(), duplicate.any().item()) == ([3, 4, 5], False)


def test_an_element_as_a_key_says_what_to_use_instead():
    x = nd.asarray([5, 5, 7])
    with pytest.raises(TypeError, match=r"unhashable .*\.item\(\) or .*\.tolist\(\)"):
        dict(zip(*nd.unique_counts(x), strict=True))
    assert not isinstance(x, Hashable)


def test_text():
    assert repr(nd.asarray([[1, 2], [3, 4]], dtype=nd.int8)) == "NDArray([[1, 2],\n         [3, 4]], dtype=int8)"
    assert (repr(nd.asarray(1.5)), str(nd.asarray(1.5)), str(nd.arange(3))) == ("NDArray(1.5)", "1.5", "[0 1 2]")
    assert repr(nd.broadcast_to(1, 2**50)) == f"NDArray([1, 1, 1, ..., 1, 1, 1], shape=({2**50},))"
    assert len(repr(nd.broadcast_to(1, (3,) * 30))) < 200


@pytest.mark.parametrize("layout", LAYOUTS)
def test_numpy_exchange_shares_memory(layout, rng):
    for dtype in DTYPES:
        a = sample(rng, (3, 4), dtype, layout)
        back = np.asarray(nd.asarray(a))
        assert (back.dtype.type, back.flags.writeable) == (a.dtype.type, a.flags.writeable)
        assert np.shares_memory(a, back)
        assert not np.shares_memory(a, np.asarray(nd.array(a)))
        np.testing.assert_array_equal(back, a)


@pytest.mark.parametrize("dtype", DTYPES[2:5] + DTYPES[-5:])
def test_the_other_byte_order_is_converted(dtype, rng):
    a = sample(rng, (70, 90), dtype)
    foreign = a.astype(a.dtype.newbyteorder())
    assert_same(nd.asarray(foreign.T), a.T)
    assert_same(nd.asarray(a) - foreign, a - a)
    with pytest.raises(ValueError, match="without a copy"):
        nd.asarray(foreign, copy=False)


def test_views_and_exports_outlive_their_owners():
    exports = [
        np.asarray,
        memoryview,
        nd.from_dlpack,
        np.from_dlpack,
        lambda x: x[:],
        lambda x: nd.asarray(np.asarray(x)),
    ]
    kept = [export(nd.full(300_000, 7.0)[::2]) for export in exports]
    gc.collect()
    for _ in range(8):
        nd.full(300_000, 1.0)
    assert all((np.asarray(view) == 7).all() for view in kept)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles(protocol, rng):
    for layout, shape in zip(LAYOUTS, [(), (3, 4), (0, 2), (3, 4), (3, 4), (3, 4), (5,)], strict=True):
        a = sample(rng, shape, "complex64", layout)
        assert_same(pickle.loads(pickle.dumps(nd.asarray(a), protocol)), a)
    assert pickle.loads(pickle.dumps(nd.ones(3), protocol)).flags.writeable


def test_pickles_pass_memory_out_of_band():
    x, buffers = nd.ones((100, 100)).T, []
    message = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(message) < 200
    assert np.shares_memory(np.asarray(pickle.loads(message, buffers=buffers)), np.asarray(x))


@pytest.mark.parametrize(("order", "payload"), [(b"big", b"\x03\x10\xff\xfe"), (b"little", b"\x10\x03\xfe\xff")])
def test_released_pickles_load_from_either_byte_order(order, payload):
    saved = b"\x80\x03cnd64._pickling\nrebuild\n(C\x04%bVint16\nK\x02\x85\x89V%b\ntR." % (payload, order)
    assert_same(pickle.loads(saved), np.int16([784, -2]))


def test_dlpack_with_numpy(rng):
    for dtype in DTYPES[1:]:
        a = sample(rng, (3, 4), dtype, "fortran")
        back = np.from_dlpack(nd.from_dlpack(a))
        assert np.shares_memory(a, back)
        np.testing.assert_array_equal(back, a)
    assert not np.shares_memory(np.asarray(nd.from_dlpack(a, copy=True)), a)
    assert not nd.from_dlpack(nd.broadcast_to(1, 3)).flags.writeable


def test_an_unused_dlpack_capsule_lets_go():
    x = nd.ones(3)
    before = sys.getrefcount(x)
    x.__dlpack__(), x.__dlpack__(max_version=(1, 0))
    assert sys.getrefcount(x) == before


@needs_ml_dtypes
@pytest.mark.parametrize("name", ["bool", "int64", "float32", "bfloat16", "float8_e4m3fn", "complex64"])
def test_dlpack_with_pytorch_copies_nothing(name):
    torch = pytest.importorskip("torch")
    x = nd.zeros((2, 3), dtype=name).T
    tensor = torch.from_dlpack(x)
    back = nd.from_dlpack(tensor)
    back[2, 1] = 1
    assert (tensor.dtype, back.dtype) == (getattr(torch, name), x.dtype)
    assert tensor[2, 1].item() == x[2, 1].item() == 1


@needs_ml_dtypes
def test_bfloat16_crosses_to_numpy_and_pickles():
    x = nd.arange(4, dtype=nd.bfloat16)[::-1]
    assert np.shares_memory(np.asarray(x), np.asarray(nd.asarray(np.asarray(x))))
    assert pickle.loads(pickle.dumps(x)).tolist() == [3, 2, 1, 0]
