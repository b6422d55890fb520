"""GGUF's quantized tensors: blocks of small integers with their scales, which `gguf` expands to float32."""

import warnings
from typing import Any

import numpy as np

from nd64.io._files.source import Source
from nd64.io._interface.format import Extra
from nd64.io._interface.sequential import Sequential
from nd64.io._interface.stored import Unsupported
from nd64.io._tensors.elements import ELEMENTS, NATIVE, ByteOrder
from nd64.io._tensors.swaps import SAMPLE_SIZE, examine
from nd64.io._tensors.tensor import Block, Header

_EXTRA = Extra("gguf", "gguf")
_STEP = 1 << 16  # values expanded at once, whose temporaries then stay in the cache

# Where a block's float16 scales are, for the types that have no other field wider than a byte. `gguf` reads them in
# the host's order.
_SCALES_AT = {
    **{"Q4_0": [0], "Q4_1": [0, 2], "Q8_0": [0], "IQ4_NL": [0], "TQ1_0": [52], "TQ2_0": [64], "MXFP4": [], "NVFP4": []},
    **{"Q2_K": [80, 82], "Q3_K": [108], "Q4_K": [0, 2], "Q5_K": [0, 2], "Q6_K": [208]},
}


class Quantized(Sequential):
    divisible = True

    def __init__(
        self, kind: Any, source: Source, label: str, header: Header, offset: int, byteorder: ByteOrder
    ) -> None:
        from gguf import GGML_QUANT_SIZES

        super().__init__(source, label, header, byteorder)
        self.storage, self._kind = kind.name, kind
        self._block_values, self._block_bytes = GGML_QUANT_SIZES[kind]
        if not header.shape or header.shape[-1] % self._block_values:
            raise source.error(f"{label} has the shape {header.shape}, whose rows are not whole blocks of {kind.name}")
        self.offset, self.end = offset, offset + header.size // self._block_values * self._block_bytes
        source.require(offset, self.end - offset, label)
        if byteorder == "big" and self._has_reversed_scales():
            message = f"{source.name} is big-endian, but its scales look little-endian and are read so"
            warnings.warn(message, stacklevel=1)
            self.byteorder = "little"

    def _read_blocks(self, first: int, stop: int) -> Block:
        blocks = np.empty((stop - first, self._block_bytes), np.uint8)
        self.source.read_into(blocks.ravel().data, self.offset + first * self._block_bytes)
        return blocks

    def _has_reversed_scales(self) -> bool:
        """`gguf`'s writer marks a file as big-endian, but leaves quantized blocks as the host made them."""
        blocks = self._read_blocks(0, min(self.header.size, SAMPLE_SIZE) // self._block_values)
        scales = [blocks[:, at : at + 2].copy().view(">f2").ravel() for at in _SCALES_AT.get(self.storage, [])]
        return bool(scales) and examine(ELEMENTS["float16"], np.concatenate(scales)) is not None

    def _run(self, start: int, stop: int) -> Block:
        from gguf import dequantize

        first, per_step = start // self._block_values, _STEP // self._block_values
        blocks = self._read_blocks(first, -(-stop // self._block_values))
        for at in _SCALES_AT[self.storage] if self.byteorder != NATIVE else ():
            blocks[:, [at, at + 1]] = blocks[:, [at + 1, at]]
        values = np.empty((len(blocks), self._block_values), np.float32)
        with np.errstate(all="ignore"):
            for at in range(0, len(blocks), per_step):
                values[at : at + per_step].ravel()[:] = dequantize(blocks[at : at + per_step].ravel(), self._kind)
        return values.ravel()[start - first * self._block_values :][: stop - start]


def quantized(
    code: int, source: Source, label: str, header: Header, offset: int, byteorder: ByteOrder
) -> Quantized | Unsupported:
    _EXTRA.require(f"{source.name}: a quantized tensor")
    from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, dequantize

    try:
        kind = GGMLQuantizationType(code)
        dequantize(np.zeros(GGML_QUANT_SIZES[kind][1], np.uint8), kind)
    except (ValueError, NotImplementedError):
        return Unsupported(
            source, label, f"type {code}", header.shape, f"has the type {code}, which gguf cannot expand"
        )
    if byteorder != NATIVE and kind.name not in _SCALES_AT:
        reason = f"is {kind.name}, which gguf can expand only on a {byteorder}-endian host"
        return Unsupported(source, label, kind.name, header.shape, reason)
    return Quantized(kind, source, label, header, offset, byteorder)
