"""Tables and a chart of the jobs' results."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jobs.job import Job

OURS, LIMITED = "nd64", "nd64, limited"
LARGEST_RIGHT_ERROR = 1e-3
DETAILS = "| Job | By | Seconds | Peak, MiB | Error |\n|---|---|--:|--:|--:|"


class Outcome(NamedTuple):
    seconds: float
    mib: float  # by which the peak resident size rose
    error: float

    @property
    def is_right(self) -> bool:
        return self.error <= LARGEST_RIGHT_ERROR


class Standing(NamedTuple):
    job: Job
    outcomes: dict[str, Outcome]

    def best_rival(self, side: str) -> str | None:
        """The fastest that is right. Under the limit it is one that streams, if there is any."""
        right = [name for name, rival in self.job.rivals.items() if rival.counts and self.outcomes[name].is_right]
        streaming = [name for name in right if side == LIMITED and self.job.rivals[name].streams]
        return min(streaming or right, key=lambda name: self.outcomes[name].seconds, default=None)

    def speedup(self, side: str) -> float:
        rival = self.best_rival(side)
        return self.outcomes[rival].seconds / self.outcomes[side].seconds if rival else math.nan


def details(standing: Standing) -> Iterator[str]:
    for side, outcome in standing.outcomes.items():
        error = f"{outcome.error:.0e}" + ("" if outcome.is_right else ", wrong")
        yield f"| {standing.job.title} | {side} | {outcome.seconds:.2f} | {outcome.mib:.0f} | {error} |"


def summary(standings: list[Standing]) -> Iterator[str]:
    yield "| Job | nd64: s, MiB, error | Best rival | Speed-up | Aim | Under the limit | Speed-up |"
    yield "|---|---|---|--:|--:|---|--:|"
    for standing in standings:
        cells = {side: f"{o.seconds:.1f}, {o.mib:.0f}, {o.error:.0e}" for side, o in standing.outcomes.items()}
        rival, limited_rival = map(standing.best_rival, (OURS, LIMITED))
        yield (
            f"| {standing.job.title} | {cells[OURS]} | {f'{rival}: {cells[rival]}' if rival else 'none is right'} "
            f"| {standing.speedup(OURS):.2f} | {standing.job.aim} | {cells[LIMITED]} "
            f"| {standing.speedup(LIMITED):.2f}{f' ({limited_rival})' * (limited_rival != rival)} |"
        )


def chart(standings: list[Standing], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 0.9 + 0.33 * len(standings)), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlim=(0.25, 50), xlabel="times as fast as the best other tool")
    bars = ((OURS, -0.2, "#2a7f62", "no limit"), (LIMITED, 0.2, "#a5cfc0", "nd64 held to 1/8 of the data"))
    for side, shift, colour, label in bars:
        speedups = [standing.speedup(side) for standing in standings]
        places = [place + shift for place in range(len(standings))]
        drawn = axes.barh(places, [speedup - 1 for speedup in speedups], 0.4, left=1, color=colour, label=label)
        axes.bar_label(drawn, [f"{speedup:.1f}" for speedup in speedups], padding=2, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    rivals = ("; ".join(dict.fromkeys(str(s.best_rival(side)) for side in (OURS, LIMITED))) for s in standings)
    axes.set_yticks(range(len(standings)), [f"{s.job.title} ({r})" for s, r in zip(standings, rivals, strict=True)])
    axes.set_xticks([0.5, 1, 2, 5, 10, 30], ["0.5", "1", "2", "5", "10", "30"])
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=90)
