"""What a node is told to work on, and what it finds there."""

from typing import NamedTuple

import numpy as np

TILE = 8  # cells a side. A node works on whole tiles.
LONGEST_LEAD = 0.7  # seconds for which a target is taken to keep its velocity
PART_TOPS = np.array([0.47, 0.85, 1.0])  # legs, torso and head, as shares of the height

MOST_OCCLUDERS = 3  # that one view of one person can depend on
OCCLUDED_WEIGHT = 0.3  # what a part that is filled in behind them counts for: COST's lambda, eq. 10

# The columns of a target. SPREAD is the doubt of its place, in metres. The last are the keys of the people
# whom it depends on in this view, or zeros.
KEY, X, Y, VX, VY, HEIGHT, SPREAD, ROLE, PROTECTED, PRESENCE, OCCLUDERS = range(11)
# Its role: a person whom other cameras serve, one whom this camera serves, a place to watch, or a
# person whom others serve, but round whom this camera is to look for more people.
KNOWN, SERVED, WATCHED, CROWDED = range(4)
_LAST_KEY = 2**32 - 1
LOWEST_TARGET = np.array([0, -1e8, -1e8, -100, -100, 0.1, 0, KNOWN, 0, 0, *[0] * MOST_OCCLUDERS])
HIGHEST_TARGET = np.array(
    [_LAST_KEY, 1e8, 1e8, 100, 100, 3, 100, CROWDED, 1, 1, *[_LAST_KEY] * MOST_OCCLUDERS]
)

SEGMENT = np.dtype(
    [
        ("key", "<u4"),
        ("quality", "u1"),  # out of 255
        ("column", "<f4"),  # of the median line
        ("colours", "u1", (len(PART_TOPS), 3)),
        ("backgrounds", "u1", (len(PART_TOPS), 3)),  # behind each part
    ]
)


class Activation(NamedTuple):
    """A node's whole state. With no target to serve or watch, and not `everything`, it rests."""

    time: float = 0.0  # at which the targets stood where it says
    everything: bool = True
    targets: np.ndarray = np.zeros((0, len(LOWEST_TARGET)))  # people first, in the order of inference
    sweep_seconds: float = 1.0  # between whole frames, even at rest
    sweep_phase: float = 0.0  # from 0 to 1, so that the cameras take turns
    features: bool = False  # whether to compute them even when all foreground lies near known people
    segment: bool = False  # whether to segment the people by colour


class Maps(NamedTuple):
    """One camera's evidence from one frame."""

    silhouette: np.ndarray
    features: np.ndarray | None  # None unless they were asked for, or the frame is whole
    tiles: np.ndarray  # which were worked on. The maps are zero elsewhere.
    segments: np.ndarray
    frozen: bool = False  # The picture has stopped changing, so the camera may have failed.


def tile_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    return -(-shape[0] // TILE), -(-shape[1] // TILE)


def cells_of(tiles: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return tiles.repeat(TILE, axis=1)[:, : shape[1]].repeat(TILE, axis=0)[: shape[0]]


def rows_of(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Return where each of `keys` is `among` others, or -1."""
    rows = {key: row for row, key in enumerate(among.tolist())}
    return np.array([rows.get(key, -1) for key in keys.tolist()], np.int64)
