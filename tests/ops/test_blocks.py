"""`tolist` and `tobytes`, which hand NumPy a block at a time."""

import numpy as np
import pytest
from support import native_only, needs_ml_dtypes, run_python, sample

import nd64 as nd


@pytest.mark.parametrize("shape", [(), (0, 3), (2**20 + 5,), (2, 2**20 + 1), (1100, 1000), (2**20 + 1, 0)])
def test_lists_and_bytes_match_numpy(shape, rng):
    for layout in ("c", "fortran"):
        x = sample(rng, shape, "int8", layout)
        assert nd.asarray(x).tolist() == x.tolist()
        assert nd.asarray(x).tobytes() == x.tobytes()


@native_only
@pytest.mark.parametrize("method", ["tolist", "tobytes"])
def test_a_signal_is_handled_before_the_end(method):
    """The handler changes the source, which shows in the result only if it ran while that was being made."""
    run_python(
        """
        import signal
        source = np.zeros(1, np.uint8)
        convert = getattr(nd.broadcast_to(source, (30_000_000,)), sys.argv[1])
        signal.signal(signal.SIGALRM, lambda *_: np.add(source, 1, out=source))
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        values = convert()
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert len(set(values[::100_000])) > 2
        """,
        method,
    )


@native_only
def test_the_bytes_of_a_mapped_file_are_resident_once(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(2**25))
    run_python(
        """
        with nd.config(memory_limit=16 << 20):
            x, before = nd.load(sys.argv[1], mmap="r"), peak_mib()
            assert len(x.tobytes()) == 256 << 20
        assert peak_mib() - before < 256 + 96, peak_mib() - before
        """,
        tmp_path / "x.npy",
    )
    (tmp_path / "x.npy").unlink()


@needs_ml_dtypes
def test_map_blocks_may_return_float8():
    x = nd.reshape(nd.arange(12.0), (4, 3))
    cast = nd.map_blocks(lambda rows: nd.astype(rows, nd.float8_e4m3fn), x)
    assert (cast.dtype, cast.tolist()) == (nd.float8_e4m3fn, x.tolist())


def test_map_blocks_with_several_results_and_blocks_of_a_given_height():
    x, heights = nd.arange(20.0).reshape(10, 2), []
    sums, signs = nd.map_blocks(lambda rows: heights.append(len(rows)) or (rows.sum(1), rows > 2), x, block_rows=4)
    assert (heights, sums.tolist(), signs.tolist()) == ([4, 4, 2], x.sum(1).tolist(), (x > 2).tolist())
    assert nd.map_blocks(lambda rows: (rows,), x)[0].tolist() == x.tolist()
    assert nd.map_blocks(lambda rows: tuple(float(row[1]) for row in rows), x).tolist() == x[:, 1].tolist()


def test_map_blocks_may_exchange_its_arrays():
    a, b = nd.arange(9), nd.zeros(9, dtype=nd.int64)
    assert nd.map_blocks(lambda x, y: (y, x), a, b, out=(a, b), block_rows=2)[1] is b
    assert (a.tolist(), b.tolist()) == ([0] * 9, list(range(9)))


@pytest.mark.parametrize(
    ("fn", "options", "message"),
    [
        (lambda x: x, {"block_rows": 0}, "block_rows must be positive"),
        (lambda x: (x, x), {"out": np.empty(9, int)}, "2 results, but out has 1"),
        (lambda x: (x, x) if len(x) == 1 else (x, x, x), {}, "2 results and then 3"),
        (lambda x: (x, x[:1]), {}, r"shape \(1,\) for rows 1 to 9"),
    ],
)
def test_map_blocks_refuses(fn, options, message):
    with pytest.raises(ValueError, match=message):
        nd.map_blocks(fn, nd.arange(9), **options)
