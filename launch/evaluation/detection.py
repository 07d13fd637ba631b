"""How well each instant was found, whatever the identities."""

from collections.abc import Sequence

import numpy as np

from footfall.launch.evaluation.matching import Pair, match


def detection_scores(instants: Sequence[Pair], radius: float) -> dict[str, float]:
    """Return counts, MODA, MODP and errors in metres. A figure that has no meaning here is left out."""
    errors, height_errors = [], []
    for labelled, found in instants:
        rows, columns, apart = match(labelled, found, radius)
        errors += apart.tolist()
        height_errors += [
            error for error in np.abs(labelled[rows, 3] - found[columns, 3]) if np.isfinite(error)
        ]
    labels, results = (sum(len(pair[side]) for pair in instants) for side in (0, 1))
    misses, false_alarms = labels - len(errors), results - len(errors)
    scores: dict[str, float] = {"labelled": labels, "misses": misses, "false_alarms": false_alarms}
    if labels:
        scores |= {"moda": 1 - (misses + false_alarms) / labels, "recall": len(errors) / labels}
    if results:
        scores["precision"] = len(errors) / results
    if errors:
        scores |= {"modp": 1 - float(np.mean(errors)) / radius, "position_error": float(np.mean(errors))}
    if height_errors:
        scores["height_error"] = float(np.median(height_errors))
    return scores
