"""How well each part can be told from what lies behind it (COST eqs. 5 to 7)."""

import numpy as np

from footfall.common.kernels import kernel
from footfall.fusion.appearances import CONTRAST, WEIGHT, colour_distances
from footfall.fusion.selection.visibility import Visibility

LEAST_DISTANCE = 0.1  # Mean colours that agree still leave texture.
UNKNOWN_DISTANCE = 0.8  # taken where a camera has not described someone
PERSON_WEIGHT = 0.2  # of a difference from another person, since their silhouettes still merge


def discriminability(sight: Visibility, looks: np.ndarray) -> np.ndarray:
    """Return eq. 5, (bodies, cameras, parts), from 0 for a part just like what is behind it, to 1.

    `looks` are those of the first bodies, the people.
    """
    overlaps = sight.overlaps
    overlaps = overlaps[np.maximum(overlaps["body"], overlaps["other"]) < len(looks)]
    one = looks[overlaps["body"], overlaps["camera"], overlaps["part"]]
    other = looks[overlaps["other"], overlaps["camera"], overlaps["other_part"]]
    distances = np.where(one[:, WEIGHT] * other[:, WEIGHT], colour_distances(one, other), UNKNOWN_DISTANCE)
    return _discriminability(sight.open.shape, overlaps, distances, looks)


@kernel
def _discriminability(
    shape: tuple[int, int, int], overlaps: np.ndarray, distances: np.ndarray, looks: np.ndarray
) -> np.ndarray:
    weights, sums = np.zeros(shape), np.zeros(shape)
    for index, overlap in enumerate(overlaps):
        weight = overlap.cover * (1 - overlap.nearer)  # eq. 6
        weights[overlap.body, overlap.camera, overlap.part] += weight
        sums[overlap.body, overlap.camera, overlap.part] += weight * PERSON_WEIGHT * distances[index]
    for body, camera, part in np.ndindex(shape):
        known = body < len(looks) and looks[body, camera, part, WEIGHT] > 0
        background = max(looks[body, camera, part, CONTRAST], LEAST_DISTANCE) if known else UNKNOWN_DISTANCE
        weight = float(weights[body, camera, part])
        sums[body, camera, part] = (sums[body, camera, part] + max(1 - weight, 0) * background) / max(
            weight, 1
        )
    return sums
