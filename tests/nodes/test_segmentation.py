import numpy as np
import pytest

from footfall.common.activation import KNOWN, SERVED, Activation
from footfall.common.settings import DEFAULT
from footfall.nodes.observer import Observer
from support.footage import AREA, look_at, painted_frame, target

CAMERA = look_at((2.5, -4, 1.9), (2.5, 2.5, 0.9))
RED, BLUE = (40, 40, 190), (190, 70, 30)


class Scene:
    """Two people who have been seen apart. The first stands nearer."""

    def __init__(self, colours=(RED, BLUE)):
        self.observer, self.colours, self.time = Observer(CAMERA, AREA, DEFAULT), colours, 0.0
        self.observer.learn_empty_scene([painted_frame(CAMERA, [], 0).pixels] * 5)
        for _ in range(8):
            self.segments([1.5, 3.5], [1.5, 3.5])

    def segments(self, xs, expected, spread=0.1, depends=(), keys=(1, 2), roles=(SERVED, SERVED)):
        self.time += 0.1
        people = [(x, y, 1.8, colour) for x, y, colour in zip(xs, (2, 3), self.colours, strict=True)]
        targets = [
            target(key, (x, y, 1.8), role, spread, occluders)
            for key, x, y, role, occluders in zip(keys, expected, (2, 3), roles, ((), depends), strict=True)
        ]
        activation = Activation(self.time, False, np.array(targets), 60, 0.1, segment=True)
        return self.observer.observe(painted_frame(CAMERA, people, self.time), activation).segments

    def lines(self, *arguments, **options):
        """Return where each median line crosses its person's y."""
        grid = self.observer.grid
        bearings = grid.first_bearing + self.segments(*arguments, **options)["column"] * grid.step
        return 2.5 + np.array([6, 7]) / np.tan(bearings)


@pytest.mark.parametrize("seed", range(5))
def test_a_median_line_is_found_from_a_poor_prior(seed):
    random = np.random.default_rng(seed)
    xs = np.array([1.5, 3.5]) + random.uniform(-0.3, 0.3, 2)
    np.testing.assert_allclose(Scene().lines(xs, xs + random.uniform(-0.2, 0.2, 2)), xs, atol=0.015)


def test_colour_tells_apart_two_who_touch_and_are_expected_in_each_others_places():
    np.testing.assert_allclose(Scene().lines([2.3, 2.7], [2.55, 2.45], 0.2), [2.3, 2.7], atol=0.04)


def test_people_dressed_alike_get_a_low_quality_when_they_touch():
    unlike, alike = (
        Scene(colours).segments([2.3, 2.7], [2.5, 2.5], 0.2) for colours in ((RED, BLUE), (RED, RED))
    )
    assert (alike["quality"] < 0.8 * unlike["quality"]).all()


def test_a_dependency_fills_in_the_hidden_side():
    without, depending = (Scene().lines([2.4, 2.6], [2.4, 2.6], depends=keys)[1] - 2.6 for keys in ((), (1,)))
    assert without > 0.025
    assert abs(depending) < 0.5 * without


def test_only_the_served_are_sent_with_their_colours_and_the_background():
    [segment] = Scene().segments([1.5, 3.5], [1.5, 3.5], roles=(KNOWN, SERVED))
    assert segment["key"] == 2
    np.testing.assert_allclose(segment["colours"][:2], [BLUE] * 2, atol=15)
    np.testing.assert_allclose(segment["backgrounds"], 140, atol=30)


def test_a_colour_model_expires_with_its_track():
    scene = Scene()
    scene.segments([1.5, 3.5], [1.5, 3.5], keys=(3, 4))
    scene.colours = (BLUE, RED)
    for _ in range(4):  # Too few to outweigh a model that had been kept.
        scene.segments([1.5, 3.5], [1.5, 3.5])
    np.testing.assert_allclose(scene.lines([2.3, 2.7], [2.55, 2.45], 0.2), [2.3, 2.7], atol=0.06)
