"""Paired runs. A slow spell of the machine hits both runs of a pair, so their ratio is steady."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

# Runs a contestant once, and returns what that cost.
Timer = Callable[[], float]


def take_turns(timers: Sequence[Timer], turns: int) -> list[list[float]]:
    """Each timer's cost in each turn. Every other turn runs backwards, so that no place is best."""
    costs: list[list[float]] = [[] for _ in timers]
    order = list(zip(timers, costs, strict=True))
    for _ in range(turns):
        for timer, its_costs in order:
            its_costs.append(timer())
        order.reverse()
    return costs


@dataclass(frozen=True)
class Speedup:
    """The median and the range of one contestant's cost over another's in the same turn."""

    median: float
    least: float
    greatest: float

    @classmethod
    def of(cls, costs: Sequence[float], *, over: Sequence[float]) -> "Speedup":
        ratios = [other / own for own, other in zip(costs, over, strict=True)]
        return cls(median(ratios), min(ratios), max(ratios))

    def __str__(self) -> str:
        return f"{self.median:.2f} ({self.least:.2f} to {self.greatest:.2f})"
