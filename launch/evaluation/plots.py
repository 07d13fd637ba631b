"""Plots of one result's errors, and of a sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from footfall.launch.evaluation.matching import match
from footfall.launch.evaluation.rules import Rules
from footfall.launch.evaluation.scores import RATES, instants_in
from footfall.launch.people_csv import People

_COLOURS = {"found": "#b8c2cc", "missed": "#1f6fd0", "false": "#e0531c"}

matplotlib.rcParams["text.parse_math"] = False  # An area's name is the user's text.


def plot_errors(rules: Rules, result: People, path: Path) -> None:
    """For each area: where the errors fall, when, and how far the matches are off."""
    figure = Figure(figsize=(15, 4.6 * len(rules.areas)), layout="constrained")
    rows = figure.subplots(len(rules.areas), 3, squeeze=False, width_ratios=[1.2, 1.6, 1])
    for name, (floor, timeline, histogram) in zip(rules.areas, rows, strict=True):
        places: dict[str, list[np.ndarray]] = {kind: [] for kind in _COLOURS}
        errors = []
        for labelled, found in instants_in(name, rules, result):
            labels, results, apart = match(labelled, found, rules.radius)
            errors += apart.tolist()
            places["found"].append(labelled[labels, 1:3])
            places["missed"].append(np.delete(labelled[:, 1:3], labels, axis=0))
            places["false"].append(np.delete(found[:, 1:3], results, axis=0))
        for kind, colour in _COLOURS.items():
            floor.scatter(*np.concatenate(places[kind]).T, s=7, c=colour, label=kind, rasterized=True)
            timeline.step(list(rules.truth), list(map(len, places[kind])), c=colour, label=kind, where="mid")
        floor.set(title=f"{name}: where", xlabel="x (m)", ylabel="y (m)", aspect="equal")
        timeline.set(title="when", xlabel="time (s)", ylabel="people")
        timeline.legend(loc="upper left")
        histogram.hist(errors, bins=25, range=(0, rules.radius), color=_COLOURS["found"])
        histogram.set(title="how far off", xlabel="position error (m)", ylabel="matches")
    figure.savefig(path, dpi=100)


def plot_sweep(
    varied: Mapping[str, Sequence[str]],
    figures: Mapping[tuple[str, ...], Mapping[str, float]],
    title: str,
    path: Path,
) -> None:
    """One column for each error rate. The settings run along x, over the lines, and down the rows."""
    keys = [*varied, "", ""][:3]
    xs, lines, rows = ([*varied.values(), [""], [""]])[:3]
    positions = [float({"true": 1, "false": 0}.get(x.lower(), x)) for x in xs]
    figure = Figure(figsize=(16, 3.6 * len(rows) + 0.4), layout="constrained")
    figure.suptitle(f"{title}: ground position errors (solid) and projected ones (dashed)")
    for row, panels in zip(
        rows, figure.subplots(len(rows), len(RATES), squeeze=False, sharey="col"), strict=True
    ):
        for rate, panel in zip(RATES, panels, strict=True):
            for index, line in enumerate(lines):
                points = [figures[(x, line, row)[: len(varied)]] for x in xs]
                ground, projected = (
                    [p.get(key, np.nan) for p in points] for key in (rate, f"projected_{rate}")
                )
                panel.plot(positions, ground, "o-", c=f"C{index}", label=f"{keys[1]} = {line}")
                panel.plot(positions, projected, "--", c=f"C{index}")
            panel.set(title=rate.upper() + (f", {keys[2]} = {row}" if row else ""), xlabel=keys[0])
            panel.grid(alpha=0.3)
        if keys[1]:
            panels[0].legend()
    figure.savefig(path, dpi=100)
