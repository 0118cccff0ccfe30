"""Messages of a header in JSON and a frame for each column, as docs/live.md describes them."""

import json
import pathlib
import time
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import zmq

from hitweave._columns import Array, Path
from hitweave._core import Error, InputError

PROTOCOL_VERSION = 1
SILENCE_SECONDS = 1.0  # after which a client asks where it stands, as its connection may have been lost
LEAVING_SECONDS = 3.0  # how long a client that leaves waits for the answer

Header: TypeAlias = dict[str, Any]
Columns: TypeAlias = dict[str, dict[str, Array]]


def _key_in(folder: Path, name: str) -> bytes:
    path = pathlib.Path(folder, name)
    try:
        key = path.read_text("utf-8-sig").strip().encode()
    except (OSError, UnicodeError) as cause:
        raise InputError(f"cannot read the key {path}: {cause}") from None
    if len(key) != 40:
        raise InputError(f"{path} is no key: it must have 40 characters of Z85, as `hitweave keys` writes")
    return key


def frames_of(header: Header, tables: Mapping[str, Mapping[str, Array]] | None = None) -> list[bytes]:
    """The columns are copied, so their arrays may change afterwards."""
    columns = [(table, name, values) for table, own in (tables or {}).items() for name, values in own.items()]
    described = [[table, name, values.dtype.name] for table, name, values in columns]
    text = json.dumps({"hitweave": PROTOCOL_VERSION, **header, "columns": described})
    return [text.encode(), *(values.tobytes() for _, _, values in columns)]


class Connection:
    def __init__(self, address: str | int, keys: Path | None, key: str, timeout: float | None) -> None:
        text = str(address)
        self.address = text if "://" in text else f"tcp://{'' if ':' in text else '127.0.0.1:'}{text}"
        self.timeout, self._heard = timeout, time.monotonic()
        curve = None if keys is None else [_key_in(keys, "server.public"), _key_in(keys, f"{key}.secret")]
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.set(zmq.LINGER, 0)
        self._socket.set(zmq.IPV6, "[" in text)
        try:
            if curve:
                self._socket.set(zmq.CURVE_SERVERKEY, curve[0])
                self._socket.set(zmq.CURVE_SECRETKEY, curve[1])
                self._socket.set(zmq.CURVE_PUBLICKEY, zmq.curve_public(curve[1]))
            self._socket.connect(self.address)
        except zmq.ZMQError as cause:
            self._socket.close()
            raise InputError(f"cannot connect to {self.address}: {cause}") from None

    def send(self, frames: list[bytes]) -> bool:
        """False if so much is queued already that the server cannot be there."""
        try:
            self._socket.send_multipart(frames, zmq.DONTWAIT, copy=False)
        except zmq.Again:
            return False
        return True

    def begin_to_wait(self) -> None:
        self._heard = time.monotonic()

    def receive(self, seconds: float = SILENCE_SECONDS) -> tuple[Header, Columns] | None:
        """Nothing after so many seconds. Raises if the server has been silent for longer than the timeout."""
        if not self._socket.poll(round(1000 * min(seconds, self.timeout or seconds))):
            if seconds > 0 and self.timeout is not None and time.monotonic() - self._heard >= self.timeout:
                raise Error(
                    f"{self.address} has not answered for {self.timeout:g} s. Is the server running, are the keys "
                    "right, and does it have a consumer?"
                )
            return None
        self._heard = time.monotonic()
        first, *frames = self._socket.recv_multipart(copy=False)
        header = json.loads(first.bytes)
        tables: Columns = {}
        for (table, name, kind), frame in zip(header.get("columns", []), frames, strict=True):
            tables.setdefault(table, {})[name] = np.require(np.frombuffer(frame.buffer, kind), requirements="A")
        return header, tables

    @property
    def is_closed(self) -> bool:
        return bool(self._socket.closed)

    def leave(self, **fields: Any) -> None:
        """Closes once the server has answered, as a process that exits loses the messages that it has queued.

        A server that has ended does not answer, which is no error.
        """
        self.timeout = None
        try:
            self.send(frames_of({"type": "leave", **fields}))
            while (reply := self.receive(LEAVING_SECONDS)) is not None and reply[0]["type"] not in ("left", "refused"):
                pass
        finally:
            self.close()

    def close(self) -> None:
        self._socket.close()
