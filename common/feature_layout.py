"""Where each projected feature sits in the map that a node sends.

A feature is kept in the camera's own coordinates, so one small map stands for the paper's whole volume.
The map has the upright grid's columns, and one *line* for each boundary between rows at which a sector
can have its apex. On the floor, a boundary fixes the distance, so the leg feature needs one run of
lines. A head can be at any range along a boundary, and range only scales the sector, so the head feature
has one run for each band of ranges.
"""

import math
from dataclasses import dataclass

import numpy as np

from footfall.common.settings import FeatureSettings
from footfall.common.upright import UprightGrid

NEAREST_RANGE = 0.5  # metres; nearer heads share the first band


@dataclass(frozen=True)
class Run:
    """Consecutive lines of the feature map, for the boundaries `first_row` to `first_row + count - 1`."""

    first_line: int
    first_row: int
    count: int

    @property
    def rows(self) -> np.ndarray:
        return np.arange(self.first_row, self.first_row + self.count)


class FeatureLayout:
    def __init__(self, grid: UprightGrid, settings: FeatureSettings) -> None:
        self.lines = 0
        self._grid = grid
        camera_height = grid.position[2]
        self.leg = self._add_run(grid.row_of(-camera_height, np.array([0.0, grid.reach])))

        rises = np.subtract(settings.heights, camera_height)[:, None]
        farthest = max(math.hypot(grid.reach, np.abs(rises).max()), NEAREST_RANGE)
        bands = math.floor(math.log(farthest / NEAREST_RANGE, settings.range_ratio)) + 1
        edges = NEAREST_RANGE * settings.range_ratio ** np.arange(bands + 1)
        self.head_ranges = np.sqrt(edges[:-1] * edges[1:])
        self.heads = []
        for near, far in zip(edges[:-1], np.minimum(edges[1:], farthest), strict=True):
            distances = np.sqrt(np.maximum(np.array([near, far]) ** 2 - rises**2, 0))
            self.heads.append(self._add_run(grid.row_of(rises, distances)))

    def _add_run(self, rows: np.ndarray) -> Run:
        first = max(math.floor(rows.min()), 0)
        last = min(math.floor(rows.max()) + 1, self._grid.rows)
        run = Run(self.lines, first, last - first + 1 if last > first else 0)
        self.lines += run.count
        return run

    @property
    def shape(self) -> tuple[int, int]:
        return self.lines, self._grid.columns
