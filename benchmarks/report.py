"""Tables and a chart from the results of run.py."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

Result = dict[str, Any]

LIBRARIES = ("nd64", "numpy", "torch")
MOST_BARS = 100  # a larger group is left out of the chart
HEADER = (
    "| Case | nd64 | First call | NumPy | PyTorch | Other | Speed-up | Of limit | Errors, in that order |\n"
    "|---|--:|--:|--:|--:|--:|--:|--:|---|"
)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def row(result: Result) -> str:
    ours, *peers = (_duration(result["seconds"].get(name)) for name in LIBRARIES)
    share = f"{result['share_of_limit']:.0%}" if result["share_of_limit"] else ""
    errors = ", ".join(f"{error:.0e}" if error else "0" for error in result["errors"].values())
    cells = (
        result["name"],
        ours,
        _duration(result["first_call_seconds"]),
        *peers,
        ", ".join(f"{name} {_duration(t)}" for name, t in result["seconds"].items() if name not in LIBRARIES),
        f"{result['speedup']:.2f}",
        share,
        errors,
    )
    return f"| {' | '.join(cells)} |"


def _by_group(results: list[Result]) -> dict[str, list[Result]]:
    return {group: [r for r in results if r["group"] == group] for group in dict.fromkeys(r["group"] for r in results)}


def summary(results: list[Result]) -> Iterator[str]:
    yield "| Group | Cases | Geometric mean | Worst | Worst case |\n|---|--:|--:|--:|---|"
    for group, members in _by_group(results).items():
        worst = min(members, key=lambda result: result["speedup"])
        mean = geometric_mean(result["speedup"] for result in members)
        yield f"| {group} | {len(members)} | {mean:.2f} | {worst['speedup']:.2f} | {worst['name']} |"


def comparison(before: list[Result], after: list[Result]) -> Iterator[str]:
    """By speed-up over the peers, since times from different runs are not comparable on a noisy machine."""
    earlier = {result["name"]: result["speedup"] for result in before}
    yield "| Case | Speed-up before | After | Change |\n|---|--:|--:|--:|"
    for result in after:
        if old := earlier.get(result["name"]):
            yield f"| {result['name']} | {old:.2f} | {result['speedup']:.2f} | {result['speedup'] / old - 1:+.0%} |"


def chart(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    groups = {name: members for name, members in _by_group(results).items() if len(members) <= MOST_BARS}
    if not groups:
        return
    columns = min(4, len(groups))
    lines = -(-len(groups) // columns)
    figure = Figure(figsize=(4.4 * columns, lines * (1 + 0.17 * max(map(len, groups.values())))), layout="constrained")
    for position, (group, members) in enumerate(groups.items(), 1):
        axes = figure.add_subplot(lines, columns, position, title=group, xscale="log", xlim=(0.4, 40))
        speedups = [result["speedup"] for result in members]
        colours = ["#2a7f62" if speedup >= 1 else "#c0392b" for speedup in speedups]
        axes.barh([result["name"] for result in members], [speedup - 1 for speedup in speedups], left=1, color=colours)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_xticks([0.5, 1, 3, 10, 30], ["0.5", "1", "3", "10", "30"])
        axes.tick_params(labelsize=8)
        axes.invert_yaxis()
    figure.suptitle("Speed-up of nd64 over the faster of NumPy and PyTorch")
    figure.savefig(path, dpi=80)
