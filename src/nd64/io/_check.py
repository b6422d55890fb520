"""Reading a whole file to verify it, and looking for tensors with reversed bytes."""

from nd64._runtime.progress import track

from ._interface.contents import Contents
from ._interface.format import Finding
from ._interface.stored import Raw, Stored
from ._tensors.swaps import SAMPLE_SIZE, Reversed, examine
from .formats._table import NAMED


def check(contents: Contents) -> list[Finding]:
    """Raise FormatError if any tensor is unreadable, and return those that look byte-swapped."""
    tensors = [entry for entry in contents.entries if isinstance(entry, Stored)]
    with track(f"check {contents.source.name}", contents.nbytes) as advance:
        for tensor in tensors:
            tensor.verify(advance)
    # Only bytes that were copied from memory can have been left in the wrong order.
    dumps = [tensor for tensor in tensors if isinstance(tensor, Raw) or tensor.storage == "deflated"]
    return [*NAMED[contents.format].find_swaps(contents), *_find_reversed_values(dumps)]


def _find_reversed_values(tensors: list[Stored]) -> list[Finding]:
    suspects = [
        (tensor, evidence)
        for tensor in tensors
        if tensor.header.size and (evidence := examine(tensor.header.element, next(tensor.blocks())[:SAMPLE_SIZE]))
    ]
    convicted = {tensor.header.element for tensor, evidence in suspects if evidence.sufficient}
    return [
        Finding(tensor, f"{tensor.label} looks byte-swapped (a guess): {evidence.reason}", Reversed(tensor))
        for tensor, evidence in suspects
        if tensor.header.element in convicted
    ]
