"""The nodes' median lines, as lines on the floor that each person stands on (COST section 5.1)."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from footfall.common.activation import Maps, rows_of
from footfall.common.kernels import kernel
from footfall.fusion.detection.sightings import Forecast
from footfall.fusion.detection.silhouettes import BEND, LAG, STRETCH, TURN, SilhouetteTables

BEST_ERROR = 0.008  # metres across the line of sight, for a perfect segment
LEAST_QUALITY = 0.15
QUALITY_POWER = 2.0
OUTLIER = 0.15  # metres from the birth-and-death estimate, at which a line counts a quarter
SCATTER_MEMORY = 100.0  # perfect lines over which a camera's scatter is averaged
NP = 2
WIDE_ENOUGH = 0.2
ROUNDNESS = 0.1
FIRST_SCATTER = 0.03


class Lines(NamedTuple):
    """(tracks, cameras). A point p lies `normals @ p - offsets` metres to one side."""

    normals: np.ndarray
    offsets: np.ndarray
    precisions: np.ndarray  # zero where there is no line
    qualities: np.ndarray


class MedianLines:
    def __init__(self, cameras: int) -> None:
        # How far each camera's lines fall from the people, squared, and how many lines that rests on.
        self.scatters, self._weights = np.full(cameras, FIRST_SCATTER**2), np.full(cameras, 3.0)

    @property
    def variances(self) -> np.ndarray:
        """Of each camera's perfect line, in square metres."""
        return np.maximum(self.scatters * SCATTER_SHARE, BEST_ERROR**2)

    def gather(self, keys: np.ndarray, evidence: Mapping[int, Maps], forecast: Forecast, tables: SilhouetteTables) -> Lines:
        """Return the lines of these tracks, in the views that were chosen for them."""
        columns, qualities = np.zeros((2, len(keys) + 1, len(self.scatters)))
        for camera, maps in evidence.items():
            rows = rows_of(maps.segments["key"], keys)
            columns[rows, camera], qualities[rows, camera] = (
                maps.segments["column"],
                maps.segments["quality"] / 255,
            )
        qualities = (qualities * (qualities > LEAST_QUALITY))[:-1] * forecast.views
        normals, offsets = _on_the_floor(columns, qualities, tables.grids, tables.offsets, forecast.velocities)
        return Lines(
            normals,
            offsets,
            qualities**QUALITY_POWER / self.variances,
            qualities,
        )

    def learn(self, lines: Lines, rows: np.ndarray, places: np.ndarray) -> None:
        """Compare some tracks' lines with the places where birth and death found them."""
        squared = ((lines.normals[rows] @ places[:, :, None])[..., 0] - lines.offsets[rows]) ** 2
        lessons = lines.qualities[rows] ** 4
        self._weights = np.minimum(self._weights + lessons.sum(axis=0), SCATTER_MEMORY)
        self.scatters += (lessons * (np.minimum(squared, 9 * self.scatters) - self.scatters)).sum(
            axis=0
        ) / np.maximum(self._weights, lessons.sum(axis=0))


SCATTER_SHARE = 0.5


def combined(
    lines: Lines, rows: np.ndarray, places: np.ndarray, errors: np.ndarray, outlier=None
) -> tuple[np.ndarray, np.ndarray]:
    """Intersect some tracks' lines, and weigh that against their `places` by the two covariances."""
    normals = lines.normals[rows]
    misses = lines.offsets[rows] - (normals @ places[:, :, None])[..., 0]
    weighted = (normals * (lines.precisions[rows] / (1 + (misses / (outlier or OUTLIER)) ** 2) ** 2)[..., None]).swapaxes(
        1, 2
    )
    # Lines that meet at a narrow angle magnify any error of calibration, so their crossing counts for less.
    strengths, axes = np.linalg.eigh(weighted @ normals)
    shares = np.minimum(strengths / (WIDE_ENOUGH * strengths[:, 1:] + 1e-9), 1) ** NP
    weighted = (axes * shares[:, None]) @ axes.swapaxes(1, 2) @ weighted
    errors = np.linalg.inv(np.linalg.inv(errors) + weighted @ normals)
    places = places + (errors @ weighted @ misses[..., None])[..., 0]
    # A filter that trusts bearings too far reads ranges into their jitter, and drifts along the line of sight.
    return places, errors + ROUNDNESS * errors.trace(axis1=1, axis2=2)[:, None, None] * np.eye(2)


def disagreements(lines: Lines, places: np.ndarray) -> np.ndarray:
    """Return (tracks, places): how badly each place lies on each track's lines, less what is usual."""
    misses = lines.normals @ places.T - lines.offsets[..., None]
    return np.einsum("tc,tcp->tp", lines.qualities, np.log1p((misses / OUTLIER) ** 2) - 1)


@kernel
def _on_the_floor(
    columns: np.ndarray,
    qualities: np.ndarray,
    grids: np.ndarray,
    corrections: np.ndarray,
    velocities: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    normals, offsets = np.zeros((*qualities.shape, 2)), np.zeros(qualities.shape)
    for track, camera in np.ndindex(qualities.shape):
        if qualities[track, camera]:
            grid, correction = grids[camera], corrections[camera]
            aside = min(max(2 * columns[track, camera] / grid.columns - 1, -1.0), 1.0)
            bearing = grid.middle_bearing + (columns[track, camera] - grid.columns / 2) / grid.per_step
            bearing -= correction[TURN] + correction[STRETCH] * aside + correction[BEND] * aside**2
            x, y = normals[track, camera] = -math.sin(bearing), math.cos(bearing)
            offsets[track, camera] = x * (grid.x + correction[LAG] * velocities[track, 0])
            offsets[track, camera] += y * (grid.y + correction[LAG] * velocities[track, 1])
    return normals, offsets
