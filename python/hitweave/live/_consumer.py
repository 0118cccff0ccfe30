"""Receiving a server's results."""

import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from hitweave._columns import Path
from hitweave._core import Error, InputError
from hitweave._health import Health
from hitweave._tables import Provenance, Tables
from hitweave.live._connection import SILENCE_SECONDS, Columns, Connection, Header, frames_of


class Result(Tables):
    """The tables of one batch. `sequence` counts the server's results from 0.

    A batch that could not be reconstructed has no tables, and the reason in `failure`. The `health` has the server's
    verdict on its latest hits.
    """

    def __init__(self, header: Header, tables: Columns) -> None:
        super().__init__(tables, header.get("detector", ""))
        self.sequence: int = header["sequence"]
        self.failure: str = header.get("reason", "")
        self.is_stream: bool = header.get("stream", False)
        self.ends_stream: bool = header.get("ends", False)
        self.health = Health(header.get("verdict", "unjudged"), {}, [])
        self.provenance = Provenance(time_origins_ns=[header["origin_ns"]] if header.get("origin_ns") else [])


class Consumer:
    """Yields the results from the address that `hitweave serve --publish` names, until the server ends.

    A result is acknowledged when the next one is asked for. The server keeps the others under this consumer's `name`,
    so after a crash it goes on where it was, or at the sequence number `start`. `close` gives the name up.
    `keys` is a folder with `server.public` and KEY`.secret`. A server that is silent for `timeout` seconds is an error;
    one that is merely idle still answers.
    """

    def __init__(
        self,
        address: str | int = 5556,
        *,
        name: str = "default",
        start: int | None = None,
        keys: Path | None = None,
        key: str = "client",
        timeout: float | None = 30,
    ) -> None:
        self.name = name
        self._connection = Connection(address, keys, key, timeout and max(timeout, 2 * SILENCE_SECONDS))
        self._place: dict[str, Any] = {} if start is None else {"next": start}
        self._subscribe()

    def __iter__(self) -> "Consumer":
        return self

    def __next__(self) -> Result:
        if (result := self.poll(None)) is None:
            raise StopIteration
        return result

    def poll(self, seconds: float | None) -> Result | None:
        """The next result; or None after so many seconds, or if the server has ended."""
        if self._connection.is_closed:
            return None
        self._connection.send(frames_of({"type": "ack", "next": self._place.get("next", 0)}))
        self._connection.begin_to_wait()
        end = time.monotonic() + (np.inf if seconds is None else seconds)
        while True:
            reply = self._connection.receive(max(min(end - time.monotonic(), SILENCE_SECONDS), 0))
            if reply is None and time.monotonic() - self._heard >= 0.9 * SILENCE_SECONDS:
                self._subscribe()
            if reply is None and time.monotonic() >= end:
                return None
            if reply is not None and self._is_next(reply[0]):
                if reply[0]["type"] != "end":
                    return Result(*reply)
                self.close()
                return None

    def close(self) -> None:
        """Acknowledge what was yielded, and leave. The server keeps nothing more for this name."""
        if not self._connection.is_closed:
            self._connection.leave(next=self._place.get("next", 0))

    def __enter__(self) -> "Consumer":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.close() if failure is None else self._connection.close()

    def _subscribe(self) -> None:
        self._heard = time.monotonic()
        self._connection.send(frames_of({"type": "subscribe", "name": self.name, **self._place}))

    def _is_next(self, header: Header) -> bool:
        """Results come twice after a new subscription, and with a gap after a lost connection."""
        if header["type"] == "refused":
            self._connection.close()
            raise InputError(f"{self._connection.address} refused this consumer: {header['reason']}")
        if header["type"] == "subscribed":
            self._place = {"next": header["next"], **self._place, "server": header["server"]}
            return False
        if "server" not in self._place or header["sequence"] != self._place["next"]:
            if header["type"] == "end" and header["sequence"] > self._place.get("next", np.inf):
                raise Error(f"the server has ended, and dropped the results from {self._place['next']} on")
            return False
        self._place["next"] += 1
        self._heard = time.monotonic()
        return True


def joined(results: Iterable[Result]) -> Tables:
    """Results as one, with the tables that `hitweave reco` gives. A stream's rows of `events` add up to one."""
    parts = list(results)
    if failed := [own for own in parts if own.failure]:
        raise Error(f"batch {failed[0].sequence} could not be reconstructed: {failed[0].failure}")
    if not parts:
        return Tables({})
    if any(
        {name: list(table) for name, table in own.items()} != {name: list(table) for name, table in parts[0].items()}
        for own in parts
    ):
        raise InputError("these results have different columns")
    if any(own.ends_stream for own in parts[:-1]):
        raise InputError("these results are of several streams, whose tracks are numbered apart")
    tables = {
        name: {column: np.concatenate([own[name][column] for own in parts]) for column in table}
        for name, table in parts[0].items()
    }
    if parts[0].is_stream:
        tables["events"] = {
            name: (np.bitwise_or if name.endswith("status") else np.add).reduce(own, dtype=own.dtype, keepdims=True)
            for name, own in tables["events"].items()
        }
    whole = Tables(tables, parts[0].detector)
    whole.health, whole.provenance = parts[-1].health, parts[-1].provenance
    return whole
