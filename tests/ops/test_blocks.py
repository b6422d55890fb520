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
