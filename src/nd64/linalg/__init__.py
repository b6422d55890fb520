"""Linear algebra."""

from nd64._products import gemm, matmul, syrk, tensordot, vecdot
from nd64._views import diagonal, matrix_transpose

__all__ = ["diagonal", "gemm", "matmul", "matrix_transpose", "syrk", "tensordot", "vecdot"]
