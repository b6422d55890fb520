"""PyTorch's checkpoints: a pickle that describes the tensors, and the storages that they are views of."""

import re

from nd64.io._interface.contents import Contents
from nd64.io._interface.format import Format, on_first_use
from nd64.io._zip.reader import Archive

_MAGIC = 0x1950A86A20F9469CFC6C  # the first pickle of the layout before zips, in any protocol
_START = rb"(?s)\x80.(\x95.{8})?\x8a\n%s|L%dL" % (re.escape(_MAGIC.to_bytes(10, "little")), _MAGIC)

FORMAT = Format(
    name="pytorch",
    recognises=lambda head: re.match(_START, head) is not None,
    read=on_first_use(__name__, "layouts.read_legacy"),
)


def read_zip(archive: Archive) -> Contents | None:
    pickles = [member for member in archive.members if member.base_name == "data.pkl"]
    if not pickles:
        return None
    from .layouts import read_zipped

    return read_zipped(archive, min(pickles, key=lambda member: len(member.name)))
