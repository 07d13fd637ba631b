import numpy as np
import pytest

from support.scenarios import load, write_yard

CLEAN = ("fps = 5", "fps = 5, noise = 0, exposure_drift = 0")
VISIT = [(0, 1, 90, 90, 1.8), (1, 1, 90, 90, 1.8), (2, 2, 3, 3, 1.8), (4, 2, 3, 3, 1.8)]


def frames(folder, *changes, **options):
    node = load(write_yard(folder, *changes, **options)).nodes[0]
    return node.camera, {frame.time: frame.pixels.astype(int) for frame in node.source.frames()}


def troubled(folder, keys):
    return frames(folder, CLEAN, ("seconds", f"trouble = [{{ {keys} }}]\nseconds"))


@pytest.mark.parametrize("lens", ["distortion = 0.25", 'lens = "fisheye", field_of_view = 170'])
def test_a_person_is_drawn_where_the_camera_model_puts_them(tmp_path, lens):
    more = "place = { shadow = 0 }"
    camera, seen = frames(tmp_path, CLEAN, ('name = "a"', f'name = "a", {lens}'), walks=VISIT, more=more)
    rows, columns = np.nonzero(np.abs(seen[3] - seen[0]).max(axis=2) > 8)
    foot, head = camera.project(np.array([[3, 3, 0], [3, 3, 1.8]]))
    np.testing.assert_allclose(
        [rows.max(), rows.min(), columns.mean()], [foot[1], head[1], foot[0]], atol=2.5
    )


def test_an_obstacle_hides_a_person_but_not_their_shadow(tmp_path):
    wall = 'obstacles = [{ kind = "block", at = [1.5, 1.5], size = [0.6, 0.6, 3] }]\n'
    _, seen = frames(tmp_path, CLEAN, walks=VISIT, more=wall + "place = { light_bearing = 135 }")
    ratios = (seen[3] / np.maximum(seen[0], 1))[(seen[3] != seen[0]).any(axis=2)]
    assert len(ratios) > 50
    assert 0.55 < ratios.min() < 0.75
    assert ratios.max() <= 1


def test_the_sensor_has_its_noise_and_its_exposure_drifts(tmp_path):
    _, seen = frames(tmp_path, ("count = 3", "count = 0"), ("seconds = 6", "seconds = 30"))
    assert np.std(seen[0.2] - seen[0]) / np.sqrt(2) == pytest.approx(3, rel=0.1)
    levels = [picture.mean() for picture in seen.values()]
    assert max(levels) / min(levels) > 1.15


def test_each_kind_of_trouble_does_what_it_says(tmp_path):
    camera, usual = frames(tmp_path, CLEAN)
    during = 'camera = "a", start = 2, end = 4'

    _, seen = troubled(tmp_path, 'kind = "lights", level = 0.5, start = 2')
    assert (seen[1] == usual[1]).all()
    assert np.percentile(seen[3] / usual[3], [5, 95]) == pytest.approx([0.5**1.5, 0.5**0.5], abs=0.05)
    _, seen = troubled(tmp_path, f'kind = "frozen", {during}')
    assert (seen[3] == usual[1.8]).all()
    assert (seen[5] == usual[5]).all()
    _, seen = troubled(tmp_path, f'kind = "covered", {during}')
    assert seen[3].max() < 25 < seen[5].mean()
    _, seen = troubled(tmp_path, f'kind = "knocked", degrees = 3, {during}')
    assert (seen[3] != usual[3]).mean() > 0.7
    assert (seen[5] == usual[5]).all()
    _, seen = troubled(tmp_path, 'kind = "clock", camera = "a", offset = 1')
    assert (seen[3] == usual[2]).all()
    _, seen = troubled(tmp_path, 'kind = "dropped", camera = "a", share = 0.5')
    assert 7 < len(seen) < 23
    believed, seen = troubled(tmp_path, 'kind = "calibration", camera = "a", degrees = 1, metres = 0.2')
    assert (seen[3] == usual[3]).all()
    assert np.linalg.norm(believed.position - camera.position) == pytest.approx(0.2)
    assert np.degrees(np.arccos(believed.rotation[2] @ camera.rotation[2])) == pytest.approx(1)
