"""`nd64 gram --scheduler`: the same job, done by the workers of a Dask cluster."""

# mypy: allow-untyped-calls

import argparse
import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from nd64 import dask as nd_dask  # first, for its advice if Dask is missing

# isort: split
import dask.array as da
from distributed import Client, KilledWorker, Security
from distributed.client import FutureCancelledError
from distributed.comm.addressing import get_address_host_port
from distributed.comm.core import connect

from nd64._runtime.settings import format_size
from nd64.dask._load import in_chunks, locate
from nd64.io import save
from nd64.io._naming import names_plain_npy
from nd64.io._open import open_contents

from ._files import report_written, select

_PATIENCE_SECONDS = 5  # a scheduler that is up answers well within this
_NOISY_LOGGERS = ("asyncio", "distributed", "distributed.client")  # they add tracebacks to our one line


async def _greet(address: str) -> None:
    """A client's own timeout leaves out the handshake, so it would wait for ever on a silent port."""
    get_address_host_port(address)
    options = Security().get_connection_args("client")
    connection = await asyncio.wait_for(connect(address, **options), _PATIENCE_SECONDS)
    await connection.close()


@contextmanager
def _connected(address: str) -> Iterator[None]:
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


def _as_blas_type(matrix: da.Array) -> da.Array:
    """Floats narrower than float32 would soon overflow. Integers give float64 in any case."""
    return matrix if matrix.dtype.kind in "biu" or matrix.itemsize >= 4 else matrix.astype("float32")


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    with open_contents("gram", arguments.file) as found:
        tensor = locate(select(found, None if arguments.name is None else [arguments.name]), "--name")
    if tensor.ndim < 2:
        raise ValueError(f"{arguments.file}: the tensor has shape {tensor.shape}, but gram needs a matrix")

    with _connected(arguments.scheduler):
        gram = nd_dask.syrk(_as_blas_type(in_chunks(tensor, "auto")), arguments.transpose)
        if output is None:
            print(gram.compute())
            return 0
        if names_plain_npy(output):
            nd_dask.save(output, gram)
        else:
            save(output, gram.compute())
    report_written(output, f"{gram.dtype} {gram.shape}, {format_size(int(gram.nbytes))}")
    return 0
