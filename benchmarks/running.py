"""What the benchmarks share: running commands, and printing tables."""

import subprocess
import sys
from collections.abc import Iterable, Sequence

REAL_SETS = ["terrace", "pets_s2l1", "pets_s1l1"]


def python(*arguments: object) -> str:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def footfall(*arguments: object) -> str:
    return python("-m", "footfall", *arguments)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
