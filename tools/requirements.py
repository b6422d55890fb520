"""Print the packages of one of pyproject.toml's extras, or of the build, so that pip need not build nd64 for them."""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

PYPROJECT = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())


def packages_of(extra: str) -> Iterator[str]:
    for requirement in PYPROJECT["project"]["optional-dependencies"][extra]:
        if requirement.startswith("nd64["):
            for included in requirement.removeprefix("nd64[").removesuffix("]").split(","):
                yield from packages_of(included)
        else:
            yield requirement


if __name__ == "__main__":
    print(*PYPROJECT["build-system"]["requires"] if sys.argv[1] == "--build" else packages_of(sys.argv[1]))
