"""The clients of `hitweave serve`. A `Producer` sends it hits, and a `Consumer` receives the results."""

from hitweave.live._consumer import Consumer, Result, joined
from hitweave.live._producer import Producer
from hitweave.live._replay import replay

__all__ = ["Consumer", "Producer", "Result", "joined", "replay"]
