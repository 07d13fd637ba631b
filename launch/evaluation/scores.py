"""Every figure for a result, by area, and the table that shows them."""

from functools import partial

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


def instants_in(area: str, rules: Rules, result: People) -> list[Pair]:
    return counted_instants(rules.truth, result, rules.radius, partial(inside, rules.areas[area]))


def score(rules: Rules, result: People) -> Scores:
    scores = {}
    for name, area in rules.areas.items():
        instants = instants_in(name, rules, result)
        scores[name] = detection_scores(instants, rules.radius) | tracking_scores(instants, rules.radius)
        scores[name] |= rectangle_scores(
            same_instants(rules.truth, result), area, rules.square, rules.cameras
        )
    return scores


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
