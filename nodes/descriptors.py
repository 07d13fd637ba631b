"""Each person's colours by height, and the background's behind them: the appearances of COST's eq. 5."""

import math

import numpy as np

from footfall.common.activation import DESCRIPTOR, HEIGHT, KEY, PART_TOPS, ROLE, SERVED, WATCHED
from footfall.common.kernels import kernel
from footfall.common.upright import FOREGROUND, UprightGrid
from footfall.nodes.regions import Regions

_HALF_WIDTH = 0.2  # metres
_FAINT = 0.05  # what a cell that is not foreground counts for, so that a camouflaged part has a colour too


def describe(
    grid: UprightGrid,
    regions: Regions,
    everyone: bool,
    silhouette: np.ndarray,
    colours: np.ndarray,
    backgrounds: np.ndarray,
) -> np.ndarray:
    """Describe the served people, or `everyone`. Colours are (3, cells)."""
    descriptors, view = (
        np.zeros(len(regions.targets), DESCRIPTOR),
        (grid.position[2], grid.top_pitch, grid.step),
    )
    count = _describe(
        view, regions.targets, regions.places, everyone, silhouette, colours, backgrounds, descriptors
    )
    return descriptors[:count]


@kernel
def _describe(
    view: tuple[float, float, float],
    targets: np.ndarray,
    places: np.ndarray,
    everyone: bool,
    silhouette: np.ndarray,
    colours: np.ndarray,
    backgrounds: np.ndarray,
    descriptors: np.ndarray,
) -> int:
    z, top_pitch, step = view
    rows, columns = silhouette.shape
    count, sums = 0, np.zeros((2, 3))
    for index, target in enumerate(targets):
        if target[ROLE] == WATCHED or not (everyone or target[ROLE] == SERVED):
            continue
        descriptor, count = descriptors[count], count + 1
        descriptor.key, descriptor.served = target[KEY], target[ROLE] == SERVED
        distance, middle = places[index, 0], columns / 2 + places[index, 1] / step
        half = math.atan(_HALF_WIDTH / distance) / step
        bottom = (top_pitch + z / (distance + z)) / step
        for part, share in enumerate(PART_TOPS):
            rise = share * target[HEIGHT] - z
            top = (top_pitch - rise / (distance + abs(rise))) / step
            total = 1e-9
            sums[:] = 0
            for row in range(max(int(top), 0), min(int(bottom) + 1, rows), 2):
                for column in range(max(int(middle - half), 0), min(int(middle + half) + 1, columns)):
                    weight = 1.0 if silhouette[row, column] == FOREGROUND else _FAINT
                    total += weight
                    for channel in range(3):
                        sums[0, channel] += weight * colours[channel, row * columns + column]
                        sums[1, channel] += weight * backgrounds[channel, row * columns + column]
            for channel in range(3):
                descriptor.colours[part, channel] = min(sums[0, channel] / total, 255)
                descriptor.backgrounds[part, channel] = min(sums[1, channel] / total, 255)
            bottom = top
    return count
