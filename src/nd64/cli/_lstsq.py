"""Fit a linear regression: the x that brings A @ x nearest to B. Both may be larger than memory."""

import argparse

from nd64.io import save
from nd64.linalg import LstsqResult, lstsq

from ._files import holds_several, load_matrix, refuse_overwriting, report_written
from ._terminal import complain


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="a matrix, with an observation in each row")
    parser.add_argument("b", metavar="B", help="a vector or a matrix of as many rows; it may be in the same file")
    parser.add_argument("-o", "--output", metavar="OUT", help="an npy file gets the solution alone; by default, print")
    parser.add_argument("--ridge", type=float, default=0.0, help="add this multiple of the solution's squared norm")
    parser.add_argument("--rcond", type=float, help="disregard singular values up to this share of the largest")
    parser.add_argument("--name", help="A's name or position, if its file holds several tensors")
    parser.add_argument("--b-name", metavar="NAME", help="the same for B")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="compute on the Dask cluster at this address")


def _compute(arguments: argparse.Namespace) -> LstsqResult:
    a, b = ("lstsq", arguments.a, arguments.name), ("lstsq", arguments.b, arguments.b_name, "--b-name", 1)
    if arguments.scheduler is None:
        return lstsq(load_matrix(*a), load_matrix(*b), arguments.rcond, ridge=arguments.ridge)
    from nd64 import dask

    from ._cluster import connected, load_chunks

    chunked = load_chunks(*a), load_chunks(*b)
    with connected(arguments.scheduler):
        return dask.lstsq(*chunked, arguments.rcond, ridge=arguments.ridge)


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    keeps_all = output is None or holds_several(output)
    if output is not None:
        for file in (arguments.a, arguments.b):
            refuse_overwriting(file, output)
    found = _compute(arguments)
    rank, columns = int(found.rank), len(found.solution)
    if rank < columns and not arguments.ridge:
        complain(f"warning: the {columns} columns have rank {rank}, so this is the shortest of many solutions")
    if output is None:
        print(*(f"{name}\n{part}" for name, part in found._asdict().items()), sep="\n")
    else:
        save(output, found._asdict() if keeps_all else found.solution)
        report_written(output, f"solution {found.solution.shape}" + ", residuals, rank and singular_values" * keeps_all)
    return 0
