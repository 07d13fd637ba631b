"""The head and leg features (3DMPP eqs. 2 to 4) of one silhouette map."""

import numpy as np

from footfall.common.feature_layout import FeatureLayout
from footfall.common.kernels import kernel
from footfall.common.settings import FeatureSettings
from footfall.common.upright import FOREGROUND, UprightGrid
from footfall.nodes.sectors import build_stencils


class FeatureExtractor:
    def __init__(self, grid: UprightGrid, settings: FeatureSettings) -> None:
        layout = FeatureLayout(grid, settings)
        self._stencils = build_stencils(grid, layout, settings)
        self._wraps = grid.columns == grid.full_turn
        self._padding = int(np.abs(self._stencils.spans[:, 1:]).max(initial=0))
        self._sums = np.zeros((grid.rows, grid.columns + 2 * self._padding + 1), np.float32)
        self._extents = np.zeros((grid.rows, 2), np.int64)
        self._features = np.zeros(layout.shape, np.uint8)
        self._levels = settings.feature_levels
        self._gain = settings.feature_levels / settings.saturation

    def extract(self, silhouette: np.ndarray) -> np.ndarray:
        """Return the feature map, in steps from 0 to `feature_levels`. The next call overwrites it."""
        _sum_rows(silhouette, self._padding, self._wraps, self._sums, self._extents)
        _apply_stencils(
            self._sums,
            self._extents,
            self._padding,
            *self._stencils,
            self._gain,
            self._levels,
            self._features,
        )
        return self._features


@kernel
def _sum_rows(
    silhouette: np.ndarray, padding: int, wraps: bool, sums: np.ndarray, extents: np.ndarray
) -> None:
    """Fill `sums` (rows, columns + 2 * padding + 1) with each row's running count of foreground.

    `extents` (rows, 2) gets each row's first and one past its last foreground column. An empty row gets
    an empty extent, and its sums are left stale.
    """
    rows, columns = silhouette.shape
    for row in range(rows):
        cells, running = silhouette[row], sums[row]
        present = False
        for column in range(columns):
            present |= cells[column] == FOREGROUND
        extents[row] = 0
        if not present:
            continue
        count = 0
        if wraps:
            for index in range(columns + 2 * padding):
                count += cells[(index - padding) % columns] == FOREGROUND
                running[index + 1] = count
            extents[row, 0], extents[row, 1] = -padding, columns + padding
            continue
        first, end = 0, columns
        while cells[first] != FOREGROUND:
            first += 1
        while cells[end - 1] != FOREGROUND:
            end -= 1
        running[: padding + first + 1] = 0
        occupied, counted = cells[first:end], running[padding + first + 1 :]
        for index in range(len(occupied)):
            count += occupied[index] == FOREGROUND
            counted[index] = count
        running[padding + end + 1 :] = count
        extents[row, 0], extents[row, 1] = first, end


@kernel
def _apply_stencils(
    sums: np.ndarray,
    extents: np.ndarray,
    padding: int,
    starts: np.ndarray,
    spans: np.ndarray,
    weights: np.ndarray,
    gain: float,
    levels: int,
    features: np.ndarray,
) -> None:
    """Fill `features` (lines, columns) with eqs. 2 to 4, truncated and scaled to 0..levels.

    A span is only applied to the columns from which it can touch foreground, so empty floor is free.
    """
    lines, columns = features.shape
    ratios = np.zeros((2, columns), np.float32)
    scale, highest = np.float32(gain), np.float32(levels)
    features[:] = 0
    for line in range(lines):
        touched = False
        for which in range(2):
            for span in range(starts[2 * line + which], starts[2 * line + which + 1]):
                row, first, end = spans[span, 0], spans[span, 1], spans[span, 2]
                if extents[row, 0] == extents[row, 1]:
                    continue
                low = max(extents[row, 0] - end + 1, 0)
                high = max(min(extents[row, 1] - first, columns), low)
                # Slices that start at zero let the compiler drop its checks and use vectors.
                ratio = ratios[which, low:high]
                before, after = sums[row, padding + first + low :], sums[row, padding + end + low :]
                weight = weights[span]
                for index in range(len(ratio)):
                    ratio[index] += weight * (after[index] - before[index])
                touched = True
        if touched:
            closed, opened, out = ratios[0], ratios[1], features[line]
            for column in range(columns):
                best = max(closed[column], opened[column], np.float32(0)) * scale
                out[column] = np.int32(min(best, highest) + np.float32(0.5))
            ratios[:] = 0
