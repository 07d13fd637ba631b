"""How far each camera can be counted on for the next frame."""

from collections.abc import Mapping

import numpy as np

from footfall.common.activation import Maps

SILENCE, MISSED_FRAMES = (
    0.25,
    2.5,
)  # A camera that is silent for both, in seconds and frames, is planned round.
LONGEST_INTERVAL = 2.0  # seconds. A longer gap between frames was a fault, and not the camera's pace.
FROZEN_WORTH = 0.3  # A still picture may also be a still scene, so it is used where there is no better.


class Health:
    def __init__(self, cameras: int) -> None:
        self._heard, self._intervals = np.full(cameras, -np.inf), np.full(cameras, LONGEST_INTERVAL)
        self._worths = np.ones(cameras)

    def update(self, time: float, answers: Mapping[int, Maps | None]) -> np.ndarray:
        """Return each camera's worth, from 0 for a silent one to 1."""
        for camera, maps in answers.items():
            self._intervals[camera] = min(time - self._heard[camera], LONGEST_INTERVAL)
            self._heard[camera] = time
            if maps:
                self._worths[camera] = FROZEN_WORTH if maps.frozen else 1.0
        return np.asarray(
            self._worths * (time - self._heard <= np.maximum(SILENCE, MISSED_FRAMES * self._intervals))
        )
