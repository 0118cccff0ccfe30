"""The clients of `hitweave serve`.

with hitweave.live.Producer("tcp://127.0.0.1:5555") as producer:
    producer.send(hits)

for result in hitweave.live.Consumer("tcp://127.0.0.1:5556"):
    result["tracks"]["p_gev"]
"""

from hitweave.live._consumer import Consumer, Result, joined
from hitweave.live._producer import Producer
from hitweave.live._replay import replay

__all__ = ["Consumer", "Producer", "Result", "joined", "replay"]
