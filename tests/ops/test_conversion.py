"""What comes in from other libraries keeps its values, or is refused."""

import array
import collections
import operator

import numpy as np
import pytest
from support import assert_same

import nd64 as nd

Point = collections.namedtuple("Point", "x y")


class Wrapper:
    """Converts as objects written before NumPy 2 do, with no `copy` parameter."""

    def __init__(self, make):
        self.make = make

    def __array__(self, dtype=None):
        return self.make()


class CopyOnly:
    def __array__(self, dtype=None, copy=None):
        if copy is False:
            raise ValueError("only a copy can be had")
        return np.ones(3)


WAYS_IN = [
    nd.asarray,
    nd.array,
    nd.mean,
    nd.from_dlpack,
    lambda m: nd.asarray(m, dtype=nd.float32),
    lambda m: nd.asarray(m, copy=False),
    lambda m: nd.asarray(m.astype(m.dtype.newbyteorder())),
    lambda m: nd.asarray([[m], (m,)]),
    lambda m: nd.asarray([m], dtype=nd.int8),
    lambda m: nd.asarray(list(m)),
    lambda m: nd.asarray(collections.deque([m])),
    lambda m: nd.asarray(Wrapper(lambda: m)),
    lambda m: nd.asarray([Wrapper(lambda: m)]),
    lambda m: nd.add(nd.ones(3), m),
    lambda m: nd.ones(3) + [m],  # noqa: RUF005
    lambda m: nd.concat([nd.ones(3), m]),
    lambda m: nd.full(3, m),
    lambda m: nd.negative(nd.ones(3), out=m.astype(float)),
    lambda m: operator.setitem(nd.ones(3), ..., m),
    lambda m: operator.setitem(nd.ones((1, 3)), [0], [m]),
    lambda m: np.add(nd.ones(3), m, out=nd.ones(3)),
    lambda m: np.add.at(nd.ones(3), m, 1),
    lambda m: np.copyto(nd.ones(3), m),
    lambda m: np.concatenate([nd.ones(3), m]),
    lambda m: np.where(nd.ones(3) > 0, m, 0),
]


@pytest.mark.parametrize("use", WAYS_IN)
def test_hidden_values_are_refused(use):
    with pytest.raises(ValueError, match=r"mask .* \.filled"):
        use(np.ma.array([0, 1, 2], mask=[0, 0, 1]))


@pytest.mark.parametrize("use", WAYS_IN)
def test_a_mask_that_hides_nothing_is_no_obstacle(use):
    actual, expected = use(np.ma.array([0, 1, 2], mask=False)), use(np.arange(3))
    assert np.asarray(actual).tolist() == np.asarray(expected).tolist()


@pytest.mark.parametrize("values", [[0, 1, 2], [True, False, True]])
def test_masked_indices_are_refused(values):
    x, index = nd.arange(3), np.ma.array(values, mask=[0, 0, 1])
    for use in (lambda: x[index], lambda: x[[index]], lambda: nd.take(x, index), lambda: x.__setitem__(index, 7)):
        with pytest.raises((IndexError, ValueError), match="mask"):
            use()
    assert x.tolist() == [0, 1, 2]


@pytest.mark.parametrize("dtype", ["<f8", ">f8"])
def test_masked_arrays_are_not_saved(tmp_path, dtype):
    masked = np.ma.array([1, -9999], dtype, mask=[0, 1])
    for data in masked, [masked], {"m": masked}:
        with pytest.raises(ValueError, match="mask"):
            nd.save(tmp_path / "data", data)
    assert not list(tmp_path.iterdir())


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match="nested deeper"):
        nd.asarray(endless)


@pytest.mark.parametrize(
    "source",
    [collections.deque([1]), collections.deque(), Point(1, 2), np.float64(1), CopyOnly(), Wrapper(lambda: np.ones(3))],
)
def test_copy_false_refuses_what_must_be_copied(source):
    assert_same(nd.asarray(source), np.asarray(source))
    with pytest.raises(ValueError, match="copy"):
        nd.asarray(source, copy=False)


def test_copy_false_shares_what_can_be_shared():
    memory = array.array("d", [1, 2])
    for source in memory, memoryview(memory), Wrapper(lambda: np.frombuffer(memory)), np.frombuffer(memory):
        nd.asarray(source, copy=False)[0] += 1
    assert memory[0] == 5
    assert nd.asarray(b"ab", copy=False).tolist() == [97, 98]


def test_from_dlpack_copies_what_cannot_be_exported():
    records = np.array([(1, 1.5), (2, 2.5)], [("tag", "i1"), ("value", "f8")])
    for field in records["value"], nd.asarray(records["value"]):
        assert nd.from_dlpack(field, copy=True).tolist() == [1.5, 2.5]


@pytest.mark.parametrize("copy", [None, False, True])
def test_from_dlpack_passes_copy_to_the_producer(copy):
    class Producer:
        def __dlpack__(self, *, max_version, dl_device, copy):
            self.asked = copy
            return np.ones(2).__dlpack__()

    producer = Producer()
    assert nd.from_dlpack(producer, copy=copy).tolist() == [1, 1]
    assert producer.asked is copy


def test_reversed_arrays_are_shared_with_consumers_that_cope():
    x = nd.arange(4.0)
    views = np.from_dlpack(nd.flip(x)), nd.from_dlpack(nd.flip(x), copy=False)
    x[0] = 9
    assert [view.tolist() for view in views] == [[3, 2, 1, 9]] * 2
