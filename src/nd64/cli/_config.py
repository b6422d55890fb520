"""Show the version, instruction set, threads, BLAS and memory limit."""

import argparse

from nd64._runtime.settings import show_config


def configure(parser: argparse.ArgumentParser) -> None:
    """This command has no arguments."""


def run(arguments: argparse.Namespace) -> int:
    show_config()
    return 0
