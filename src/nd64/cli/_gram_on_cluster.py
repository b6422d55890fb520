"""`nd64 gram --scheduler`: the same job, done by the workers of a Dask cluster."""

# mypy: allow-untyped-calls

import argparse

from nd64 import dask as nd_dask  # first, for its advice if Dask is missing

# isort: split
import dask.array as da

from nd64._runtime.settings import format_size
from nd64.io import save
from nd64.io._naming import names_plain_npy

from ._cluster import connected, load_chunks
from ._files import report_written


def _as_blas_type(matrix: da.Array) -> da.Array:
    """Floats narrower than float32 would soon overflow. Integers give float64 in any case."""
    return matrix if matrix.dtype.kind in "biu" or matrix.itemsize >= 4 else matrix.astype("float32")


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    matrix = load_chunks("gram", arguments.file, arguments.name)
    with connected(arguments.scheduler):
        gram = nd_dask.syrk(_as_blas_type(matrix), arguments.transpose)
        if output is None:
            print(gram.compute())
            return 0
        if names_plain_npy(output):
            nd_dask.save(output, gram)
        else:
            save(output, gram.compute())
    report_written(output, f"{gram.dtype} {gram.shape}, {format_size(int(gram.nbytes))}")
    return 0
