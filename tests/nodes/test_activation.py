"""What a node does when told to serve, to watch and to rest."""

import numpy as np
import pytest

from footfall.common.activation import KNOWN, SERVED, WATCHED, Activation, cells_of
from footfall.common.settings import DEFAULT
from footfall.common.upright import FOREGROUND
from footfall.nodes.observer import Observer
from support.footage import AREA, CAMERAS, painted_frame, target

CAMERA = CAMERAS["a"]
LEFT, RIGHT = (0.8, 3.5, 1.8), (3.5, 0.8, 1.7)


class Node:
    def __init__(self):
        self.observer, self.step = Observer(CAMERA, AREA, DEFAULT), 0
        self.play(5.25)

    def observe(self, people=(), targets=(), light=1.0, delay=0.1, everything=False):
        self.step += 1
        time = self.step / 10
        frame = painted_frame(CAMERA, [(*person, (40, 30, 160)) for person in people], time, light)
        return self.observer.observe(
            frame, Activation(time - delay, everything, np.reshape(targets, (-1, 13)))
        )

    def play(self, seconds, **options):
        return [self.observe(**options) for _ in range(int(seconds * 10))]


@pytest.fixture
def node():
    return Node()


def test_a_working_node_computes_its_regions_alone_and_as_it_would_in_full(node):
    part = node.observe([LEFT, RIGHT], [target(1, LEFT, SERVED), target(2, RIGHT, KNOWN)])
    whole = Node().observe([LEFT, RIGHT], everything=True)
    worked, shown = cells_of(part.tiles, part.silhouette.shape), whole.silhouette == FOREGROUND
    assert worked.mean() < 0.2
    assert not part.silhouette[~worked].any()
    assert 0.4 < shown[worked].sum() / shown.sum() < 0.6
    assert ((part.silhouette == FOREGROUND) != shown)[worked].sum() < 0.01 * shown.sum()


def test_features_are_computed_only_for_a_stranger(node):
    targets = [target(1, LEFT, SERVED), target(0, RIGHT, WATCHED)]
    assert node.observe([LEFT], targets).features is None
    assert node.observe([LEFT, RIGHT], targets).features.any()


def test_a_resting_node_sweeps_once_a_second_and_wakes_in_a_frame(node):
    answers = node.play(10)
    assert [maps.tiles.all() for maps in answers if maps] == [True] * 10
    assert (node.observe([LEFT], [target(1, LEFT, SERVED)]).silhouette == FOREGROUND).sum() > 200


@pytest.mark.parametrize("light", [0.94, 0.6])
def test_a_node_wakes_to_a_current_background_after_the_light_drifts_or_jumps(node, light):
    for level in np.linspace(1, 1.25, 100):
        node.observe(light=level)
    woken = node.observe([LEFT], [target(1, LEFT, SERVED)], 1.25 * light).silhouette == FOREGROUND
    expected = Node().observe([LEFT], everything=True).silhouette == FOREGROUND
    assert (woken != expected).sum() < 0.1 * expected.sum()


def test_a_node_that_hears_nothing_goes_back_to_full_work(node):
    assert node.observe(delay=1.9) is None
    assert node.observe(delay=2.1).tiles.all()
