"""Build simulated cameras, and misplace them on purpose."""

import math
from dataclasses import replace

import cv2
import numpy as np

from footfall.common.camera import Camera, Size
from footfall.common.lenses import FisheyeLens, Lens, OpenCVLens
from footfall.launch.simulator.scenario import CameraPlan


def build_cameras(plan: CameraPlan, size: Size) -> dict[str, Camera]:
    half_view = math.radians(plan.field_of_view) / 2
    lens: Lens
    if plan.lens == "fisheye":
        lens = FisheyeLens((-plan.distortion / 4 / half_view**2, 0.0, 0.0, 0.0))
    else:  # The second term keeps the curve rising into the corners.
        barrel = plan.distortion / math.tan(half_view) ** 2
        lens = OpenCVLens((-barrel, barrel**2 / 2, 0.0, 0.0, 0.0))
    focal = size[0] / 2 / lens.to_sensor(np.array([math.sin(half_view), 0, math.cos(half_view)]))[0]
    matrix = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
    forwards = np.subtract(plan.look_at, plan.position) / math.dist(plan.look_at, plan.position)
    # Looking straight down, the picture's width lies along x.
    right = np.cross(forwards, [0, 0, 1]) if np.hypot(*forwards[:2]) > 1e-6 else np.array([1.0, 0, 0])
    right /= np.linalg.norm(right)
    rotation = np.array([right, np.cross(forwards, right), forwards])
    return {
        name: Camera(matrix, lens, rotation, plan.position + np.append(shift, 0), size)
        for name, shift in zip(plan.names(), plan.shifts(), strict=True)
    }


def misplaced(camera: Camera, degrees: float, metres: float, random: np.random.Generator) -> Camera:
    """Turn a camera's line of sight and shift its position, each by exactly so much in a random direction."""
    towards, shift = random.uniform(0, math.tau), random.normal(size=3)
    turn = cv2.Rodrigues(math.radians(degrees) * np.array([math.cos(towards), math.sin(towards), 0]))[0]
    return replace(
        camera,
        rotation=turn @ camera.rotation,
        position=camera.position + metres * shift / np.linalg.norm(shift),
    )
