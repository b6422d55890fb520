"""Saying what a file is when it is not the tensor file that its name promises."""

import codecs
import re

_UNREAD = ", which nd64 does not read"
_UNPACK = "; unpack it first"
_PICKLE = "a pickle that is not a PyTorch checkpoint, and is never loaded; export it as safetensors or npz"
_MATLAB = _UNREAD + "; scipy.io.loadmat(path) does"
_PANDAS = _UNREAD + "; pandas.read_{}(path).to_numpy() does"
_SIGNATURES = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data; run `git lfs pull`",
    rb"/annex/objects/": "a git-annex pointer, not the data; run `git annex get`",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body|!--|meta|script)": (
        "an HTML page; the download probably failed"
    ),
    rb"(\xef\xbb\xbf)?\s*<\?xml": "an XML document; the download probably failed",
    rb"\x80[\x02-\x05]|\([dl]p[01]\n|cnumpy[\w.]*\n": _PICKLE,
    rb"CDF[\x01\x02\x05]": "a netCDF file older than NetCDF-4" + _UNREAD + "; xarray.open_dataset(path) does",
    rb"(?s).{4}TFL3": "a TensorFlow Lite model" + _UNREAD,
    rb"MATLAB \d\.\d MAT-file": "a MATLAB file older than 7.3" + _MATLAB,
    # Version 4 has no magic: a type, two extents, a flag and a name's length, in either order, then the name.
    rb"(?s)(.\0{3}.{8}[\0\1]\0{3}.\0{3}|\0\0[\3\4]..{8}\0{3}[\0\1]\0{3}.)[A-Za-z]\w*\0": "a MATLAB 4 file" + _MATLAB,
    rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x08]": "an IDX file" + _UNREAD + "; idx2numpy.convert_from_file(path) does",
    rb"PAR1": "a Parquet file" + _PANDAS.format("parquet"),
    rb"ARROW1": "an Arrow file" + _PANDAS.format("feather"),
    rb"SIMPLE  =": "a FITS file" + _UNREAD,
    rb"II[*+]\0|MM\0[*+]": "a TIFF image" + _UNREAD,
    rb"\xff\xfe([\t-~]\0){2}|\xfe\xff(\0[\t-~]){2}": "UTF-16 text, such as a CSV file" + _PANDAS.format("csv"),
    rb"\x1f\x8b": "a gzip file" + _UNPACK,
    rb"BZh[1-9]": "a bzip2 file" + _UNPACK,
    rb"\xfd7zXZ": "an xz file" + _UNPACK,
    rb"\x28\xb5\x2f\xfd": "a Zstandard file" + _UNPACK,
    rb"7z\xbc\xaf": "a 7z archive" + _UNPACK,
    rb"(?s)\w.{256}ustar": "a tar archive" + _UNPACK,
}
# A number beside a separator, a line that is only numbers, or a long row of headings.
_TABLE = rb'(?m)\d"?[,;\t]|[,;\t] ?"?[-+.]?\d|^[-+. \deE]*\d\r?$|^([^,\n]+,){8}'


def describe_foreign(head: bytes) -> str | None:
    """What a file that starts with these bytes is, if we can tell."""
    if not head:
        return "the file is empty"
    for signature, description in _SIGNATURES.items():
        if re.match(signature, head):
            return f"this is {description}"
    if not head.strip(b"\0"):
        return "it starts with nothing but zeros; it was probably never completely written"
    is_plain = re.fullmatch(rb"[^\x00-\x08\x0e-\x1f]+", head)
    if is_plain and re.search(_TABLE, head):
        return "this is a CSV file or another table in text" + _PANDAS.format("csv")
    if is_plain and _is_utf8(head):
        return f"this is text, starting {head[:40].decode(errors='ignore')!r}, not a tensor file"
    return None


def _is_utf8(head: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return True
