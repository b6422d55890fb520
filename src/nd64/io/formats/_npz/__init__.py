"""A zip of npy members, as NumPy, SciPy's sparse matrices and MXNet 2 use it."""

from nd64.io._interface.format import WritableFormat
from nd64.io.formats import _npy

from . import members
from .zip_writer import END_SIGNATURE, LOCAL_SIGNATURE

FORMAT = WritableFormat(
    name="npz",
    recognises=lambda head: head.startswith((LOCAL_SIGNATURE, END_SIGNATURE)),
    read=members.read,
    extensions=(".npz",),
    dtypes=_npy.DTYPES,
    write=members.write,
    options=("byteorder", "compress"),
    can_be_filled=False,
)
