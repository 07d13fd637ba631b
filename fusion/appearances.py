"""Each track's colours in each camera, from the nodes' descriptors. They last as long as the track."""

import math
from collections.abc import Mapping

import numpy as np

from footfall.common.activation import PART_TOPS, Maps, rows_of
from footfall.common.kernels import inlined, kernel

COLOUR_SPREAD = 14.0  # grey levels between two colours, at which they are told apart 4 times in 10
COLOUR_MEMORY = 5.0  # perfect segments over which a colour is averaged
_CONTRAST_RATE = 0.5
_TELLING_PARTS = 2  # The head is too small, and too alike, to know someone by.

# A look is a colour, how many perfect segments that rests on, and its distance from the background.
WEIGHT, CONTRAST = 3, 4


class Appearances:
    def __init__(self, cameras: int) -> None:
        self._keys = np.zeros(0, np.int64)
        self._looks = np.zeros(
            (1, cameras, len(PART_TOPS), 5)
        )  # The last row is for strangers, and stays empty.

    def update(self, keys: np.ndarray, evidence: Mapping[int, Maps]) -> None:
        """Keep the tracks with these rising `keys`, and take each camera's segments."""
        if not np.array_equal(keys, self._keys):
            self._keys, self._looks = keys.copy(), self._looks[np.append(rows_of(keys, self._keys), -1)]
        for camera, maps in evidence.items():
            _remember(self._looks, self._keys, camera, maps.segments)

    def of(self, keys: np.ndarray) -> np.ndarray:
        """Return looks (keys, cameras, parts, 5)."""
        return np.asarray(self._looks[rows_of(keys, self._keys)])

    def differences(self, keys: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return (keys, others), from 0 for the same clothes to 1, or NaN where no camera has seen both."""
        one, other = self.of(keys)[:, None, :, :_TELLING_PARTS], self.of(others)[:, :, :_TELLING_PARTS]
        weights = np.minimum(np.minimum(one[..., WEIGHT], other[..., WEIGHT]), 0.5).sum(axis=3, keepdims=True)
        totals = weights.sum(axis=(2, 3))
        apart = (weights * colour_distances(one, other)).mean(axis=3).sum(axis=2)
        return np.divide(apart, totals, out=np.full_like(totals, np.nan), where=totals > 0.02)


def colour_distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the paper's d, from 0 to 1, between looks."""
    one, other = np.broadcast_arrays(one, other)
    return _distances(np.array(one).reshape(-1, 5), np.array(other).reshape(-1, 5)).reshape(one.shape[:-1])


@inlined
def _distance(one: np.ndarray, other: np.ndarray) -> float:
    squared = 0.0
    for channel in range(3):
        squared += (np.float64(one[channel]) - np.float64(other[channel])) ** 2 / 3
    return 1 - math.exp(-squared / (2 * COLOUR_SPREAD**2))


@kernel
def _distances(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    distances = np.empty(len(ones))
    for index in range(len(ones)):
        distances[index] = _distance(ones[index], others[index])
    return distances


@kernel
def _remember(looks: np.ndarray, keys: np.ndarray, camera: int, segments: np.ndarray) -> None:
    for segment in segments:
        track = np.searchsorted(keys, segment.key)
        if track == len(keys) or keys[track] != segment.key:
            continue
        lesson = (segment.quality / 255) ** 2 + 1e-3
        for part, look in enumerate(looks[track, camera]):
            colour, background = segment.colours[part], segment.backgrounds[part]
            if background.max() or colour.max():  # Both are black for a part that is hidden or out of view.
                rate = _CONTRAST_RATE if look[WEIGHT] else 1.0
                look[CONTRAST] += rate * (_distance(colour, background) - look[CONTRAST])
                look[WEIGHT] = min(look[WEIGHT] + lesson, COLOUR_MEMORY)
                for channel in range(3):
                    look[channel] += lesson / look[WEIGHT] * (colour[channel] - look[channel])
