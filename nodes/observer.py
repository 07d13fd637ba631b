"""One camera's work on one frame: pixels in, silhouette and feature maps out."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from footfall.common.camera import Camera
from footfall.common.lenses import OpenCVLens
from footfall.common.settings import DEFAULT, FeatureSettings
from footfall.common.site import Area
from footfall.common.upright import FOREGROUND, UprightGrid
from footfall.nodes.background import BackgroundModel
from footfall.nodes.features import FeatureExtractor
from footfall.nodes.resampling import Resampler
from footfall.nodes.sources import Frame

_OCCUPIED_RADIUS = 0.4  # metres round a known person in which nothing is learned
_OCCUPIED_HEADROOM = 0.1


class Observer:
    def __init__(self, camera: Camera, area: Area, settings: FeatureSettings, masks: bool = False) -> None:
        self._resampler = Resampler(camera, area, settings)
        self.grid, self.visible = self._resampler.grid, self._resampler.visible
        self._background = None if masks else BackgroundModel(self.visible)
        self._extractor = FeatureExtractor(self.grid, settings)

    def observe(self, frame: Frame, people: Sequence[Sequence[float]] = ()) -> tuple[np.ndarray, np.ndarray]:
        """Return the silhouette and feature maps. `people` are the (x, y, height) known to stand in view."""
        if self._background is None:
            silhouette = self._resample_mask(frame.pixels)
        else:
            pixels = self._resampler.resample(frame.pixels)
            labels = self._background.classify(pixels, frame.time, _occupied_cells(self.grid, people))
            silhouette = cv2.medianBlur(labels, 3)
        return silhouette, self._extractor.extract(silhouette)

    def _resample_mask(self, pixels: np.ndarray) -> np.ndarray:
        grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        if grey.max() == 1:  # Masks are saved as 0 and 1 about as often as 0 and 255.
            grey *= np.uint8(255)
        return np.asarray((self._resampler.resample(grey) > 127) & self.visible) * np.uint8(FOREGROUND)


def warm_up() -> None:
    """Compile the node's kernels, or load them from the cache, by observing a tiny frame."""
    overhead = Camera(np.eye(3), OpenCVLens(()), np.diag([1.0, -1, -1]), np.array([0.0, 0, 3]), (2, 2))
    observer = Observer(overhead, Area(x=(-1, 1), y=(-1, 1)), DEFAULT)
    observer.observe(Frame(0.0, np.zeros((2, 2, 3), np.uint8)))


def _occupied_cells(grid: UprightGrid, people: Sequence[Sequence[float]]) -> np.ndarray:
    occupied = np.zeros(grid.shape, np.uint8)
    camera_x, camera_y, camera_z = grid.position
    for x, y, height in people:
        distance = math.hypot(x - camera_x, y - camera_y)
        near, far = max(distance - _OCCUPIED_RADIUS, 0), distance + _OCCUPIED_RADIUS
        rise = height + _OCCUPIED_HEADROOM - camera_z
        top = max(math.floor(grid.row_of(rise, far if rise < 0 else near)), 0)
        bottom = max(math.ceil(grid.row_of(-camera_z, near)), 0)
        half_width = (math.asin(_OCCUPIED_RADIUS / distance) if near else math.pi) / grid.step
        middle = grid.column_of(x - camera_x, y - camera_y)
        for turn in (-grid.full_turn, 0, grid.full_turn):
            first, end = (max(round(middle + turn + side), 0) for side in (-half_width, half_width))
            occupied[top:bottom, first:end] = 1
    return occupied
