"""Find the nearest rows of a matrix for each row of another. Either may be larger than memory."""

import argparse

from nd64._neighbours.metrics import METRICS
from nd64._neighbours.search import knn
from nd64.io import save

from ._files import load_matrix, refuse_overwriting, report_written, require_room_for_several


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("queries", metavar="QUERIES")
    parser.add_argument("base", metavar="BASE", nargs="?", help="the rows to search; by default, the queries")
    parser.add_argument("-k", type=int, default=10, help="how many neighbours; by default 10")
    parser.add_argument("--metric", choices=METRICS, default="euclidean", help="by default, euclidean")
    parser.add_argument("-o", "--output", metavar="OUT", help="its extension picks the format; by default, print")
    parser.add_argument("--name", help="the queries' name or position, if their file holds several tensors")
    parser.add_argument("--base-name", metavar="NAME", help="the same for the base")


def run(arguments: argparse.Namespace) -> int:
    output, base_file = arguments.output, arguments.base or arguments.queries
    if output is not None:
        require_room_for_several("knn", output)
        for file in (arguments.queries, base_file):
            refuse_overwriting(file, output)
    base = queries = load_matrix("knn", arguments.queries, arguments.name)
    if arguments.base is not None or arguments.base_name is not None:
        base = load_matrix("knn", base_file, arguments.base_name, "--base-name")
    found = knn(queries, base, arguments.k, metric=arguments.metric)
    if output is None:
        print(f"indices\n{found.indices}\ndistances\n{found.distances}")
    else:
        save(output, found._asdict())
        report_written(output, f"distances and indices, each {found.indices.shape}")
    return 0
