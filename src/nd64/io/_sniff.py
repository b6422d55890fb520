"""Saying what a file is when it is not the tensor file that its name promises."""

import codecs
import re

HEAD_BYTES = 512

_UNPACK = "; unpack it first"
_PICKLE = "a pickle or an old PyTorch checkpoint, which is never loaded; export it as safetensors or npz"
_SIGNATURES = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data; run `git lfs pull`",
    rb"/annex/objects/": "a git-annex pointer, not the data; run `git annex get`",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body|!--|meta|script)": (
        "an HTML page; the download probably failed"
    ),
    rb"(\xef\xbb\xbf)?\s*<\?xml": "an XML document; the download probably failed",
    rb"\x80[\x02-\x05]|\([dl]p[01]\n|cnumpy[\w.]*\n": _PICKLE,
    rb"\x89HDF": "an HDF5 file, which nd64 does not read",
    rb"GGUF": "a GGUF file, which nd64 does not read",
    rb"\x1f\x8b": "a gzip file" + _UNPACK,
    rb"BZh[1-9]": "a bzip2 file" + _UNPACK,
    rb"\xfd7zXZ": "an xz file" + _UNPACK,
    rb"\x28\xb5\x2f\xfd": "a Zstandard file" + _UNPACK,
    rb"7z\xbc\xaf": "a 7z archive" + _UNPACK,
    rb"(?s)\w.{256}ustar": "a tar archive" + _UNPACK,
}


def describe_foreign(head: bytes) -> str | None:
    """What a file that starts with these bytes is, if we can tell."""
    if not head:
        return "the file is empty"
    for signature, description in _SIGNATURES.items():
        if re.match(signature, head):
            return f"this is {description}"
    if not head.strip(b"\0"):
        return "it starts with nothing but zeros; it was probably never completely written"
    if re.fullmatch(rb"[^\x00-\x08\x0e-\x1f]+", head) and _is_utf8(head):
        return f"this is text, starting {head[:40].decode(errors='ignore')!r}, not a tensor file"
    return None


def is_json_object(head: bytes) -> bool:
    """Whether the bytes open a JSON object, in any encoding that editors save it in."""
    unmarked = head.lstrip(b"\xef\xbb\xbf\xff\xfe")
    return re.match(rb'[\s\x00]*\{[\s\x00]*(["}]|$)', unmarked) is not None


def _is_utf8(head: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return True
