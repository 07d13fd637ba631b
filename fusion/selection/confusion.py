"""How well each part can be told from what lies behind it (COST eqs. 5 to 7)."""

import math
from collections.abc import Mapping

import numpy as np

from footfall.common.activation import PART_TOPS
from footfall.common.kernels import inlined, kernel
from footfall.fusion.selection.visibility import Visibility

COLOUR_SPREAD = 14.0  # grey levels between two colours, at which they are told apart 4 times in 10
LEAST_DISTANCE = 0.1  # Mean colours that agree still leave texture.
UNKNOWN_DISTANCE = 0.8  # taken where a camera has not yet described someone
PERSON_DISTANCE = 0.2  # what a difference from a person counts for, since their silhouettes merge
_RATE = 0.5  # at which a new descriptor replaces the old


class Appearances:
    """What the nodes last said of each track's colours. It forgets a track with the tracker."""

    def __init__(self, cameras: int) -> None:
        self._keys = np.zeros(0, np.int64)
        # (tracks, cameras, parts, 4): the colour and its distance from the background, below 0 if unknown.
        self.looks = np.zeros((0, cameras, len(PART_TOPS), 4))

    def update(self, keys: np.ndarray, segments: Mapping[int, np.ndarray]) -> None:
        """Keep a row for each of the rising `keys`, and take each camera's segments."""
        if not np.array_equal(keys, self._keys):
            looks = np.full((len(keys), *self.looks.shape[1:]), -1.0)
            _, new, old = np.intersect1d(keys, self._keys, assume_unique=True, return_indices=True)
            looks[new] = self.looks[old]
            self._keys, self.looks = keys.copy(), looks
        for camera, described in segments.items():
            _remember(self.looks, self._keys, camera, described)


def discriminability(sight: Visibility, looks: np.ndarray) -> np.ndarray:
    """Return eq. 5, (bodies, cameras, parts), from 0 for a part just like what is behind it, to 1."""
    return _discriminability(sight.unhidden, sight.overlaps, looks)


@inlined
def _distance(one: np.ndarray, other: np.ndarray) -> float:
    squared = 0.0
    for channel in range(3):
        squared += (np.float64(one[channel]) - np.float64(other[channel])) ** 2 / 3
    return 1 - (1 - LEAST_DISTANCE) * math.exp(-squared / (2 * COLOUR_SPREAD**2))


@kernel
def _remember(looks: np.ndarray, keys: np.ndarray, camera: int, segments: np.ndarray) -> None:
    for descriptor in segments:
        track = np.searchsorted(keys, descriptor.key)
        if track == len(keys) or keys[track] != descriptor.key:
            continue
        for part, look in enumerate(looks[track, camera]):
            colour, background = descriptor.colours[part], descriptor.backgrounds[part]
            if background.max() or colour.max():  # Both are black for a part that is out of the picture.
                rate = 1.0 if look[3] < 0 else _RATE
                for channel in range(3):
                    look[channel] += rate * (colour[channel] - look[channel])
                look[3] += rate * (_distance(colour, background) - look[3])


@kernel
def _discriminability(unhidden: np.ndarray, overlaps: np.ndarray, looks: np.ndarray) -> np.ndarray:
    weights, distances = np.zeros(unhidden.shape), np.zeros(unhidden.shape)
    for overlap in overlaps:
        if max(overlap.body, overlap.other) < len(looks):
            index = overlap.body, overlap.camera, overlap.part
            look, other = looks[index], looks[overlap.other, overlap.camera, overlap.other_part]
            weight = overlap.cover * (1 - overlap.nearer)  # eq. 6
            weights[index] += weight
            distances[index] += (
                weight
                * PERSON_DISTANCE
                * (_distance(look, other) if min(look[3], other[3]) >= 0 else UNKNOWN_DISTANCE)
            )
    for body, camera, part in np.ndindex(unhidden.shape):
        index = body, camera, part
        known = body < len(looks) and looks[body, camera, part, 3] >= 0
        background = looks[body, camera, part, 3] if known else UNKNOWN_DISTANCE
        distances[index] = (distances[index] + max(1 - weights[index], 0) * background) / max(
            weights[index], 1
        )
    return distances
