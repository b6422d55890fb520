"""Times whole jobs in nd64 and in its rivals, and writes JSON, a table and a chart."""

import argparse
import json
import os
import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import limits
from jobs import JOBS, report
from jobs.job import Job, Problem, Rival, examples
from jobs.report import LIMITED, OURS, Outcome, Standing
from processes import import_peer, in_new_process, peak_mib

import nd64 as nd

HOPELESS = 1.5  # a rival that takes so many times as long as another of its kind has only one turn,
FAR_BEHIND = 20  # and so has one that takes so many times as long as nd64


def take_turn(job: Job, side: str, problem: Problem, exact: list[object]) -> Outcome:
    contestant = job.rivals.get(side) or Rival(getattr(examples(), job.example), ("nd64.io", "nd64._routines"))
    for name in (*job.imports, *contestant.imports):
        import_peer(name)
    if side == LIMITED:
        nd.config(memory_limit=problem.limit)
    before, start = peak_mib(), time.perf_counter()
    answer = contestant.solve(*problem.arguments)
    seconds, mib = time.perf_counter() - start, peak_mib() - before
    return Outcome(seconds, mib, job.error(answer, problem, exact))


def run(job: Job, folder: Path, small: bool, turns: int) -> Standing:
    problem = in_new_process(job.write, folder, small)
    exact = in_new_process(job.exact, *problem.arguments)
    os.sync()  # so that writing the data does not go on beside the first turns
    outcomes: dict[str, list[Outcome]] = defaultdict(list)

    def is_hopeless(side: str) -> bool:
        if side not in job.rivals or side not in outcomes:
            return False
        kind = job.rivals[side].streams, job.rivals[side].counts
        peers = [outcomes[name][0] for name, rival in job.rivals.items() if (rival.streams, rival.counts) == kind]
        limit = min([FAR_BEHIND * outcomes[OURS][0].seconds, *(HOPELESS * p.seconds for p in peers if p.is_right)])
        return outcomes[side][0].seconds > limit

    for _ in range(turns):
        for side in [side for side in (OURS, *job.rivals, LIMITED) if not is_hopeless(side)]:
            outcomes[side].append(in_new_process(take_turn, job, side, problem, exact))
    return Standing(job, {side: Outcome(*map(median, zip(*each, strict=True))) for side, each in outcomes.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs and one turn")
    parser.add_argument("--filter", default="", help="a regular expression for the jobs' titles")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--folder", default=nd.config().spill_dir, help="for 6 GiB of data (default: %(default)s)")
    parser.add_argument("--output", type=Path, default=Path("build/jobs"), help="the outputs' path, less the suffix")
    options = parser.parse_args()
    if not (jobs := [job for job in JOBS if re.search(options.filter, job.title)]):
        parser.error(f"no job matches {options.filter!r}")

    print(heading := limits.measure(nd.config().threads).describe(), "", report.DETAILS, sep="\n")
    standings = []
    with tempfile.TemporaryDirectory(dir=options.folder or None) as folder:
        for job in jobs:
            standings.append(run(job, Path(folder), options.quick, 1 if options.quick else options.turns))
            print(*report.details(standings[-1]), sep="\n", flush=True)
    print("", *report.summary(standings), sep="\n")

    options.output.parent.mkdir(parents=True, exist_ok=True)
    record = {s.job.title: {side: outcome._asdict() for side, outcome in s.outcomes.items()} for s in standings}
    options.output.with_suffix(".json").write_text(json.dumps({"setup": heading, "results": record}, indent=1))
    options.output.with_suffix(".md").write_text("\n".join([heading, "", *report.summary(standings), ""]))
    report.chart(standings, options.output.with_suffix(".png"))
    if wrong := [s.job.title for s in standings if not all(s.outcomes[side].is_right for side in (OURS, LIMITED))]:
        raise SystemExit(f"nd64's answer is wrong in: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
