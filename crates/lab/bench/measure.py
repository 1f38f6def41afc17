"""Alternating rounds, and their table."""

import os
import statistics
import time
from collections.abc import Callable, Mapping

ROUNDS = int(os.environ.get("ROUNDS", "5"))


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def alternate(contestants: Mapping[str, Callable[[], Mapping[str, float]]]) -> None:
    """Runs each contestant once a round, and prints the medians, with their ratios to the first's."""
    results: dict[str, dict[str, list[float]]] = {name: {} for name in contestants}
    for _ in range(ROUNDS):
        for name, measure in contestants.items():
            for what, value in measure().items():
                results[name].setdefault(what, []).append(value)
    ours = {what: statistics.median(values) for what, values in next(iter(results.values())).items()}

    def cell(what: str, values: list[float]) -> str:
        if not values:
            return "-"
        median = statistics.median(values)
        ratio = f" ({median / ours[what]:.3g}x)" if ours[what] and median != ours[what] else ""
        return (f"{median:,.0f}" if median >= 100 else f"{median:.3g}") + ratio

    print(f"\n| | {' | '.join(ours)} |\n|---|{'---|' * len(ours)}")
    for name, measured in results.items():
        print(f"| {name} | {' | '.join(cell(what, measured.get(what, [])) for what in ours)} |", flush=True)
