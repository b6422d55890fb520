"""Find the principal components of the rows of a matrix, which may be larger than memory."""

import argparse

from nd64.io import save
from nd64.linalg import PCAResult, pca

from ._files import load_matrix, refuse_overwriting, report_written, require_room_for_several


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("-k", type=int, help="how many components; by default, all")
    parser.add_argument("-o", "--output", metavar="OUT", help="its extension picks the format; by default, print")
    parser.add_argument("--name", help="the tensor's name or position, if the file holds several")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="compute on the Dask cluster at this address")


def _compute(arguments: argparse.Namespace) -> PCAResult:
    if arguments.scheduler is None:
        return pca(load_matrix("pca", arguments.file, arguments.name), arguments.k)
    from nd64 import dask

    from ._cluster import connected, load_chunks

    matrix = load_chunks("pca", arguments.file, arguments.name)
    with connected(arguments.scheduler):
        return dask.pca(matrix, arguments.k)


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    if output is not None:
        require_room_for_several("pca", output)
        refuse_overwriting(arguments.file, output)
    found = _compute(arguments)
    if output is None:
        print(*(f"{name}\n{part}" for name, part in found._asdict().items()), sep="\n")
    else:
        save(output, found._asdict())
        report_written(output, f"mean, variances and components {found.components.shape}")
    return 0
