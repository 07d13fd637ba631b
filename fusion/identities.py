"""Give each person a number that stays with them from instant to instant."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

_MEMORY = 1.5  # seconds for which a missing person keeps their number
_GATE, _GATE_GROWTH = 0.6, 1.5  # metres from the prediction, and metres more for each second unseen
_VELOCITY_SECONDS = 0.5
_WALKED = 0.7  # metres


@dataclass
class Track:
    id: int
    cylinder: np.ndarray
    time: float
    origin: np.ndarray
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    has_walked: bool = False  # A hole left in the background never does.


class Identities:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._issued = 0

    def update(self, time: float, cylinders: np.ndarray) -> list[Track]:
        """Return the tracks of these cylinders, in order of their numbers."""
        self._tracks = [track for track in self._tracks if time - track.time <= _MEMORY]
        ages = np.array([time - track.time for track in self._tracks])
        predicted = [track.cylinder[:2] + track.velocity * (time - track.time) for track in self._tracks]
        distances = np.linalg.norm(np.reshape(predicted, (-1, 1, 2)) - cylinders[:, :2], axis=2)
        allowed = distances <= _GATE + _GATE_GROWTH * ages[:, None]
        rows, columns = linear_sum_assignment(np.where(allowed, distances + ages[:, None], 1e3))
        matched = {
            column: self._tracks[row]
            for row, column in zip(rows, columns, strict=True)
            if allowed[row, column]
        }
        present = []
        for index, cylinder in enumerate(cylinders):
            if track := matched.get(index):
                seconds = time - track.time
                surprise = cylinder[:2] - track.cylinder[:2] - track.velocity * seconds
                track.velocity += surprise / (seconds + _VELOCITY_SECONDS)
                track.has_walked |= bool(np.hypot(*(cylinder[:2] - track.origin)) > _WALKED)
                track.cylinder, track.time = cylinder, time
            else:
                self._issued += 1
                track = Track(self._issued, cylinder, time, origin=cylinder[:2])
                self._tracks.append(track)
            present.append(track)
        return sorted(present, key=lambda track: track.id)
