import cv2
import numpy as np
import pytest

from footfall.common.lenses import FisheyeLens, OpenCVLens, TsaiLens
from footfall.common.upright import UprightGrid
from support.footage import look_at

LENSES = [
    OpenCVLens((-0.3, 0.1, 0.002, -0.001, -0.01)),
    OpenCVLens((0.2, -0.05, 0.001, 0.002, 0.01, 0.3, 0.02, 0.0, 0.001, 0.0, -0.002, 0.0)),
    TsaiLens((0.25,)),
    TsaiLens((-0.1,)),
    FisheyeLens((-0.02, 0.004, 0.0, 0.0)),
]


def points_in_view(lens, seed):
    random = np.random.default_rng(seed)
    camera = look_at(random.uniform([-5, -5, 2], [5, 5, 8]), (0.1, 0.2, 0), lens=lens)
    pixels = random.uniform(0, np.subtract(camera.size, 1), (200, 2))
    return camera, pixels, camera.position + camera.rays(pixels) * random.uniform(0.5, 50, (200, 1))


@pytest.mark.parametrize("lens", LENSES)
@pytest.mark.parametrize("seed", range(3))
def test_a_pixels_ray_projects_back_to_it(lens, seed):
    camera, pixels, points = points_in_view(lens, seed)
    np.testing.assert_allclose(camera.project(points), pixels, atol=0.01)


@pytest.mark.parametrize("lens", [LENSES[0], LENSES[1], LENSES[4]])
def test_projection_agrees_with_opencv(lens):
    camera, _, points = points_in_view(lens, 0)
    project = cv2.fisheye.projectPoints if isinstance(lens, FisheyeLens) else cv2.projectPoints
    pose = cv2.Rodrigues(camera.rotation)[0], -camera.rotation @ camera.position
    expected = project(points[None], *pose, camera.matrix, np.array(lens.coefficients))[0].reshape(-1, 2)
    np.testing.assert_allclose(camera.project(points), expected, atol=0.01)


def test_tsai_kappa_maps_distorted_to_undistorted():
    distorted = np.array([0.3, 0.4])
    ray = np.append(distorted * (1 + 0.25 * 0.5**2), 1)
    np.testing.assert_allclose(TsaiLens((0.25,)).to_sensor(ray), distorted, atol=1e-6)


@pytest.mark.parametrize("lens", LENSES)
def test_points_behind_the_camera_are_unseen(lens):
    camera, _, points = points_in_view(lens, 1)
    assert not camera.sees(2 * camera.position - points).any()


def test_points_that_the_distortion_folds_back_are_unseen():
    camera = look_at((0, 0, 1), (0, 5, 1), lens=OpenCVLens((-0.3, 0, 0, 0)))
    assert abs(1.8 * (1 - 0.3 * 1.8**2)) < 0.1  # The bare polynomial puts this point mid-picture.
    assert not camera.sees(np.array([1.8, 1.0, 1.0]))


def test_resizing_scales_each_axis_about_the_pictures_edges():
    camera, pixels, points = points_in_view(LENSES[0], 2)
    np.testing.assert_allclose(
        camera.resized((160, 480)).project(points), (pixels + 0.5) * [0.5, 2] - 0.5, atol=0.02
    )


@pytest.mark.parametrize("first_bearing", [-3.0, 0.0, 2.9, 6.0])
def test_each_cell_of_an_upright_grid_looks_at_its_own_middle(first_bearing):
    grid = UprightGrid(
        position=(1, 2, 3),
        step=0.02,
        first_bearing=first_bearing,
        top_pitch=0.3,
        columns=90,
        rows=60,
        reach=9,
    )
    east, north, rise = np.moveaxis(grid.directions() * 7, -1, 0)
    rows, columns = np.indices(grid.shape) + 0.5
    np.testing.assert_allclose(grid.row_of(rise, np.hypot(east, north)), rows, atol=1e-6)
    np.testing.assert_allclose(grid.column_of(east, north), columns, atol=1e-6)
