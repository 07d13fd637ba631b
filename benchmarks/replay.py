"""Time `footfall replay` beside OpenCV's MOG2 on the same frames, and score it.

    python benchmarks/replay.py ../shared [SET ...] [--model paper] [--repeats 3]

A SET is a name under ../shared/data, or the folder of a footage set. Prints a Markdown table.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from running import REAL_SETS, footfall, markdown, python


def measure(tools: Path, folder: Path, model: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        out, stats_file = Path(scratch, "people.csv"), Path(scratch, "stats.json")
        started = time.perf_counter()
        footfall("replay", folder / "site.toml", "--model", model, "--out", out, "--stats", stats_file)
        seconds = time.perf_counter() - started
        stats, scores = (
            json.loads(stats_file.read_text()),
            json.loads(python(tools / "score.py", folder, out)),
        )
    mog2_ms = json.loads(python(tools / "yardstick.py", folder / "site.toml"))["mog2_ms"]
    return {
        "node_ms": stats["node_ms"],
        "fusion_ms": stats["fusion_ms"],
        "mog2_ms": mog2_ms,
        "ratio": (stats["node_ms"] + stats["fusion_ms"]) / mog2_ms,
        "bytes": stats["bytes_per_camera_frame"],
        "wall seconds": seconds,
        "MODA": scores["all"]["moda"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path)
    parser.add_argument("sets", nargs="*", default=REAL_SETS)
    parser.add_argument("--model", default="default")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rows = []
    for name in options.sets:
        folder = Path(name) if Path(name).is_dir() else options.shared / "data" / name
        runs = [measure(options.shared / "tools", folder, options.model) for _ in range(options.repeats)]
        medians = [statistics.median(one[key] for one in runs) for key in runs[0]]
        rows.append([f"`{folder.name}`", *(f"{v:.0f}" if v >= 100 else f"{v:.3g}" for v in medians)])
    print(markdown(["set", *runs[0]], rows))


if __name__ == "__main__":
    main()
