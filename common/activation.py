"""What a node is told to work on, and what it finds there."""

from typing import NamedTuple

import numpy as np

TILE = 8  # cells a side. A node works on whole tiles.
LONGEST_LEAD = 0.7  # seconds for which a target is taken to keep its velocity
PART_TOPS = np.array([0.47, 0.85, 1.0])  # legs, torso and head, as shares of the height

# The columns of a target. REACH is the metres round it that are to be worked on.
KEY, X, Y, VX, VY, HEIGHT, REACH, ROLE, PROTECTED = range(9)
# Its role: a person whom other cameras serve, one whom this camera serves, or a place to watch.
KNOWN, SERVED, WATCHED = range(3)
LOWEST_TARGET = np.array([0, -1e8, -1e8, -100, -100, 0.1, 0, KNOWN, 0])
HIGHEST_TARGET = np.array([2**32 - 1, 1e8, 1e8, 100, 100, 3, 100, WATCHED, 1])

DESCRIPTOR = np.dtype(
    [
        ("key", "<u4"),
        ("served", "u1"),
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


class Maps(NamedTuple):
    """One camera's evidence from one frame."""

    silhouette: np.ndarray
    features: np.ndarray | None  # None unless they were asked for, or the frame is whole
    tiles: np.ndarray  # which were worked on. The maps are zero elsewhere.
    descriptors: np.ndarray


def tile_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    return -(-shape[0] // TILE), -(-shape[1] // TILE)


def cells_of(tiles: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return tiles.repeat(TILE, axis=1)[:, : shape[1]].repeat(TILE, axis=0)[: shape[0]]
