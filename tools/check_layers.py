"""Fails if an include in the core points to a later layer, or if its modules include each other in a circle."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

CORE = Path(__file__).resolve().parent.parent / "_core"
LAYERS = [*re.findall(r"^subdir\('(\w+)'\)", (CORE / "meson.build").read_text(), re.MULTILINE), "binding"]


def main() -> None:
    uses: dict[Path, set[Path]] = defaultdict(set)
    for source in (path for pattern in ("*.[ch]", "*.inc") for path in CORE.rglob(pattern)):
        for name in re.findall(r'^\s*#\s*include "(.+)"', source.read_text(), re.MULTILINE):
            target = (source.parent / name if (source.parent / name).exists() else CORE / name).resolve()
            if not target.exists():  # the build writes it
                continue
            user, used = (path.relative_to(CORE).with_suffix("") for path in (source, target))
            if LAYERS.index(used.parts[0]) > LAYERS.index(user.parts[0]):
                sys.exit(f"{source.relative_to(CORE.parent)} includes {name}, which is in a later layer")
            uses[user] |= {used} - {user}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        sys.exit(f"these include each other: {', '.join(map(str, error.args[1]))}")


if __name__ == "__main__":
    main()
