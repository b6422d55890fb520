"""Linear algebra: the array API's extension, and a few functions of BLAS and NumPy.

Functions work on the last two axes, and the axes before them are a stack. They compute in the input's own
precision: float32 for the smaller floats, and float64 for integers. `LinAlgError` is NumPy's.
"""

from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError

from nd64._base.missing import no_such_name
from nd64._ops.products import gemm, matmul, syrk, tensordot, vecdot
from nd64._ops.views import diagonal, matrix_transpose
from nd64.linalg._chains import multi_dot
from nd64.linalg._decompositions import (
    EighResult,
    EigResult,
    QRResult,
    SVDResult,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    qr,
    svd,
    svdvals,
)
from nd64.linalg._leading import PCAResult, pca, truncated_svd
from nd64.linalg._least_squares import LstsqResult, lstsq, matrix_rank, pinv
from nd64.linalg._norms import cond, matrix_norm, norm, vector_norm
from nd64.linalg._systems import SlogdetResult, cho_solve, cholesky, det, inv, matrix_power, slogdet, solve, trmm, trsm
from nd64.linalg._vectors import cross, outer, trace

__all__ = [
    "EigResult",
    "EighResult",
    "LinAlgError",
    "LstsqResult",
    "PCAResult",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "cho_solve",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "gemm",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pca",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "syrk",
    "tensordot",
    "trace",
    "trmm",
    "trsm",
    "truncated_svd",
    "vecdot",
    "vector_norm",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise no_such_name("linalg", name)
