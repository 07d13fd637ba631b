"""One camera's work on one frame: pixels in, silhouette and feature maps out."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from footfall.common.camera import Camera
from footfall.common.lenses import OpenCVLens
from footfall.common.settings import DEFAULT, FeatureSettings
from footfall.common.site import Area, Polygon
from footfall.common.upright import FOREGROUND, UprightGrid
from footfall.nodes.background import BackgroundModel
from footfall.nodes.features import FeatureExtractor
from footfall.nodes.resampling import Resampler
from footfall.nodes.sources import Frame

_OCCUPIED_RADIUS = 0.4  # metres round a known person in which nothing is learned
_OCCUPIED_HEADROOM = 0.1


class Observer:
    def __init__(
        self,
        camera: Camera,
        area: Area,
        settings: FeatureSettings,
        masks: bool = False,
        ignore: Sequence[Polygon] = (),
    ) -> None:
        self._resampler = Resampler(camera, area, settings, ignore)
        self.grid, self.visible = self._resampler.grid, self._resampler.visible
        self._background = None if masks else BackgroundModel(self.visible)
        self._extractor = FeatureExtractor(self.grid, settings)

    def learn_empty_scene(self, pictures: Iterable[np.ndarray]) -> None:
        if self._background is not None:
            self._background.seed(map(self._resampler.resample, pictures))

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
    for time in range(3):
        observer.observe(Frame(time, np.zeros((2, 2, 3), np.uint8)))


def _occupied_cells(grid: UprightGrid, people: Sequence[Sequence[float]]) -> np.ndarray:
    occupied = np.zeros(grid.shape, np.uint8)
    x, y, rise = (np.reshape(people, (-1, 3)) - np.subtract(grid.position, [0, 0, _OCCUPIED_HEADROOM])).T
    distance = np.hypot(x, y) + 1e-9
    near, far = np.maximum(distance - _OCCUPIED_RADIUS, 0), distance + _OCCUPIED_RADIUS
    top, bottom = grid.row_of(rise, np.where(rise < 0, far, near)), grid.row_of(-grid.position[2], near) + 1
    half_width = np.where(near > 0, np.arcsin(np.minimum(_OCCUPIED_RADIUS / distance, 1)), np.pi) / grid.step
    middle = grid.column_of(x, y) + 0.5 + np.array([[-grid.full_turn], [0], [grid.full_turn]])
    boxes = np.stack(np.broadcast_arrays(top, bottom, middle - half_width, middle + half_width), axis=-1)
    boxes = np.clip(boxes, 0, np.repeat(grid.shape, 2)).astype(int)
    for first_row, end_row, first, end in boxes[(boxes[..., ::2] < boxes[..., 1::2]).all(axis=-1)].tolist():
        occupied[first_row:end_row, first:end] = 1
    return occupied
