"""Mending a model's tensors where they lie."""

import os
import re
from collections.abc import Iterator
from functools import partial

from nd64._runtime.progress import track
from nd64.io._files.companions import Companion, FileSet
from nd64.io._files.output import Destination, Output, is_gzip_name
from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents
from nd64.io._interface.format import Finding
from nd64.io._interface.stored import Raw, Stored
from nd64.io._tensors.tensor import BLOCK_BYTES

from .protobuf import encode_varint
from .reader import external_locations
from .tensor import Repeated

_VARINT = re.compile(rb"[\x80-\xff]*[\x00-\x7f]")


def patch_model(contents: Contents, findings: list[Finding], target: str) -> None:
    """Copy the bytes and overwrite only the mended values, so that the graph is kept exactly."""
    model, folder = contents.source, os.path.dirname(target)
    companions = {}
    sources = dict.fromkeys(entry.source for entry in contents.entries if isinstance(entry, Stored))
    external = [source for source in sources if source is not model]
    for data in external:
        location = os.path.relpath(data.name, os.path.dirname(model.name) or ".")
        path = os.path.join(folder, location)
        if not os.path.lexists(path):
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            companions[location] = Companion(data.size, partial(_copy_mended, source=data, findings=findings))
        elif not os.path.samefile(path, data.name) or any(found.tensor.source is data for found in findings):
            raise ValueError(f"repair: the copy needs its own {path}, which exists; write it to another folder")

    with track(f"save {target}", model.size + sum(data.nbytes for data in companions.values())) as advance:
        destination = Destination(target, advance, gzipped=is_gzip_name(target))

        def write_model(_: object = None) -> None:
            with destination.open(model.size, seekable=True) as output:
                _copy_mended(output, model, findings)

        if external:
            destination.file_name("a model with external data")
            FileSet(destination, external_locations).replace(companions, write_model)
        else:
            write_model()


def _copy_mended(output: Output, source: Source, findings: list[Finding]) -> None:
    for offset in range(0, source.size, BLOCK_BYTES):
        block = source.read(offset, min(BLOCK_BYTES, source.size - offset), "the copy")
        output.write(block)
        output.advance(len(block))
    for finding in findings:
        if finding.tensor.source is source:
            for offset, data in _patches(finding):
                output.patch(offset, data)


def _patches(finding: Finding) -> Iterator[tuple[int, bytes]]:
    tensor = finding.tensor
    if isinstance(tensor, Raw):
        offset = tensor.offset
        for data in finding.mended.encoded("little"):
            yield offset, bytes(data)
            offset += len(data)
        return
    # Mended extents are smaller, and a varint may be padded, so each fits the place of the old one.
    assert isinstance(tensor, Repeated)
    values = (int(value) for block in finding.mended.blocks() for value in block)
    for run in tensor.runs():
        for old in _VARINT.finditer(tensor.source.read(run.start, run.end - run.start, tensor.label)):
            if (value := next(values)) > 0:
                yield run.start + old.start(), encode_varint(value, width=len(old[0]))
