import numpy as np
import pytest

from footfall.common.upright import BACKGROUND, FOREGROUND, UNSURE
from footfall.nodes.background import BackgroundModel

SHAPE = (40, 60)
PERSON = np.s_[10:30, 20:30]


class Scene:
    def __init__(self, fps=10):
        self.random = np.random.default_rng(0)
        self.floor = self.random.uniform(70, 170, (*SHAPE, 1)) + self.random.uniform(-15, 15, (*SHAPE, 3))
        self.model = BackgroundModel(np.ones(SHAPE, bool))
        self.occupied = np.zeros(SHAPE, bool)
        self.time, self.fps = 0.0, fps

    def play(self, seconds, gain=1.0, person=None):
        """Return the last frame's labels."""
        for _ in range(max(round(seconds * self.fps), 1)):
            picture = self.floor.copy()
            if person is not None:
                picture[PERSON] = person
            pixels = np.clip(picture * gain + self.random.normal(0, 2, picture.shape), 0, 255).astype(
                np.uint8
            )
            self.time += 1 / self.fps
            labels = self.model.classify(pixels, self.time, self.occupied)
        return labels


def assert_only_the_person(labels):
    assert (labels[PERSON][1:-1, 1:-1] == FOREGROUND).mean() > 0.98
    assert (labels == FOREGROUND).sum() < labels[PERSON].size * 1.02
    assert (labels == UNSURE).mean() < 0.02


@pytest.mark.parametrize("gain", [1.0, 0.5, 1.4, (1.2, 1.0, 0.8)])
def test_a_dark_coat_is_found_through_an_exposure_jump(gain):
    scene = Scene()
    scene.play(5)
    assert_only_the_person(scene.play(0, np.array(gain), person=(30, 28, 28)))


def test_a_shadow_is_not_foreground():
    scene = Scene()
    scene.play(5)
    assert (scene.play(0, person=scene.floor[PERSON] * 0.75) == FOREGROUND).mean() < 0.002


def test_the_gain_does_not_drift_over_a_long_run():
    scene = Scene(fps=2)
    for second in range(3000):
        scene.play(1, 1 + 0.3 * np.sin(second / 7), person=(20, 20, 20) if second % 11 == 5 else None)
    assert_only_the_person(scene.play(0, person=(30, 28, 28)))


@pytest.mark.parametrize("fps", [2, 30])
def test_a_person_in_the_first_frames_leaves_no_ghost(fps):
    scene = Scene(fps)
    scene.play(1, person=(20, 20, 200))
    assert (scene.play(2) != BACKGROUND).mean() < 0.005


def test_an_object_is_absorbed_but_a_known_person_is_not():
    for known in (False, True):
        scene = Scene(fps=2)
        scene.play(20)
        scene.occupied[PERSON] = known
        labels = scene.play(600, person=(20, 20, 200))
        assert (labels[PERSON] == FOREGROUND).mean() == pytest.approx(float(known), abs=0.02)


def test_the_hole_left_by_someone_in_the_first_frames_heals_even_beside_a_known_person():
    scene = Scene()
    scene.floor[:] = 130
    scene.play(3, person=(20, 20, 200))
    scene.occupied[:] = 1
    assert (scene.play(0.7) != BACKGROUND).mean() < 0.005


@pytest.mark.parametrize("fps", [2, 30])
def test_uneven_lights_heal_in_seconds_and_a_known_person_outlasts_them(fps):
    scene = Scene(fps)
    scene.play(60)
    scene.occupied[PERSON] = 1
    lamps = np.linspace(0.6, 1.5, SHAPE[1])[:, None]
    assert_only_the_person(scene.play(2, lamps, person=(30, 28, 28)))


def test_waving_leaves_become_background():
    scene = Scene(fps=5)
    for frame in range(200):
        labels = scene.play(0, person=(30, 110, 40) if frame % 5 >= 3 else None)
    assert (labels != BACKGROUND).mean() < 0.005


def test_a_dim_camera_still_shows_a_faint_person():
    scene = Scene()
    scene.floor[:] = 130
    scene.play(20, gain=0.15)
    assert (scene.play(0, 0.15, person=(160, 130, 70))[PERSON] == FOREGROUND).mean() > 0.7
    assert (scene.play(3) == FOREGROUND).mean() < 0.005
