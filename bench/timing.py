"""Races, in which rivals take turns and the best turn of each counts."""

import time
from collections.abc import Callable, Sequence

# Does its work this many times.
Work = Callable[[int], object]
Clock = Callable[[], float]

TURN_SECONDS = 0.002
FEWEST_TURNS = 3


def repeated(call: Callable[[], object]) -> Work:
    def work(count: int) -> None:
        for _ in range(count):
            call()

    return work


def seconds_each(work: Work, count: int, clock: Clock = time.process_time) -> float:
    start = clock()
    work(count)
    return (clock() - start) / count


def race(rivals: Sequence[Work], seconds: float, clock: Clock = time.process_time) -> list[float]:
    end, turns = clock() + seconds, 1
    best = [seconds_each(work, 1, clock) for work in rivals]
    while turns < FEWEST_TURNS or clock() < end:
        turns += 1
        for index, work in enumerate(rivals):
            count = max(int(TURN_SECONDS / best[index]), 1)
            best[index] = min(best[index], seconds_each(work, count, clock))
    return best
