"""Writing a copy of a file with its byte-swapped tensors mended."""

import os
import re
from collections.abc import Iterator
from functools import partial

from nd64._progress import track

from ._check import Finding
from ._contents import Contents
from ._formats import choose_format
from ._mxnet import VERSIONS
from ._onnx_tensor import Repeated
from ._output import Companion, Destination, Output
from ._protobuf import encode_varint
from ._save import write_bundle
from ._source import Source
from ._stored import Raw, Stored
from ._tensor import BLOCK_BYTES, Bundle

_VARINT = re.compile(rb"[\x80-\xff]*[\x00-\x7f]")


def repair(contents: Contents, findings: list[Finding], target: str) -> None:
    """Write the mended copy, in the format of the original."""
    if contents.format == "onnx":
        _patch_model(contents, findings, target)
        return
    mended = {finding.tensor: finding.mended for finding in findings}
    stored = contents.loadable("nd64 convert --name")
    tensors = [mended.get(tensor, tensor) if tensor else None for tensor in stored]
    bundle = Bundle(contents.container, contents.names, tensors)
    write_bundle(
        target,
        bundle,
        choose_format(contents.format, target, bundle.container),
        version=contents.version if contents.version in VERSIONS else None,
        metadata=contents.metadata or None,
        compress=any(tensor and tensor.storage == "deflated" for tensor in stored) or None,
    )


def _patch_model(contents: Contents, findings: list[Finding], target: str) -> None:
    """Copy the bytes and overwrite only the mended values, so that the graph is kept exactly."""
    model, folder = contents.source, os.path.dirname(target)
    companions = {}
    for data in dict.fromkeys(entry.source for entry in contents.entries if isinstance(entry, Stored)):
        if data is model:
            continue
        location = os.path.relpath(data.name, os.path.dirname(model.name) or ".")
        path = os.path.join(folder, location)
        if not os.path.lexists(path):
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            companions[location] = Companion(data.size, partial(_copy_mended, source=data, findings=findings))
        elif not os.path.samefile(path, data.name) or any(found.tensor.source is data for found in findings):
            raise ValueError(f"repair: the copy needs its own {path}, which exists; write it to another folder")

    with track(f"save {target}", model.size + sum(data.nbytes for data in companions.values())) as advance:
        destination = Destination(target, advance)
        destination.file_name("a repaired model")
        destination.write_with_companions(companions, lambda output, _: _copy_mended(output, model, findings))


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
