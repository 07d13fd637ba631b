"""Every figure for a result, by area, and the table that shows them."""

import logging
from functools import partial

import numpy as np

from footfall.launch.evaluation.detection import detection_scores
from footfall.launch.evaluation.matching import Pair, counted_instants, same_instants
from footfall.launch.evaluation.rectangles import rectangle_scores
from footfall.launch.evaluation.rules import Rules, inside
from footfall.launch.evaluation.tracking import tracking_scores
from footfall.launch.people_csv import People

Scores = dict[str, dict[str, float]]  # by area, then by figure

RATES = ("ter", "fdr", "mdr", "mir")
LABELS = {
    "moda": "MODA",
    "modp": "MODP",
    "recall": "recall",
    "precision": "precision",
    "labelled": "sightings in the truth",
    "misses": "misses",
    "false_alarms": "false alarms",
    "position_error": "mean position error (m)",
    "height_error": "median height error (m)",
    "mota": "MOTA",
    "idf1": "IDF1",
    "hota": "HOTA",
    "switches": "identity switches",
    **{rate: f"ground {rate.upper()}" for rate in RATES},
    **{f"projected_{rate}": f"projected {rate.upper()}" for rate in RATES},
}

log = logging.getLogger(__name__)


def instants_in(area: str, rules: Rules, result: People) -> list[Pair]:
    return counted_instants(rules.truth, result, rules.radius, partial(inside, rules.areas[area]))


def score(rules: Rules, result: People) -> Scores:
    _warn_of_mismatch(rules.truth, result)
    scores = {}
    for name, area in rules.areas.items():
        instants = instants_in(name, rules, result)
        scores[name] = detection_scores(instants, rules.radius) | tracking_scores(instants, rules.radius)
        scores[name] |= rectangle_scores(
            same_instants(rules.truth, result), area, rules.square, rules.cameras
        )
    return scores


def _warn_of_mismatch(truth: People, result: People) -> None:
    answered = [len(found) > 0 for labelled, found in same_instants(truth, result) if len(labelled)]
    if not answered:
        log.warning("Nobody is labelled in the instants that are scored.")
    elif sum(answered) < len(answered) / 2:
        log.warning("The result has nobody at most labelled instants. Are both on one clock, in seconds?")
    for name, people in {"labels": truth, "result": result}.items():
        blank = [time for time, rows in people.items() if np.isnan(rows[:, 0]).any()]
        if blank and any(np.isfinite(rows[:, 0]).any() for rows in people.values()):
            log.warning(
                "An id is missing from the %s at time %g, so identities are not scored.", name, blank[0]
            )


def table(scores: Scores) -> str:
    """Lay out one column for each area, leaving out the figures that have no meaning."""
    rows = [["", *scores]] if len(scores) > 1 else []
    for key, label in LABELS.items():
        values = [figures.get(key) for figures in scores.values()]
        if any(value is not None for value in values):
            rows.append(
                [label, *("-" if v is None else str(v) if isinstance(v, int) else f"{v:.3f}" for v in values)]
            )
    width = max(len(cell) for row in rows for cell in row[1:]) + 2
    return "\n".join(f"  {row[0]:<24}" + "".join(cell.rjust(width) for cell in row[1:]) for row in rows)
