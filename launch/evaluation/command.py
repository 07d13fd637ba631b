"""`footfall evaluate`: score a result against labels."""

import json
from pathlib import Path

from footfall.launch.evaluation.rules import load_rules
from footfall.launch.evaluation.scores import score, table
from footfall.launch.options import check_outputs, require_suffix
from footfall.launch.people_csv import read_people

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def evaluate(
    truth: Path,
    result_file: Path,
    radius: float | None,
    square: float | None,
    site: Path | None,
    json_file: Path | None,
    plot: Path | None,
) -> None:
    rules, result = load_rules(truth, radius, square, site), read_people(result_file)
    require_suffix("--plot", plot, PLOT_SUFFIXES)
    check_outputs({"--json": json_file, "--plot": plot}, [*rules.files, result_file])
    scores = score(rules, result)
    print(
        f"Matched within {rules.radius:g} m. A point label is a {rules.square:g} m square.\n{table(scores)}"
    )
    if json_file:
        json_file.write_text(json.dumps(scores, indent=2) + "\n")
    if plot:
        from footfall.launch.evaluation.plots import plot_errors  # Matplotlib is slow to import.

        plot_errors(rules, result, plot)
