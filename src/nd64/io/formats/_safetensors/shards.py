"""Sharded safetensors: a JSON index that names, for each tensor, the file that holds it."""

import json
import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from nd64.io._files.companions import Companion, FileSet
from nd64.io._files.output import Destination
from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents, check_count
from nd64.io._tensors.errors import quote
from nd64.io._tensors.tensor import Bundle, Tensor, tensor_label

from . import single
from .json_text import most_members, parse_json

SUFFIX = ".index.json"
_DEFAULT_SHARD_BYTES = 5 * 10**9


def recognises(head: bytes) -> bool:
    """Whether the bytes open a JSON object, in any encoding that editors save it in."""
    unmarked = head.lstrip(b"\xef\xbb\xbf\xff\xfe")
    return re.match(rb'[\s\x00]*\{[\s\x00]*(["}]|$)', unmarked) is not None


def _read_weight_map(source: Source) -> dict[str, str]:
    check_count(source, most_members(source, 0, source.size, depth=2))
    weight_map = parse_json(source, 0, source.size, "the JSON").get("weight_map")
    if not isinstance(weight_map, dict):
        raise source.error("this is JSON, but not a safetensors index, which has a 'weight_map' object")
    for name, location in weight_map.items():
        if not isinstance(location, str):
            raise source.error(f"the file of {tensor_label(name)} is given as {quote(location)}")
        weight_map[name] = posixpath.normpath(location)
    return weight_map


def read(source: Source, read_shard: Callable[[Source], Contents]) -> Contents:
    """PyTorch's sharded checkpoints have the same index."""
    weight_map = _read_weight_map(source)
    # Large shards are commonly links to another disk, and unlike raw data they must prove their format.
    shards = {
        location: read_shard(source.neighbour(location, links_may_leave=True))
        for location in dict.fromkeys(weight_map.values())
    }
    held = {
        (location, name): entry
        for location, shard in shards.items()
        for name, entry in zip(shard.names, shard.entries, strict=True)
    }
    for name, location in weight_map.items():
        if (location, name) not in held:
            raise source.error(f"{tensor_label(name)} is not in {quote(location)}, where the index puts it")

    entries = [held[location, name] for name, location in weight_map.items()]
    metadata = {key: value for shard in shards.values() for key, value in shard.metadata.items()}
    contents = Contents(source, "safetensors", "dict", entries, list(weight_map), "sharded", metadata, "little")
    if other := next((shard for shard in shards.values() if shard.format != contents.format), None):
        return replace(other, source=source, entries=entries, names=contents.names, version="sharded", end=None)
    return contents.unnamed_as(metadata.pop(single.CONTAINER_KEY, None))


def write(
    destination: Destination,
    bundle: Bundle,
    *,
    metadata: Mapping[str, str] | None = None,
    shard_size: int = _DEFAULT_SHARD_BYTES,
) -> None:
    if not isinstance(shard_size, int) or shard_size < 1:
        raise ValueError(f"save: shard_size must be a positive number of bytes, not {shard_size!r}")
    stem = destination.file_name("a sharded index").removesuffix(SUFFIX).removesuffix(".safetensors")
    metadata = single.full_metadata(bundle, metadata)
    groups = _group(bundle.named(), shard_size)

    shards: dict[str, Companion] = {}
    weight_map: dict[str, str] = {}
    for number, tensors in enumerate(groups, start=1):
        location = f"{stem}-{number:05}-of-{len(groups):05}.safetensors"
        header = single.encode_header(tensors, metadata)
        nbytes = sum(tensor.header.nbytes for tensor in tensors.values())
        shards[location] = Companion(nbytes, partial(single.write_file, header=header, tensors=tensors))
        weight_map |= dict.fromkeys(tensors, location)

    def write_index(places: Mapping[str, str]) -> None:
        placed = {name: places[location] for name, location in weight_map.items()}
        index = {"metadata": {"total_size": bundle.nbytes}, "weight_map": placed}
        with destination.open() as output:
            output.write(json.dumps(index, indent=2).encode() + b"\n")

    own_names = re.escape(stem) + r"-\d{5,}-of-\d{5,}\.safetensors"
    FileSet(destination, lambda index: _read_weight_map(index).values(), own_names).replace(shards, write_index)


def _group(tensors: Mapping[str, Tensor], shard_size: int) -> list[dict[str, Tensor]]:
    """Fill shards in order. A tensor larger than a shard gets one to itself."""
    groups: list[dict[str, Tensor]] = []
    room = 0
    for name, tensor in tensors.items():
        if not groups or tensor.header.nbytes > room:
            groups.append({})
            room = shard_size
        groups[-1][name] = tensor
        room -= tensor.header.nbytes
    return groups
