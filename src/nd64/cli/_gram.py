"""Compute the Gram matrix, X @ X.T, of a tensor in a file. Either may be larger than memory."""

import argparse
import math

import numpy as np

from nd64._base.array import NDArray
from nd64._core import memory_room
from nd64._lazy.array import Lazy
from nd64._runtime.settings import available_memory, format_size
from nd64.io import save
from nd64.io._create import creating_npy
from nd64.io._naming import names_plain_npy, warn_if_misnamed
from nd64.linalg import syrk

from ._files import load_matrix, refuse_overwriting, report_written

_LARGE_SHARE_OF_ROOM = 1 / 4  # a larger result would crowd out the input's pages


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("-o", "--output", metavar="OUT", help="its extension picks the format; by default, print")
    parser.add_argument("--name", help="the tensor's name or position, if the file holds several")
    parser.add_argument("--transpose", action="store_true", help="compute X.T @ X, the columns' Gram matrix")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="compute on the Dask cluster at this address")


def run(arguments: argparse.Namespace) -> int:
    output, transpose = arguments.output, arguments.transpose
    if output is not None:
        refuse_overwriting(arguments.file, output)
    if arguments.scheduler is not None:
        from . import _gram_on_cluster

        return _gram_on_cluster.run(arguments)
    matrix = _as_blas_type(load_matrix("gram", arguments.file, arguments.name))
    if output is None:
        print(syrk(matrix, transpose))
        return 0

    side = matrix.shape[-1 if transpose else -2]
    shape = (*matrix.shape[:-2], side, side)
    nbytes = math.prod(shape) * matrix.itemsize
    # A large result is computed straight into its file, whose disk space is then secured before the work.
    is_large = nbytes > min(memory_room(), available_memory()) * _LARGE_SHARE_OF_ROOM
    if is_large and names_plain_npy(output):
        warn_if_misnamed("gram", output, "npy")
        with creating_npy(output, shape, matrix.dtype.name) as result:
            syrk(matrix, transpose, out=result)
            result.flush()
    else:
        save(output, syrk(matrix, transpose))
    report_written(output, f"{matrix.dtype} {shape}, {format_size(nbytes)}")
    return 0


def _as_blas_type(matrix: NDArray | Lazy) -> NDArray | Lazy:
    """Sums of squares soon overflow the narrow types, so those are widened."""
    if matrix.dtype.name in ("float32", "float64", "complex64", "complex128"):
        return matrix
    return matrix.astype(np.float64 if matrix.dtype.name.startswith(("bool", "int", "uint")) else np.float32)
