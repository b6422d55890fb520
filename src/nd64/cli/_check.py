"""Verify a file's structure and checksums, and report tensors that look byte-swapped."""

import argparse

from nd64.io._check import check
from nd64.io._interface.stored import Unsupported
from nd64.io._open import open_contents
from nd64.io._repair import repair

from ._files import refuse_overwriting, report_written
from ._terminal import count_of, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--repair", metavar="OUT", help="write a copy with the reported tensors mended")


def run(arguments: argparse.Namespace) -> int:
    file = arguments.file
    with open_contents("check", file) as contents:
        if arguments.repair:
            refuse_overwriting(file, arguments.repair)
        findings = check(contents)
        unsupported = [entry for entry in contents.entries if isinstance(entry, Unsupported)]
        for entry in unsupported:
            say(f"{file}: cannot be loaded, so not checked: {entry.problem}")
        if contents.trailing_bytes:
            say(f"{file}: ignored: {count_of(contents.trailing_bytes, 'byte')} after the end")
        for finding in findings:
            say(f"{file}: {finding.message}")

        if not findings and unsupported and not contents.dispensable():
            say(f"{file}: {count_of(len(unsupported), 'tensor')} of {len(contents.entries)} cannot be loaded")
            return 1
        if not findings:
            unwritten = "; nothing to repair, so nothing was written" if arguments.repair else ""
            checked = count_of(len(contents.entries) - len(unsupported), "tensor")
            verdict = "partly loadable" if unsupported else "ok"
            say(f"{file}: {verdict} ({contents.format}, {checked} checked){unwritten}")
            return 0
        if not arguments.repair:
            say(f"{file}: {count_of(len(findings), 'tensor')} to mend; --repair OUT writes a mended copy")
            return 1
        repair(contents, findings, arguments.repair)
    report_written(arguments.repair, f"{count_of(len(findings), 'tensor')} mended")
    return 0
