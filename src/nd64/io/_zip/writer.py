"""Writing a zip with aligned members.

`zipfile` would do most of this, but its zip64 records differ between patch releases of Python, and the same
call must write the same bytes everywhere.
"""

import struct
import zlib
from collections.abc import Iterable

from nd64.io._files.output import Output

LOCAL_SIGNATURE = b"PK\x03\x04"
DIRECTORY_SIGNATURE = b"PK\x01\x02"
END_SIGNATURE = b"PK\x05\x06"
END_64_SIGNATURE = b"PK\x06\x06"
LOCAL_HEADER = struct.Struct("<4s5H3I2H")
DIRECTORY_ENTRY = struct.Struct("<4s6H3I5H2I")
END = struct.Struct("<4s4H2IH")
END_64 = struct.Struct("<4sQ2H2I4Q")
LOCATOR_64 = struct.Struct("<4sIQI")
MAX_NAME_BYTES = 0xFFFF

_ZIP64_FROM = (1 << 31) - 1  # not 4 GiB, since some readers take the narrow fields as signed
_WIDE_32, _WIDE_16 = 0xFFFFFFFF, 0xFFFF
_EXTRA_ZIP64, _EXTRA_ALIGNMENT = 0x0001, 0xD935
_VERSION, _VERSION_64, _MADE_ON_UNIX = 20, 45, 3 << 8
_UTF8_NAMES = 1 << 11
_STORED, _DEFLATED = 0, 8
_TIME, _DATE = 0, (1 << 5) | 1  # the start of 1980, the earliest that a zip can say
_PERMISSIONS = 0o100644 << 16


class ZipWriter:
    """Writes members to a seekable output, then the directory."""

    def __init__(self, output: Output, *, deflate: bool, alignment: int) -> None:
        self._output = output
        self._method = _DEFLATED if deflate else _STORED
        self._alignment = alignment
        self._directory: list[bytes] = []

    def add(self, name: str, size: int, content: Iterable[bytes | memoryview]) -> None:
        output, encoded_name = self._output, name.encode()
        start = output.offset
        # Deflate can make data slightly longer, and the header's length must be settled before the data.
        wide = start + size + size // 100 >= _ZIP64_FROM
        output.write(self._local_header(encoded_name, start, wide, 0, 0, 0))
        data_start = output.offset
        crc = self._write_content(content)
        stored_size = output.offset - data_start
        output.patch(start, self._local_header(encoded_name, start, wide, crc, stored_size, size))

        extra = struct.pack("<2H3Q", _EXTRA_ZIP64, 24, size, stored_size, start) if wide else b""
        fields = self._shared_fields(wide, crc, stored_size, size)
        lengths = len(encoded_name), len(extra), 0
        place = 0, 0, _PERMISSIONS, _WIDE_32 if wide else start
        entry = DIRECTORY_ENTRY.pack(DIRECTORY_SIGNATURE, _MADE_ON_UNIX | _VERSION_64, *fields, *lengths, *place)
        self._directory.append(entry + encoded_name + extra)

    def finish(self, comment: bytes) -> None:
        output, count = self._output, len(self._directory)
        start = output.offset
        output.write(b"".join(self._directory))
        end = output.offset
        totals = count, count, end - start, start
        if count >= _WIDE_16 or end >= _ZIP64_FROM:
            output.write(END_64.pack(END_64_SIGNATURE, END_64.size - 12, _VERSION_64, _VERSION_64, 0, 0, *totals))
            output.write(LOCATOR_64.pack(b"PK\x06\x07", 0, end, 1))
            totals = _WIDE_16, _WIDE_16, _WIDE_32, _WIDE_32
        output.write(END.pack(END_SIGNATURE, 0, 0, *totals, len(comment)) + comment)

    def _write_content(self, content: Iterable[bytes | memoryview]) -> int:
        deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS) if self._method == _DEFLATED else None
        crc = 0
        for data in content:
            crc = zlib.crc32(data, crc)
            self._output.write(deflater.compress(data) if deflater else data)
        if deflater:
            self._output.write(deflater.flush())
        return crc

    def _shared_fields(self, wide: bool, crc: int, stored_size: int, size: int) -> tuple[int, ...]:
        sizes = (_WIDE_32, _WIDE_32) if wide else (stored_size, size)
        return _VERSION_64 if wide else _VERSION, _UTF8_NAMES, self._method, _TIME, _DATE, crc, *sizes

    def _local_header(self, name: bytes, start: int, wide: bool, crc: int, stored_size: int, size: int) -> bytes:
        extra = struct.pack("<2H2Q", _EXTRA_ZIP64, 16, size, stored_size) if wide else b""
        if self._method == _STORED:
            padding = -(start + LOCAL_HEADER.size + len(name) + len(extra) + 6) % self._alignment
            extra += struct.pack("<3H", _EXTRA_ALIGNMENT, 2 + padding, self._alignment) + bytes(padding)
        fields = self._shared_fields(wide, crc, stored_size, size)
        return LOCAL_HEADER.pack(LOCAL_SIGNATURE, *fields, len(name), len(extra)) + name + extra
