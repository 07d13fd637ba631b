"""The 3DMPP paper's error rates (section IV-A): a result is right if it lies in a label's rectangle."""

from collections.abc import Iterable, Sequence

import numpy as np
import shapely

from footfall.common.camera import Camera
from footfall.launch.evaluation.matching import Pair, assign, distances
from footfall.launch.evaluation.rules import inside

BUFFER = 0.25  # metres round the area in which a label can still explain a result
_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2


def rectangle_scores(
    instants: Iterable[Pair], area: shapely.Polygon, square: float, cameras: Sequence[Camera]
) -> dict[str, float]:
    """Return the ground position errors and, given cameras, the projected ones."""
    totals, people = np.zeros((2, 3)), 0
    for labelled, found in instants:
        labelled = labelled[shapely.dwithin(area, shapely.points(labelled[:, 1:3]), BUFFER)]
        corners = _corners(labelled, square)
        rectangles = shapely.polygons(corners)
        # Only a label that is more than half inside can be missed, and only a result inside can be false.
        due = shapely.area(shapely.intersection(rectangles, area)) > (0.5 + 1e-9) * shapely.area(rectangles)
        judging = distances(labelled, found), due, inside(area, found[:, 1:3])
        people += int(due.sum())
        totals[0] += _errors(corners, found[:, 1:3], *judging)
        if cameras:
            views = (
                _errors(_pixels(camera, corners), _pixels(camera, found[:, 1:3]), *judging)
                for camera in cameras
            )
            totals[1] += min(views, key=sum)
    scores = {}
    for prefix, errors in zip(["", "projected_"][: 1 + bool(cameras)], totals, strict=False):
        for name, count in zip(("ter", "fdr", "mdr", "mir"), [errors.sum(), *errors], strict=True):
            scores[prefix + name] = float(count / max(people, 1))
    return scores if people else {}


def _corners(labelled: np.ndarray, square: float) -> np.ndarray:
    width, depth, angle = np.where(np.isnan(labelled[:, 4:7]), [square, square, 0], labelled[:, 4:7]).T[
        ..., None
    ]
    turned = (_CORNERS.real * width + 1j * _CORNERS.imag * depth) * np.exp(1j * np.radians(angle))
    return np.asarray(labelled[:, None, 1:3] + np.stack([turned.real, turned.imag], axis=-1))


def _pixels(camera: Camera, floor: np.ndarray) -> np.ndarray:
    return np.round(camera.project(np.insert(floor, 2, 0, axis=-1)))


def _errors(
    corners: np.ndarray, points: np.ndarray, apart: np.ndarray, due: np.ndarray, judged: np.ndarray
) -> tuple[int, int, int]:
    """Count the false detections, the missed ones, and the extra ones in a rectangle already matched."""
    within = np.zeros(apart.shape, bool)
    drawn = np.isfinite(corners).all(axis=(1, 2))
    within[drawn] = shapely.intersects_xy(shapely.polygons(corners[drawn])[:, None], points)
    # Of equally large matchings, take the one that leaves out what does not count.
    rows, columns = assign(np.minimum(apart, 1) - 10 * due[:, None] - 10 * judged, within)
    spare = judged.copy()
    spare[columns] = False
    multiple = int((spare & within.any(axis=0)).sum())
    return int(spare.sum()) - multiple, int(due.sum() - due[rows].sum()), multiple
