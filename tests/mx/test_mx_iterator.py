"""`mx.io.NDArrayIter`."""

import numpy as np
import pytest

import nd64 as nd
import nd64.mx as mx


def one_pass(batches):
    seen = [(batch.data[0].asnumpy().tolist(), batch.pad) for batch in batches]
    batches.reset()
    return seen


@pytest.mark.parametrize("convert", [np.asarray, nd.asarray, mx.nd.array, lambda a: a.astype(a.dtype.newbyteorder())])
@pytest.mark.parametrize(("handle", "last"), [("pad", [([8, 9, 0, 1], 2)]), ("discard", [])])
def test_last_batch(convert, handle, last):
    batches = mx.io.NDArrayIter(convert(np.arange(10)), batch_size=4, last_batch_handle=handle)
    assert one_pass(batches) == one_pass(batches) == [([0, 1, 2, 3], 0), ([4, 5, 6, 7], 0), *last]


def test_roll_over():
    batches = mx.io.NDArrayIter(np.arange(10), batch_size=4, last_batch_handle="roll_over")
    first = [([0, 1, 2, 3], 0), ([4, 5, 6, 7], 0)]
    assert one_pass(batches) == first
    assert one_pass(batches) == [([8, 9, 0, 1], 2), ([2, 3, 4, 5], 0), ([6, 7, 8, 9], 0)]
    assert one_pass(batches) == first
    batches.hard_reset()
    assert one_pass(batches) == first


def test_data_shorter_than_a_batch():
    assert one_pass(mx.io.NDArrayIter(np.arange(2), batch_size=5)) == [([0, 1, 0, 1, 0], 3)]
    assert one_pass(mx.io.NDArrayIter(np.arange(0), batch_size=5)) == []


def test_shuffling_follows_numpys_seed_and_keeps_labels_with_their_rows():
    def orders():
        np.random.seed(1)
        batches = mx.io.NDArrayIter(np.arange(20), -np.arange(20), 20, shuffle=True)
        for _ in range(2):
            batch = batches.next()
            np.testing.assert_array_equal(batch.data[0], -batch.label[0])
            yield batch.data[0].asnumpy().tolist()
            batches.reset()

    first, second = orders()
    assert first != second
    assert sorted(first) == sorted(second) == list(range(20))
    assert list(orders()) == [first, second]


def test_names_shapes_and_dtypes():
    labels = {"z": np.ones(6, "int64"), "a": mx.nd.ones(6, dtype="int8")}
    batches = mx.io.NDArrayIter([np.ones((6, 3)), np.ones(6)], labels, 2)
    assert batches.provide_data == [("_0_data", (2, 3)), ("_1_data", (2,))]
    assert [(x.name, x.dtype) for x in batches.provide_label] == [("a", np.int8), ("z", np.float32)]
    assert [x.dtype for x in next(batches).label] == [np.int8, np.float32]
    assert mx.io.NDArrayIter(np.ones(2), np.ones(2)).provide_label == [("softmax_label", (1,))]


def test_layout():
    batches = mx.io.NDArrayIter(np.arange(6).reshape(2, 3), batch_size=2, layout="TN")
    assert batches.provide_data == [("data", (2, 2))]
    assert one_pass(batches) == [([[0, 1], [3, 4]], 0), ([[2, 0], [5, 3]], 1)]


def test_the_data_set_is_neither_copied_nor_changed():
    data = np.zeros(4, "float32")
    batches = mx.io.NDArrayIter(data, batch_size=2)
    data += 1
    (batch,) = next(batches).data
    batch *= 5
    assert (batch.asnumpy().tolist(), data.tolist()) == ([5, 5], [1] * 4)


@pytest.mark.parametrize(
    "arguments",
    [
        {"data": None},
        {"data": np.float32(1)},
        {"label": np.ones(3)},
        {"batch_size": 0},
        {"last_batch_handle": "keep"},
        {"layout": "CHW"},
    ],
)
def test_refusals(arguments):
    with pytest.raises(ValueError, match="NDArrayIter: "):
        mx.io.NDArrayIter(**{"data": np.ones(4)} | arguments)
