"""What the commands that take `--scheduler` have in common."""

# mypy: allow-untyped-calls

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from nd64.dask._load import in_chunks, locate  # first, for its advice if Dask is missing

# isort: split
import dask.array as da
from distributed import Client, KilledWorker, Security
from distributed.client import FutureCancelledError
from distributed.comm.addressing import get_address_host_port
from distributed.comm.core import connect

from nd64.io._open import open_contents

from ._files import keys_of, require_axes

_PATIENCE_SECONDS = 5  # a scheduler that is up answers well within this
_NOISY_LOGGERS = ("asyncio", "distributed", "distributed.client")  # they add tracebacks to our one line


async def _greet(address: str) -> None:
    """A client's own timeout leaves out the handshake, so it would wait for ever on a silent port."""
    get_address_host_port(address)
    options = Security().get_connection_args("client")
    connection = await asyncio.wait_for(connect(address, **options), _PATIENCE_SECONDS)
    await connection.close()


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Make a cluster the place where Dask computes, and its failures ones that the command line reports."""
    for logger in _NOISY_LOGGERS:
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        asyncio.run(_greet(address))
    except OSError:
        raise ConnectionError(f"no Dask scheduler answered at {address} in {_PATIENCE_SECONDS} seconds") from None
    except ValueError as error:
        raise ValueError(f"{address!r} is not a scheduler's address, such as tcp://host:8786: {error}") from None
    with Client(address, timeout=_PATIENCE_SECONDS) as client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise ConnectionError(f"the scheduler at {address} has no workers; run `dask worker`") from None
        try:
            yield
        except KilledWorker:
            raise MemoryError(f"workers of {address} keep dying on one task; they may need more memory") from None
        except FutureCancelledError as error:
            raise ConnectionError(f"the scheduler at {address} dropped the job: {error.reason}") from None


def load_chunks(command: str, file: str, name: str | None, option: str = "--name", least_axes: int = 2) -> da.Array:
    with open_contents(command, file) as contents:
        tensor = locate(file, contents, keys_of(contents, None if name is None else [name]), option)
    require_axes(command, f"{file}: the tensor", tensor.shape, least_axes)
    return in_chunks(tensor, "auto")
