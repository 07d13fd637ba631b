"""The paper's circular sectors, redrawn on the upright grid as weighted horizontal spans.

A sector's shape on the grid does not depend on its bearing, so one stencil serves a whole line of the
feature map.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.common.feature_layout import FeatureLayout
from footfall.common.settings import FeatureSettings
from footfall.common.upright import UprightGrid

# A plane at the camera's height is seen edge on, and its sectors shrink to nothing (eq. 1).
SHORTEST_SECTOR_ROWS = 2.0
OPEN_LEG_TURN = 3 * math.pi / 5
_RINGS, _SPOKES = 48, 12


class Stencils(NamedTuple):
    """Line n has two stencils: spans `starts[2n]:starts[2n + 1]`, and from there to `starts[2n + 2]`.

    The feature is the larger of the two (eq. 4). A head line leaves its second one empty.
    """

    starts: np.ndarray
    spans: np.ndarray  # (n, 3): the row, and the first and one past the last column, from the apex
    weights: np.ndarray  # (n,): what each foreground cell of a span adds


def build_stencils(grid: UprightGrid, layout: FeatureLayout, settings: FeatureSettings) -> Stencils:
    arc = math.radians(settings.sector_angle)
    towards, away = _sector(0.0, arc, settings), _sector(math.pi, arc, settings)
    left, right = (_sector(turn, arc / 2, settings) for turn in (OPEN_LEG_TURN, -OPEN_LEG_TURN))
    closed_leg = [(away, 1.0), (towards, -1.0)]  # eq. 3
    open_leg = [(left, 0.5), (right, 0.5), (towards, -1.0)]
    head = [(towards, 1.0), (away, -1.0)]  # eq. 2

    height = grid.position[2]
    rows = layout.leg.rows
    distances = height / np.tan(np.maximum(-grid.elevation_of(rows), height / (2 * grid.reach)))
    pieces = [
        _spans(grid, 2 * np.arange(len(rows)) + which, rows, distances, np.full(len(rows), -height), *part)
        for which, stencil in enumerate([closed_leg, open_leg])
        for part in stencil
    ]
    for run, slant in zip(layout.heads, layout.head_ranges, strict=True):
        elevations = grid.elevation_of(run.rows)
        # Above the camera the sectors swap sides. Mirroring the plane below it undoes that.
        rises = -np.maximum(slant * np.abs(np.sin(elevations)), 1e-3)
        owners = 2 * (run.first_line + np.arange(run.count))
        pieces += [_spans(grid, owners, run.rows, slant * np.cos(elevations), rises, *part) for part in head]

    table = np.concatenate(pieces)
    table = table[np.argsort(table[:, 0], kind="stable")]
    starts = np.searchsorted(table[:, 0], np.arange(2 * layout.lines + 1))
    return Stencils(starts, table[:, 1:4].astype(np.int32), table[:, 4].astype(np.float32))


def _sector(turn: float, arc: float, settings: FeatureSettings) -> np.ndarray:
    """Return points of equal area in a sector, as (towards the camera) + 1j * (sideways)."""
    radii = settings.sector_radius * np.sqrt((np.arange(_RINGS) + 0.5) / _RINGS)
    angles = turn + arc * ((np.arange(_SPOKES) + 0.5) / _SPOKES - 0.5)
    return np.outer(radii, np.exp(1j * angles)).ravel()


def _spans(
    grid: UprightGrid,
    owners: np.ndarray,
    rows: np.ndarray,
    distances: np.ndarray,
    rises: np.ndarray,
    sector: np.ndarray,
    weight: float,
) -> np.ndarray:
    """Return (owner, row, first, end, weight) for each grid row that the sector covers at each apex."""
    distance, rise = distances[:, None], rises[:, None]
    points = distance - sector
    apex = grid.row_of(rise, distance)
    length = apex - grid.row_of(rise, distance + np.abs(sector).max())
    stretch = np.maximum(1, SHORTEST_SECTOR_ROWS / np.maximum(length, 1e-9))
    point_rows = np.floor(rows[:, None] + (grid.row_of(rise, np.abs(points)) - apex) * stretch).astype(int)
    columns = np.angle(points) / grid.step

    inside = (point_rows >= 0) & (point_rows < grid.rows)
    keys, group, counts = np.unique(
        (owners[:, None] * grid.rows + point_rows)[inside], return_inverse=True, return_counts=True
    )
    middle = np.bincount(group, columns[inside]) / counts
    spread = np.bincount(group, columns[inside] ** 2) / counts - middle**2
    half_width = np.sqrt(3 * np.maximum(spread, 0))  # of an even span with the same spread
    first, end = np.round(middle - half_width), np.round(middle + half_width) + 1
    each = weight * counts / len(sector) / (end - first)
    return np.column_stack([*np.divmod(keys, grid.rows), first, end, each])
