"""Times nd64 beside NumPy and PyTorch on the same inputs, and writes JSON, a table and a chart."""

import argparse
import importlib.util
import json
import re
from pathlib import Path
from types import ModuleType

import limits
import numpy as np
import report
import threadpoolctl
import timing
from cases import all_cases
from processes import import_peer

import nd64 as nd


def libraries_on(threads: int) -> list[ModuleType]:
    libraries: list[ModuleType] = [nd, np]
    if importlib.util.find_spec("torch"):
        import torch

        torch.set_num_threads(threads)
        libraries.append(torch)
    if importlib.util.find_spec("numexpr"):
        importlib.import_module("numexpr").set_num_threads(threads)
    if importlib.util.find_spec("faiss"):
        import_peer("faiss").omp_set_num_threads(threads)
    if importlib.util.find_spec("sklearn"):
        importlib.import_module("sklearn.decomposition")  # so that the limits below reach SciPy's BLAS
    nd.config(threads=threads)
    threadpoolctl.threadpool_limits(threads)
    return libraries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="smaller inputs and one round")
    parser.add_argument("--filter", default="", help="a regular expression for 'group/name'")
    parser.add_argument("--threads", type=int, default=nd.config().threads, help="for every library")
    parser.add_argument("--rounds", type=int, help="how often the libraries take turns (default: 5)")
    parser.add_argument("--output", type=Path, default=Path("build/bench"), help="the outputs' path, less the suffix")
    parser.add_argument("--compare", nargs=2, type=Path, metavar="JSON", help="compare two earlier runs instead")
    options = parser.parse_args()
    if options.compare:
        print(*report.comparison(*(json.loads(path.read_text())["results"] for path in options.compare)), sep="\n")
        return
    cases = [case for case in all_cases(options.quick) if re.search(options.filter, f"{case.group}/{case.name}")]
    if not cases:
        parser.error(f"no case matches {options.filter!r}")

    libraries = libraries_on(options.threads)
    machine = limits.measure(options.threads)
    heading = f"{machine.describe()} {', '.join(f'{each.__name__} {each.__version__}' for each in libraries)}.\n"
    print(heading, report.HEADER, sep="\n")
    results = []
    for case in cases:
        results.append(timing.run(case, libraries, machine, options.rounds or (1 if options.quick else 5)))
        print(report.row(results[-1]), flush=True)
    print("", *report.summary(results), sep="\n")

    options.output.parent.mkdir(parents=True, exist_ok=True)
    record = {"setup": heading.strip(), "limits": machine._asdict(), "results": results}
    options.output.with_suffix(".json").write_text(json.dumps(record, indent=1))
    table = [heading, *report.summary(results), "", report.HEADER, *map(report.row, results), ""]
    options.output.with_suffix(".md").write_text("\n".join(table))
    report.chart(results, options.output.with_suffix(".png"))


if __name__ == "__main__":
    main()
