"""Ray-cast people and their shadows over one camera's scenery.

Every pixel has its own ray, so any lens works. Pixels are visited in tiles, and a tile is only tested
against the capsules that can reach it.
"""

import math

import numpy as np

from footfall.common.camera import Camera
from footfall.common.kernels import Real, inlined, kernel
from footfall.launch.simulator.floor_plan import FloorPlan
from footfall.launch.simulator.scenario import Place
from footfall.launch.simulator.scenery import SKY_DEPTH, draw_scenery, light_direction

_TILE = 8
_PENUMBRA = 0.05  # metres
_SHADOW_TINT = np.array([0.88, 1.0, 1.08])  # Shade is lit by the sky, so it loses less blue.
_VIGNETTE = 0.18
_LAMP_SPACING, _UNEVENNESS = 9.0, 0.5


class Renderer:
    def __init__(self, camera: Camera, plan: FloorPlan, place: Place) -> None:
        assert camera.size is not None
        self._eye, self._size = camera.position, camera.size
        width, height = (-(-side // _TILE) * _TILE for side in camera.size)
        pixels = np.stack(np.meshgrid(np.arange(width, dtype=float), np.arange(height, dtype=float)), axis=-1)
        self._rays = np.nan_to_num(camera.rays(pixels)).astype(np.float32)
        colours, self._depths, self._light = draw_scenery(
            self._eye, self._rays, camera.pixel_angle, plan, place
        )
        off_centre = (((pixels - np.divide(camera.size, 2)) / np.hypot(*camera.size) * 2) ** 2).sum(axis=-1)
        self._vignette = (1 - _VIGNETTE * off_centre).astype(np.float32)
        self._darkening = place.shadow * _SHADOW_TINT
        lit = colours * self._vignette[..., None]
        self._lit = np.clip(lit, 0, 255).astype(np.uint8)
        self._empty = (self._lit * (1 - (1 - self._light[..., None]) * self._darkening) + 0.5).astype(
            np.uint8
        )

        sun = light_direction(place)
        sideways = np.cross(sun, [0.0, 1e-3, 1.0])
        sideways /= np.linalg.norm(sideways)
        self._light_axes = np.array([sideways, np.cross(sun, sideways), sun])

        def by_tile(values: np.ndarray) -> np.ndarray:
            tiles = values.reshape(height // _TILE, _TILE, width // _TILE, _TILE, -1).swapaxes(1, 2)
            return tiles.reshape(-1, _TILE * _TILE, values.shape[-1])

        rays = by_tile(self._rays)
        axes = rays.sum(axis=1)
        axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-6)
        spreads = (np.linalg.norm(rays - axes[:, None], axis=2) * rays.any(axis=2)).max(axis=1)
        solid = np.where(self._depths < SKY_DEPTH, self._depths, 0)[..., None]
        from_light = by_tile(self._rays * solid @ self._light_axes[:2].T.astype(np.float32))
        middles = from_light.mean(axis=1)
        radii = np.linalg.norm(from_light - middles[:, None], axis=2).max(axis=1)
        self._tiles = np.ascontiguousarray(np.column_stack([axes, spreads, middles, radii]).T, np.float32)

    def lighting(self, level: float) -> np.ndarray:
        """Return the gain (height, width, 3) of lights at `level`. Lamps light a floor unevenly, in pools."""
        x, y, _ = np.moveaxis(self._eye + self._rays * np.minimum(self._depths, 100)[..., None], -1, 0)
        gains = level ** (
            1 + _UNEVENNESS * np.sin(x * math.tau / _LAMP_SPACING) * np.sin(y * math.tau / _LAMP_SPACING)
        )
        return np.repeat(gains[: self._size[1], : self._size[0], None], 3, axis=2).astype(np.float32)

    def draw(self, capsules: np.ndarray) -> np.ndarray:
        """Return the picture of `capsules` (people, parts, 11), before the sensor adds its faults."""
        capsules = capsules - np.array([*self._eye, *self._eye, 0, 0, 0, 0, 0])
        ends = capsules[..., :6].reshape(len(capsules), 2 * capsules.shape[1], 3)
        from_light = ends @ self._light_axes.T
        picture, depths = self._empty.copy(), self._depths.copy()
        padding = capsules[..., 6].max(axis=1, initial=0)
        shadows = np.dstack([from_light.reshape(*capsules.shape[:2], 6), capsules[..., 6]])
        scenery = (self._tiles, self._rays, depths, self._light_axes)
        circles = _bounds(from_light[..., :2], padding + _PENUMBRA)
        _cast_shadows(shadows, circles, *scenery, self._light.copy(), self._lit, self._darkening, picture)
        _draw_people(capsules, _bounds(ends, padding), *scenery, self._vignette, picture)
        return picture[: self._size[1], : self._size[0]]


def _bounds(points: np.ndarray, padding: np.ndarray) -> np.ndarray:
    """Return the middle and radius of a ball round each person's points."""
    middles = (points.min(axis=1) + points.max(axis=1)) / 2
    return np.column_stack([middles, np.linalg.norm(points - middles[:, None], axis=2).max(axis=1) + padding])


@inlined
def _nearest(x: Real, y: Real, shadows: np.ndarray, person: int, part: int) -> tuple[Real, Real]:
    """Seen from the light, return a point's distance outside a capsule, and the capsule's nearness there."""
    x, y = x - shadows[person, part, 0], y - shadows[person, part, 1]
    east = shadows[person, part, 3] - shadows[person, part, 0]
    north = shadows[person, part, 4] - shadows[person, part, 1]
    along = min(max((x * east + y * north) / (east * east + north * north + 1e-9), 0.0), 1.0)
    outside = math.sqrt((x - along * east) ** 2 + (y - along * north) ** 2) - shadows[person, part, 6]
    return outside, shadows[person, part, 2] * (1 - along) + shadows[person, part, 5] * along


@kernel
def _cast_shadows(
    shadows: np.ndarray,
    circles: np.ndarray,
    tiles: np.ndarray,
    rays: np.ndarray,
    depths: np.ndarray,
    axes: np.ndarray,
    light: np.ndarray,
    lit: np.ndarray,
    darkening: np.ndarray,
    picture: np.ndarray,
) -> None:
    """Darken the scenery behind each capsule of `shadows` (people, parts, 7), given in the light's axes."""
    across = depths.shape[1] // _TILE
    near = np.empty(shadows.shape[1], np.int64)
    for person in range(len(shadows)):
        for tile in range(tiles.shape[1]):
            x, y, radius = tiles[4, tile], tiles[5, tile], tiles[6, tile]
            if (x - circles[person, 0]) ** 2 + (y - circles[person, 1]) ** 2 > (
                radius + circles[person, 2]
            ) ** 2:
                continue
            count = 0
            for part in range(shadows.shape[1]):
                if (
                    shadows[person, part, 6] > 0
                    and _nearest(x, y, shadows, person, part)[0] < radius + _PENUMBRA
                ):
                    near[count] = part
                    count += 1
            for pixel in range(_TILE * _TILE if count else 0):
                row, column = tile // across * _TILE + pixel // _TILE, tile % across * _TILE + pixel % _TILE
                depth, a, b, c = (
                    depths[row, column],
                    rays[row, column, 0],
                    rays[row, column, 1],
                    rays[row, column, 2],
                )
                u = depth * (a * axes[0, 0] + b * axes[0, 1] + c * axes[0, 2])
                v = depth * (a * axes[1, 0] + b * axes[1, 1] + c * axes[1, 2])
                w = depth * (a * axes[2, 0] + b * axes[2, 1] + c * axes[2, 2])
                level = 1.0
                for index in range(count):
                    outside, nearness = _nearest(u, v, shadows, person, near[index])
                    if nearness > w:
                        level = min(level, max(0.5 + outside / (2 * _PENUMBRA), 0.0))
                if level < light[row, column]:
                    light[row, column] = level
                    for channel in range(3):
                        picture[row, column, channel] = (
                            lit[row, column, channel] * (1 - (1 - level) * darkening[channel]) + 0.5
                        )


@inlined
def _pass_by(
    a: Real, b: Real, c: Real, capsules: np.ndarray, person: int, part: int
) -> tuple[Real, Real, Real, Real]:
    """Return the point of a capsule's axis that is nearest to the line from the eye along (a, b, c).

    The fourth value is how far along the axis that is, from 0 to 1.
    """
    x, y, z = capsules[person, part, 0], capsules[person, part, 1], capsules[person, part, 2]
    east, north, up = (
        capsules[person, part, 3] - x,
        capsules[person, part, 4] - y,
        capsules[person, part, 5] - z,
    )
    slant = a * east + b * north + c * up
    along = (slant * (a * x + b * y + c * z) - (x * east + y * north + z * up)) / (
        east * east + north * north + up * up - slant * slant + 1e-9
    )
    along = min(max(along, 0.0), 1.0)
    return x + along * east, y + along * north, z + along * up, along


@kernel
def _draw_people(
    capsules: np.ndarray,
    balls: np.ndarray,
    tiles: np.ndarray,
    rays: np.ndarray,
    depths: np.ndarray,
    axes: np.ndarray,
    vignette: np.ndarray,
    picture: np.ndarray,
) -> None:
    """Draw `capsules` (people, parts, 11), placed from the eye, wherever they are nearer than `depths`."""
    across = depths.shape[1] // _TILE
    for person in range(len(capsules)):
        x, y, z, size = balls[person]
        distance = math.sqrt(x * x + y * y + z * z)
        for tile in range(tiles.shape[1]):
            a, b, c, spread = tiles[0, tile], tiles[1, tile], tiles[2, tile], tiles[3, tile]
            ahead = max(a * x + b * y + c * z, 0.0)
            if distance * distance - ahead * ahead > (size + spread * (distance + size) + 0.02) ** 2:
                continue
            for part in range(capsules.shape[1]):
                radius = capsules[person, part, 6]
                px, py, pz, _ = _pass_by(a, b, c, capsules, person, part)
                reach = radius + spread * (distance + size) + 0.02
                if (
                    radius == 0
                    or (py * c - pz * b) ** 2 + (pz * a - px * c) ** 2 + (px * b - py * a) ** 2
                    > reach * reach
                ):
                    continue
                for pixel in range(_TILE * _TILE):
                    row, column = (
                        tile // across * _TILE + pixel // _TILE,
                        tile % across * _TILE + pixel % _TILE,
                    )
                    i, j, k = rays[row, column, 0], rays[row, column, 1], rays[row, column, 2]
                    px, py, pz, along = _pass_by(i, j, k, capsules, person, part)
                    inside = (
                        radius * radius
                        - (py * k - pz * j) ** 2
                        - (pz * i - px * k) ** 2
                        - (px * j - py * i) ** 2
                    )
                    if inside <= 0:
                        continue
                    depth = i * px + j * py + k * pz - math.sqrt(inside)
                    if not 0 < depth < depths[row, column]:
                        continue
                    depths[row, column] = depth
                    east, north, up = depth * i - px, depth * j - py, depth * k - pz
                    facing = (east * axes[2, 0] + north * axes[2, 1] + up * axes[2, 2]) / radius
                    stripe = capsules[person, part, 10] * (1 if int(along * 6) % 2 else -1)
                    shade = (
                        (0.8 + 0.1 * up / radius + 0.3 * max(facing, 0.0))
                        * (1 + stripe)
                        * vignette[row, column]
                    )
                    for channel in range(3):
                        picture[row, column, channel] = min(
                            max(capsules[person, part, 7 + channel] * shade, 0.0), 255.0
                        )
