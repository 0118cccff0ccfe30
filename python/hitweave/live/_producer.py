"""Sending hits to a server."""

import uuid
from collections import deque
from typing import Any

import numpy as np

from hitweave._columns import Path, as_array
from hitweave._core import Error, InputError
from hitweave._hits import as_hits
from hitweave.live._connection import Columns, Connection, Header, frames_of

MOST_UNANSWERED = 32


def _for_the_wire(name: str, column: Any) -> Any:
    values = as_array(name, column)
    if values.dtype != np.uint64:
        return values
    return values.astype(np.int64 if values.max(initial=0) < 2**63 else np.float64)


class Producer:
    """Sends hits to the address that `hitweave serve --listen` names. It waits while the server pushes back.

    The server remembers what each `source` has sent: `events_taken` and `hits_taken` tell a producer that comes back
    under the same name where to go on. `keys` is a folder with `server.public` and KEY`.secret`. A server that does not
    answer at the start is an error after 10 seconds; later, only after `timeout`.
    """

    def __init__(
        self,
        address: str | int = 5555,
        *,
        source: str | None = None,
        keys: Path | None = None,
        key: str = "client",
        timeout: float | None = None,
    ) -> None:
        self.source = source or uuid.uuid4().hex
        self._is_named = bool(source)
        self._connection = Connection(address, keys, key, timeout or 10)
        self._unanswered: deque[tuple[int, list[bytes]]] = deque()
        self._greetings: deque[int] = deque()  # for each that is unanswered, the number of messages sent before it
        self._refusals: list[str] = []
        self._connection.send(frames_of({"type": "hello", "source": self.source}))
        try:
            while (reply := self._connection.receive()) is None:
                pass
            if reply[0]["type"] != "hello":
                raise InputError(f"{self._connection.address} takes no hits from this producer: {reply[0]['reason']}")
        except BaseException:
            self._connection.close()
            raise
        hello = reply[0]
        self._connection.timeout = timeout
        self.detector: str = hello["detector"]
        self.largest_message: int = hello["largest_message"]
        self.events_taken: int = hello["events"]
        self.hits_taken: int = hello["hits"]
        self._server, self._next = hello["server"], hello["next"]

    def send(self, hits: Any, *, clock_ns: int | None = None) -> None:
        """Send whole events, or the next hits of a stream, in any form that `reconstruct` takes.

        `clock_ns` is as for `advance`. A refusal by the server is raised by this call or by a later one.
        """
        own = as_hits(self.detector, hits)
        tables = {"hits": own.columns}
        if not own.is_stream:
            tables["hits"] = {name: column[own.offsets[0] : own.offsets[-1]] for name, column in own.columns.items()}
            tables["events"] = own.keys | {"n_hits": np.diff(own.offsets)} | own.labels
        wired = {
            table: {name: _for_the_wire(name, own) for name, own in all_.items()} for table, all_ in tables.items()
        }
        self._send({} if clock_ns is None else {"clock_ns": int(clock_ns)}, wired)

    def advance(self, clock_ns: int) -> None:
        """Promise that the stream has no further hit before this time, so that its last tracks need not wait."""
        self._send({"clock_ns": int(clock_ns)})

    def end_stream(self) -> None:
        """The next hits begin a new stream."""
        self._send({"ends": True})

    def flush(self) -> None:
        """Wait until the server has taken all that was sent."""
        self._wait_until(0)

    def close(self) -> None:
        """Flush, and disconnect. The server then forgets a producer that has no `source`."""
        try:
            self.flush()
            if not self._is_named and not self._connection.is_closed:
                self._connection.leave(source=self.source)
        finally:
            self._connection.close()

    def __enter__(self) -> "Producer":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.close() if failure is None else self._connection.close()

    def _send(self, header: Header, tables: Columns | None = None) -> None:
        frames = frames_of({"type": "hits", "source": self.source, "sequence": self._next, **header}, tables)
        if (size := sum(map(len, frames))) > self.largest_message:
            raise InputError(f"these hits take {size} bytes, and the server's limit is {self.largest_message}")
        self._connection.send(frames)
        self._unanswered.append((self._next, frames))
        self._next += 1
        self._wait_until(MOST_UNANSWERED - 1)

    def _wait_until(self, unanswered: int) -> None:
        self._connection.begin_to_wait()
        while self._unanswered:
            must_wait = len(self._unanswered) > unanswered
            if (reply := self._connection.receive() if must_wait else self._connection.receive(0)) is not None:
                self._note(reply[0])
            elif not must_wait:
                break
            elif self._connection.send(frames_of({"type": "hello", "source": self.source})):
                self._greetings.append(self._next)
        if self._refusals:
            reasons, self._refusals = self._refusals, []
            raise InputError("the server refused " + "; and ".join(reasons))

    def _note(self, reply: Header) -> None:
        if reply["server"] != self._server or reply.get("kind") == "closing":
            lost, self._unanswered = len(self._unanswered), deque()
            state = "is shutting down" if reply["server"] == self._server else "has been restarted"
            raise Error(f"the server {state}, and has not acknowledged the last {lost} messages")
        if reply["type"] == "refused" and reply["kind"] != "early":
            self._refusals.append(f"message {reply['next'] - 1}: {reply['reason']}")
        self.events_taken, self.hits_taken = reply["events"], reply["hits"]
        while self._unanswered and self._unanswered[0][0] < reply["next"]:
            self._unanswered.popleft()
        # The server answers in order, so what it lacks of the messages before a greeting was lost with a connection.
        if reply["type"] == "hello" and self._greetings and reply["next"] < self._greetings.popleft():
            self._greetings.clear()
            for _, frames in self._unanswered:
                self._connection.send(frames)
