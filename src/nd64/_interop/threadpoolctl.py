"""The pool as threadpoolctl sees it: a BLAS, since that is what scikit-learn and others ask it to limit."""

from threadpoolctl import LibController, register  # type: ignore[import-untyped]

from nd64 import _core


class PoolController(LibController):  # type: ignore[misc]
    user_api = "blas"
    internal_api = "nd64"
    # A controller is found by a loaded file. Our OpenBLAS only stands for the pool here, and stays on one thread.
    filename_prefixes = ("libnd64_blas",)

    def get_num_threads(self) -> int:
        return _core.threads()

    def set_num_threads(self, num_threads: int) -> None:
        _core.set_threads(num_threads)

    def get_version(self) -> str:
        return _core.VERSION


register(PoolController)
