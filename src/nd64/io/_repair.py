"""Writing a copy of a file with its byte-swapped tensors mended."""

from ._interface.contents import Contents
from ._interface.format import Finding
from ._naming import choose_format, warn_if_misnamed
from ._save import write_bundle
from ._tensors.tensor import Bundle
from .formats._table import FORMATS, NAMED


def repair(contents: Contents, findings: list[Finding], target: str) -> None:
    """Write the mended copy, in the format of the original if we write that."""
    is_written = contents.format in FORMATS
    if patch := NAMED[contents.format].patch:
        warn_if_misnamed("repair", target, contents.format, gzips=True)
        patch(contents, findings, target)
        return
    mended = {finding.tensor: finding.mended for finding in findings}
    contents = contents.copyable()
    stored = contents.loadable("nd64 convert --name")
    tensors = [mended.get(tensor, tensor) if tensor else None for tensor in stored]
    bundle = Bundle(contents.container, contents.names, tensors)
    chosen = choose_format(contents.format if is_written else None, target, bundle.container)
    warn_if_misnamed("repair", target, chosen.name, gzips=True)
    write_bundle(
        target,
        bundle,
        chosen,
        version=contents.version if contents.version in chosen.versions else None,
        metadata=contents.metadata if "metadata" in chosen.options else None,
        compress=(is_written and any(tensor and tensor.storage == "deflated" for tensor in stored)) or None,
    )
