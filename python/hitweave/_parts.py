"""Cutting inputs into parts while a cluster works on them."""

from dataclasses import dataclass
from typing import NamedTuple

SMALLEST_SHARE = 64
PARTS_PER_WORKER = 4


class Part(NamedTuple):
    """The events of one input, by their position."""

    input: int
    first: int
    last: int

    @property
    def file_name(self) -> str:
        return f"{self.input}-{self.first}-{self.last}.h5"


@dataclass
class Cutter:
    """Hands out the events that no part has yet, in parts that suit the workers who are there at that moment.

    The first parts are small, as workers of a batch system arrive one by one. Later ones are large, because a part has
    to read up to its start. The last are small again, so that all workers end together.
    """

    counts: list[int]
    events_per_part: int | None

    def __post_init__(self) -> None:
        self.left = [Part(index, 0, count) for index, count in enumerate(self.counts)]
        self._total = sum(self.counts)
        self._size = self._smallest = -(-self._total // SMALLEST_SHARE)

    def accept(self, part: Part) -> bool:
        """Take a finished part out of what is left. False if it overlaps another."""
        for place, own in enumerate(self.left):
            if own.input == part.input and own.first <= part.first < part.last <= own.last:
                rests = (own._replace(last=part.first), own._replace(first=part.last))
                self.left[place : place + 1] = [rest for rest in rests if rest.first < rest.last]
                return True
        return False

    def next_part(self, workers: int) -> Part:
        events_left = sum(own.last - own.first for own in self.left)
        fair = min(self._total // PARTS_PER_WORKER, events_left // 2) // workers
        finest = min(self._smallest, max(self._total // (PARTS_PER_WORKER * workers), 1))
        size = self.events_per_part or max(min(self._size, fair), finest)
        self._size = 2 * size
        own = self.left[0]
        part = own._replace(last=min(own.last, own.first + size))
        self.accept(part)
        return part

    def parts_left(self) -> int:
        """An estimate, unless the size of parts is fixed."""
        return sum(-((own.first - own.last) // (self.events_per_part or self._size)) for own in self.left)
