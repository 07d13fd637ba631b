"""The solid things in a scenario, its doorways, and the ways between them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import shortest_path

from footfall.launch.simulator.scenario import Door, Setting

KINDS = ("block", "pillar", "shelf", "wall")
WALL_GAP, WALL_THICKNESS, DOOR_HEIGHT = 0.4, 0.2, 2.3
CLEARANCE = 0.3  # metres from a walker's middle to anything solid
_CORNER_CLEARANCE = 0.45


class Doorway(NamedTuple):
    middle: np.ndarray
    outwards: np.ndarray
    width: float


class FloorPlan:
    def __init__(self, setting: Setting) -> None:
        self.area = setting.area
        low, high = self.area.corners()
        middle = (low + high) / 2
        sides = [(low[0], middle[1]), (high[0], middle[1]), (middle[0], low[1]), (middle[0], high[1])]
        doors = setting.doors or [Door(at=(float(x), float(y))) for x, y in sides]
        self.doorways = [self._doorway(door) for door in doors]
        solids: list[tuple[np.ndarray, str]] = [
            (np.array([[*(at - half), 0], [*(at + half), obstacle.size[2]]]), obstacle.kind)
            for obstacle in setting.obstacles
            for at in (obstacle.at + shift for shift in obstacle.shifts())
            for half in [np.array(obstacle.size[:2]) / 2]
        ]
        if setting.place.walls:
            solids += [(box, "wall") for box in self._walls(setting.place.walls)]
        self.boxes = np.array([box for box, _ in solids]).reshape(-1, 2, 3)  # lowest and highest corner
        self.kinds = np.array([KINDS.index(kind) for _, kind in solids], np.int64)
        self._footprints = self.boxes[self.boxes[:, 0, 2] == 0, :, :2]

    def _doorway(self, door: Door) -> Doorway:
        side, axis = np.unravel_index(np.abs(self.area.corners() - door.at).argmin(), (2, 2))
        return Doorway(np.array(door.at), np.eye(2)[axis] * (1 if side else -1), door.width)

    def _walls(self, height: float) -> list[np.ndarray]:
        inner, outer = self.area.corners(WALL_GAP), self.area.corners(WALL_GAP + WALL_THICKNESS)
        walls = []
        for side, across in np.ndindex(2, 2):
            along, start = 1 - across, outer[0, 1 - across]
            gaps = sorted(
                (door.middle[along] - door.width / 2, door.middle[along] + door.width / 2)
                for door in self.doorways
                if door.outwards[across] == (1 if side else -1)
            )
            pieces = []
            for gap_start, gap_end in gaps:
                pieces += [(start, gap_start, 0.0), (gap_start, gap_end, DOOR_HEIGHT)]
                start = max(start, gap_end)
            for first, last, base in [*pieces, (start, outer[1, along], 0.0)]:
                box = np.array([[0, 0, base], [0, 0, height]], float)
                box[:, along], box[:, across] = (
                    (first, last),
                    sorted([inner[side, across], outer[side, across]]),
                )
                if (box[1] > box[0]).all():
                    walls.append(box)
        return walls

    def encloses(self, point: np.ndarray) -> bool:
        return bool(((self.boxes[:, 0] < point) & (point < self.boxes[:, 1])).all(axis=1).any())

    def footprints(self, clearance: float) -> np.ndarray:
        return self._footprints + np.array([[-clearance], [clearance]])

    def is_free(self, points: np.ndarray, clearance: float = CLEARANCE) -> np.ndarray:
        low, high = self.footprints(clearance).transpose(1, 0, 2)
        return np.asarray(~((points[:, None] > low) & (points[:, None] < high)).all(axis=2).any(axis=1))

    def push_out(self, points: np.ndarray) -> None:
        """Move each point that is too near something solid out by the shortest way."""
        boxes = self.footprints(CLEARANCE)
        depths = np.concatenate([points[:, None] - boxes[:, 0], boxes[:, 1] - points[:, None]], axis=2)
        for point, box in np.argwhere((depths > 0).all(axis=2)):
            side, axis = divmod(depths[point, box].argmin(), 2)
            points[point, axis] = boxes[box, side, axis]


class Router:
    """Shortest ways round the solids, by their corners."""

    def __init__(self, plan: FloorPlan) -> None:
        self._boxes = plan.footprints(CLEARANCE - 0.02)
        wide = plan.footprints(_CORNER_CLEARANCE)
        corners = np.stack([wide[:, [0, 0, 1, 1], 0], wide[:, [0, 1, 0, 1], 1]], axis=-1).reshape(-1, 2)
        self._corners = corners[plan.is_free(corners)]
        links = np.array([self._reach(corner, self._corners) for corner in self._corners])
        self._between = shortest_path(links) if len(links) else links

    def _reach(self, start: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return the length of the straight way to each end, or infinity where it is blocked."""
        ways = ends - start
        times = (self._boxes[:, :, None] - start) / np.where(ways == 0, 1e-12, ways)
        entry, leave = times.min(axis=1).max(axis=2), times.max(axis=1).min(axis=2)
        blocked = (np.maximum(entry, 0) < np.minimum(leave, 1)).any(axis=0)
        return np.where(blocked, np.inf, np.linalg.norm(ways, axis=1))

    def next_point(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Return where to head now: the goal, or the best corner that is not already underfoot."""
        if not len(self._corners) or np.isfinite(self._reach(start, goal[None])[0]):
            return goal
        first = self._reach(start, self._corners)
        lengths = np.where(first > 0.15, first, np.inf) + (
            self._between + self._reach(goal, self._corners)
        ).min(axis=1)
        return self._corners[lengths.argmin()] if np.isfinite(lengths.min()) else goal
