"""Ray-cast what never moves: the floor, the solids, their shadows and the distance."""

import math
from typing import NamedTuple

import numpy as np

from footfall.common.kernels import Real, inlined, kernel
from footfall.launch.simulator.floor_plan import KINDS, WALL_GAP, FloorPlan
from footfall.launch.simulator.scenario import Place

_BLOCK, _PILLAR, _SHELF, _WALL = range(len(KINDS))
_FLOOR, _FACADE = -1, -2
_FACADE_DISTANCE, _FACADE_HEIGHT = 14.0, 9.0  # of the buildings round the area
SKY_DEPTH = 1e6


class Scenery(NamedTuple):
    colours: np.ndarray  # (height, width, 3), in full light
    depths: np.ndarray  # (height, width) metres along each ray
    light: np.ndarray  # (height, width): 1 where the main light falls, 0 in shadow


def light_direction(place: Place) -> np.ndarray:
    bearing, elevation = np.radians([place.light_bearing, place.light_elevation])
    return np.array(
        [np.cos(bearing) * np.cos(elevation), np.sin(bearing) * np.cos(elevation), np.sin(elevation)]
    )


def draw_scenery(
    eye: np.ndarray, rays: np.ndarray, pixel_angle: float, plan: FloorPlan, place: Place
) -> Scenery:
    """`rays` (height, width, 3) are unit directions, or zero outside the lens's circle."""
    low, high = np.column_stack([plan.area.corners(_FACADE_DISTANCE), [0.0, _FACADE_HEIGHT]])
    yard = np.array([np.minimum(low, [*(eye[:2] - 3), 0]), np.maximum(high, [*(eye[:2] + 3), 0])])
    scenery = Scenery(np.zeros(rays.shape, np.float32), *np.zeros((2, *rays.shape[:2]), np.float32))
    floor = np.array(place.floor_colour[::-1], float)
    boxes, kinds = plan.boxes, plan.kinds
    if eye[2] < place.walls:  # A camera above the walls looks into a room with no ceiling.
        ceiling = np.column_stack([plan.area.corners(WALL_GAP), [place.walls, place.walls + 0.1]])
        boxes, kinds = np.append(boxes, [ceiling], axis=0), np.append(kinds, _WALL)
    _draw(eye, rays, pixel_angle, boxes, kinds, yard, floor, place.tile, light_direction(place), *scenery)
    return scenery


@inlined
def _hash(a: Real, b: Real, salt: int) -> Real:
    """Return a fixed number in [0, 1) for the unit square that holds (a, b)."""
    bits = (math.floor(a) * 374761393 + math.floor(b) * 668265263 + salt * 982451653) & 0x7FFFFFFF
    bits = ((bits ^ (bits >> 13)) * 1274126177) & 0x7FFFFFFF
    return ((bits ^ (bits >> 16)) & 0xFFFF) / 65536


@inlined
def _mottle(a: Real, b: Real, salt: int) -> Real:
    """Return smooth noise in [-0.5, 0.5], with features one unit across."""
    across, up = a - math.floor(a), b - math.floor(b)
    lower = _hash(a, b, salt) * (1 - across) + _hash(a + 1, b, salt) * across
    upper = _hash(a, b + 1, salt) * (1 - across) + _hash(a + 1, b + 1, salt) * across
    return lower * (1 - up) + upper * up - 0.5


@inlined
def _enter(
    start: tuple[Real, ...], ray: tuple[Real, ...], boxes: np.ndarray, index: int, rounded: bool
) -> Real:
    """Return how far along a ray it enters a box, or the upright elliptic cylinder inside it; or infinity."""
    near, far = 1e-4, math.inf
    for axis in range(3):
        step = ray[axis] if abs(ray[axis]) > 1e-9 else 1e-9
        one, other = (
            (boxes[index, 0, axis] - start[axis]) / step,
            (boxes[index, 1, axis] - start[axis]) / step,
        )
        near, far = max(near, min(one, other)), min(far, max(one, other))
    if rounded and near < far:
        half_x, half_y = (
            (boxes[index, 1, 0] - boxes[index, 0, 0]) / 2,
            (boxes[index, 1, 1] - boxes[index, 0, 1]) / 2,
        )
        x, y = (start[0] - boxes[index, 0, 0]) / half_x - 1, (start[1] - boxes[index, 0, 1]) / half_y - 1
        east, north = ray[0] / half_x, ray[1] / half_y
        speed = east * east + north * north + 1e-12
        middle = -(x * east + y * north) / speed
        squared = middle * middle - (x * x + y * y - 1) / speed
        if squared < 0:
            return math.inf
        near, far = max(near, middle - math.sqrt(squared)), min(far, middle + math.sqrt(squared))
    return near if near < far else math.inf


@inlined
def _paint(kind: int, along: Real, up: Real, on_top: bool, salt: int) -> tuple[Real, Real, Real]:
    """Return the colour of an upright surface, `along` metres along it and `up` from the floor."""
    blue, green, red = 178.0, 184.0, 188.0
    if kind == _BLOCK:
        blue, green, red = 70.0, 100.0, 135.0
    elif kind == _SHELF and not on_top and up % 0.36 > 0.05:
        item, board = along / 0.17, up / 0.36
        if up % 0.36 > 0.2 + 0.15 * _hash(item, board, 4) or item % 1 < 0.1:
            return 42.0, 42.0, 45.0
        return (
            35 + 170 * _hash(item, board, salt),
            40 + 170 * _hash(item, board, salt + 1),
            50 + 190 * _hash(item, board, salt + 2),
        )
    elif kind == _WALL:
        blue, green, red = (70.0, 72.0, 76.0) if up < 0.14 else (182.0, 198.0, 206.0)
        if 1.0 < up < 2.0 and along % 2.2 < 1.2 and _hash(along / 2.2, 0, salt) < 0.6:
            shade = 0.8 + 0.9 * _mottle(along * 5, up * 5, salt)
            blue, green, red = (
                _hash(along / 2.2, 1, salt),
                _hash(along / 2.2, 2, salt),
                _hash(along / 2.2, 3, salt),
            )
            return (40 + 140 * blue) * shade, (40 + 140 * green) * shade, (40 + 160 * red) * shade
    elif kind == _FACADE:
        house = _hash(along / 9, 0, salt)
        blue, green, red = 85 + 90 * house, 105 + 80 * house, 160 + 35 * house
        if 0.9 < up % 3 < 2.4 and 0.7 < along % 2.25 < 1.9:
            blue, green, red = 78.0, 62.0, 52.0
    shade = 1 + 0.1 * _mottle(along * 3, up * 3, salt)
    return blue * shade, green * shade, red * shade


@kernel
def _draw(
    eye: np.ndarray,
    rays: np.ndarray,
    pixel_angle: float,
    boxes: np.ndarray,
    kinds: np.ndarray,
    yard: np.ndarray,
    floor: np.ndarray,
    tile: float,
    sun: np.ndarray,
    colours: np.ndarray,
    depths: np.ndarray,
    light: np.ndarray,
) -> None:
    start = (eye[0], eye[1], eye[2])
    for row, column in np.ndindex(depths.shape):
        ray = (rays[row, column, 0], rays[row, column, 1], rays[row, column, 2])
        light[row, column] = 1
        if ray[0] == ray[1] == ray[2] == 0:
            continue
        to_x = (yard[int(ray[0] >= 0), 0] - eye[0]) / (ray[0] if ray[0] else 1e-9)
        to_y = (yard[int(ray[1] >= 0), 1] - eye[1]) / (ray[1] if ray[1] else 1e-9)
        depth, kind, which = min(to_x, to_y), _FACADE, 0
        if ray[2] < 0 and -eye[2] / ray[2] < depth:
            depth, kind = -eye[2] / ray[2], _FLOOR
        for index in range(len(boxes)):
            entry = _enter(start, ray, boxes, index, kinds[index] == _PILLAR)
            if entry < depth:
                depth, kind, which = entry, kinds[index], index
        x, y, z = eye[0] + depth * ray[0], eye[1] + depth * ray[1], eye[2] + depth * ray[2]
        if kind == _FACADE and z > yard[1, 2]:
            depths[row, column] = SKY_DEPTH
            colours[row, column, 0], colours[row, column, 1], colours[row, column, 2] = 240, 222, 205
            continue
        if kind == _FLOOR:
            blur = max(
                depth * pixel_angle / max(-ray[2], 0.05), 0.012
            )  # Metres in a pixel; finer detail fades.
            joint = min(abs(x / tile - np.rint(x / tile)), abs(y / tile - np.rint(y / tile))) * tile
            shade = 1 + 0.12 * (_hash(x / tile, y / tile, 1) - 0.5) + 0.16 * _mottle(x / 1.7, y / 1.7, 2)
            shade += 0.012 / blur * (0.14 * _mottle(x * 25, y * 25, 3) - 0.55 * max(1 - joint / blur, 0.0))
            warmth = 0.06 * _mottle(x / 3.1, y / 3.1, 5)
            blue, green, red = floor[0] * (1 - warmth), floor[1], floor[2] * (1 + warmth)
        else:
            east, north = (-np.sign(ray[0]) * 1.0, 0.0) if to_x < to_y else (0.0, -np.sign(ray[1]) * 1.0)
            on_top = False
            if kind != _FACADE:
                low, high = boxes[which, 0], boxes[which, 1]
                east, north = (
                    2 * (x - low[0]) / (high[0] - low[0]) - 1,
                    2 * (y - low[1]) / (high[1] - low[1]) - 1,
                )
                on_top = z > high[2] - 1e-4
                if kind != _PILLAR:
                    east, north = (np.sign(east), 0.0) if abs(east) > abs(north) else (0.0, np.sign(north))
            shade = 1.0 if on_top else 0.85 + 0.2 * (east * sun[0] + north * sun[1])
            blue, green, red = _paint(kind, x + y, x - y if on_top else z, on_top, 7 * which + 11)
        depths[row, column] = depth
        colours[row, column, 0], colours[row, column, 1], colours[row, column, 2] = (
            blue * shade,
            green * shade,
            red * shade,
        )
        lifted = (x - 1e-3 * ray[0], y - 1e-3 * ray[1], z - 1e-3 * ray[2])
        for index in range(len(boxes)):
            # A room is lit from inside, so its walls cast no shadow.
            if (
                kinds[index] != _WALL
                and _enter(lifted, (sun[0], sun[1], sun[2]), boxes, index, kinds[index] == _PILLAR) < 1e9
            ):
                light[row, column] = 0
