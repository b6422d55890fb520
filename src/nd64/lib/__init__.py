"""What NumPy keeps in `numpy.lib`."""

from nd64.lib import stride_tricks

__all__ = ["stride_tricks"]
