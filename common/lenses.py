"""Lens models: between rays in the camera's frame and the sensor plane at unit focal length."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.polynomial import polyval

_CURVE_SAMPLES = 8192
_WIDEST_PINHOLE = np.radians(85.0)
_WIDEST_FISHEYE = np.radians(110.0)


@dataclass(frozen=True)
class Lens(ABC):
    """A radial curve from the angle off the axis to a sensor radius, plus any decentring."""

    coefficients: tuple[float, ...]

    @abstractmethod
    def _sample_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Return angles off the axis and their sensor radii, outwards from the centre."""

    def _decentring(self, rays: np.ndarray) -> np.ndarray | float:
        return 0.0

    @cached_property
    def _curve(self) -> tuple[np.ndarray, np.ndarray]:
        # Where a polynomial turns back, points far outside the view would land inside the picture.
        angles, radii = self._sample_curve()
        rising = (np.diff(angles) > 0) & (np.diff(radii) > 0)
        end = len(angles) if rising.all() else int(rising.argmin()) + 1
        return angles[:end], radii[:end]

    def to_sensor(self, rays: np.ndarray) -> np.ndarray:
        """Map rays (..., 3) to sensor points (..., 2), which are NaN past the lens's valid range."""
        off_axis = np.hypot(rays[..., 0], rays[..., 1])
        radius = np.interp(np.arctan2(off_axis, rays[..., 2]), *self._curve, right=np.nan)
        return rays[..., :2] * (radius / np.maximum(off_axis, 1e-12))[..., None] + self._decentring(rays)

    def to_rays(self, sensor: np.ndarray) -> np.ndarray:
        """Map sensor points (..., 2) to unit rays (..., 3), which are NaN past the valid range."""
        angles, radii = self._curve
        centred = sensor
        for _ in range(8):
            radius = np.hypot(centred[..., 0], centred[..., 1])
            angle = np.interp(radius, radii, angles, right=np.nan)
            across = centred * (np.sin(angle) / np.maximum(radius, 1e-12))[..., None]
            rays = np.concatenate([across, np.cos(angle)[..., None]], axis=-1)
            shift = self._decentring(rays)
            if not np.any(shift):
                break
            centred = sensor - shift
        return rays


class TsaiLens(Lens):
    """Tsai's model: undistorted = distorted * (1 + kappa * distorted ** 2), with one coefficient."""

    def _sample_curve(self) -> tuple[np.ndarray, np.ndarray]:
        radii = np.tan(np.linspace(0, _WIDEST_PINHOLE, _CURVE_SAMPLES))
        return np.arctan(radii * (1 + self.coefficients[0] * radii**2)), radii


class OpenCVLens(Lens):
    """OpenCV's model, with the first few of k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4."""

    @cached_property
    def _padded(self) -> np.ndarray:
        return np.pad(np.array(self.coefficients, float), (0, 12 - len(self.coefficients)))

    def _sample_curve(self) -> tuple[np.ndarray, np.ndarray]:
        k1, k2, _, _, k3, k4, k5, k6 = self._padded[:8]
        angles = np.linspace(0, _WIDEST_PINHOLE, _CURVE_SAMPLES)
        ideal = np.tan(angles)
        return angles, ideal * polyval(ideal**2, [1, k1, k2, k3]) / polyval(ideal**2, [1, k4, k5, k6])

    def _decentring(self, rays: np.ndarray) -> np.ndarray | float:
        p1, p2, s1, s2, s3, s4 = terms = self._padded[[2, 3, 8, 9, 10, 11]]
        if not terms.any():
            return 0.0
        depth = np.maximum(rays[..., 2], 1e-12)
        x, y = rays[..., 0] / depth, rays[..., 1] / depth
        r2 = x * x + y * y
        return np.stack(
            [
                2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2),
                2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + s4 * r2),
            ],
            axis=-1,
        )


class FisheyeLens(Lens):
    """OpenCV's fisheye model: the radius is an odd polynomial in the angle, with k1 to k4."""

    def _sample_curve(self) -> tuple[np.ndarray, np.ndarray]:
        angles = np.linspace(0, _WIDEST_FISHEYE, _CURVE_SAMPLES)
        return angles, angles * polyval(angles**2, [1, *self.coefficients])
