"""`create` and `append`."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from file_samples import assert_same, run_python, sample

import nd64 as nd

ROWS = sample("float32", (4, 3))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "x.npy"


@pytest.mark.parametrize("shape", [(300, 500), 5, (), (0, 3)])
def test_create_gives_reserved_writable_zeros(path, shape):
    array = nd.create(path, shape, nd.float32)
    assert path.stat().st_blocks * 512 >= array.nbytes
    assert_same(array, np.zeros(shape, np.float32))
    array[...] = 7
    array.flush()
    assert_same(np.load(path), np.full(shape, 7, np.float32))


def test_create_refuses_early_and_keeps_the_old_file(path):
    nd.save(path, ROWS)
    with pytest.raises(OSError, match=r"4.0 PiB needed, .* free") as raised:
        nd.create(path, (2**25, 2**25), nd.float32)
    assert raised.value.errno == errno.ENOSPC
    for shape in ((2**32, 2**32), (-1,), (1,) * 65):
        with pytest.raises(ValueError, match="shape"):
            nd.create(path, shape, nd.float32)
    with pytest.raises(TypeError, match="cannot hold object"):
        nd.create(path, 3, object)
    assert os.listdir(path.parent) == [path.name]
    assert_same(nd.load(path), ROWS)


@pytest.mark.parametrize("byteorder", ["little", "big"])
def test_append_grows_in_place(path, byteorder):
    nd.save(path, ROWS, byteorder=byteorder)
    inode, mapped = path.stat().st_ino, nd.load(path, mmap="r")
    additions = [mapped, sample("int16", (3, 200)).T, ROWS[:0], [[0.5, 1, 2]], ROWS.astype(">f4")[::-1]]
    for rows in additions:
        nd.append(path, rows)
    assert path.stat().st_ino == inode
    assert_same(np.concatenate([ROWS, *map(np.asarray, additions)]).astype(np.float32), np.load(path))
    assert_same(mapped, ROWS)


def test_append_starts_a_missing_file(path):
    with pytest.raises(OSError, match="needed"):
        nd.append(path, np.broadcast_to(np.uint8(1), 2**50))
    assert not path.exists()
    nd.append(path, ROWS.T)
    nd.append(path, ROWS.T)
    assert_same(nd.load(path), np.concatenate([ROWS.T, ROWS.T]))


def test_append_when_the_header_has_no_room(path):
    header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (9,), }\n"
    path.write_bytes(b"\x93NUMPY\x01\x00" + bytes([len(header), 0]) + header + bytes(range(9)))
    nd.append(path, [9, 10])
    assert_same(np.load(path), np.arange(11, dtype=np.uint8))


@pytest.mark.parametrize(
    ("old", "rows", "error", "words"),
    [
        (ROWS, ROWS.T, ValueError, r"\(3, 4\) do not fit"),
        (ROWS, ROWS[0], ValueError, r"\(3,\) do not fit"),
        (ROWS, 1.0, ValueError, "at least one axis"),
        (ROWS, ROWS.astype(np.float64), TypeError, "float64 rows cannot be cast safely"),
        (np.uint8([1]), [0.5], TypeError, "cast safely"),
        (np.uint8([1]), [2, 300], ValueError, "uint8 cannot hold the value 300"),
        (ROWS.T, ROWS.T, ValueError, "Fortran"),
        (np.float32(1), ROWS[0], ValueError, "0-d"),
        (ROWS, np.broadcast_to(ROWS[0], (2**48, 3)), OSError, "needed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_append_changes_nothing(path, old, rows, error, words):
    nd.save(path, old)
    before = path.read_bytes()
    with pytest.raises(error, match=words):
        nd.append(path, rows)
    assert path.read_bytes() == before


def test_append_spares_other_files(path):
    nd.save(path, ROWS, format="npz")
    with pytest.raises(nd.FormatError, match="only an uncompressed npy"):
        nd.append(path, ROWS)
    with path.open("wb") as file:
        np.save(file, ROWS)
        np.save(file, ROWS)
    with pytest.raises(ValueError, match="second array"):
        nd.append(path, ROWS)


def test_a_killed_append_leaves_a_valid_file(path):
    nd.save(path, ROWS)
    code = """
        import os
        os.fsync = lambda fd: os.kill(os.getpid(), 9)
        nd.append(sys.argv[1], np.ones((50, 3), np.float32))
    """
    assert run_python(code, path).returncode == -9
    assert_same(ROWS, np.load(path))
    nd.append(path, ROWS)
    assert_same(nd.load(path), np.concatenate([ROWS, ROWS]))
    assert path.stat().st_size == 128 + 2 * ROWS.nbytes


def test_appends_take_turns(path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda value: nd.append(path, np.full((2, 100), value)), range(24)))
    assert_same(np.sort(nd.load(path), axis=0), np.repeat(np.arange(24), 200).reshape(48, 100))
