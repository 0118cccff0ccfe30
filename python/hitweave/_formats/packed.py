"""Text that is packed with xz or zstd."""

import io
import lzma
from typing import Any, BinaryIO


class _Xz(io.RawIOBase):
    """lzma.open would take a corrupt member for the end of the file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._member = file, lzma.LZMADecompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            if self._member.eof:
                packed = self._member.unused_data.lstrip(b"\0")
                while not packed and (more := self._file.read(1 << 16)):
                    packed = more.lstrip(b"\0")  # zeros may pad a member
                if not packed:
                    return 0
                self._member = lzma.LZMADecompressor()
            elif (
                not (packed := self._file.read(1 << 16) if self._member.needs_input else b"")
                and self._member.needs_input
            ):
                raise EOFError("it is truncated")
            data = self._member.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)


def unpacked(file: BinaryIO, ending: str) -> Any:
    if ending == ".xz":
        return io.BufferedReader(_Xz(file))
    import pyarrow as pa

    return pa.CompressedInputStream(file, "zstd")
