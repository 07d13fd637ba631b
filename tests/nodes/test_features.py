"""The fast features against the plain equations, read through fusion's lookup as a run reads them."""

import numpy as np
import pytest

from footfall.common.lenses import FisheyeLens, OpenCVLens
from footfall.common.settings import PAPER
from footfall.fusion.detection.features import FusedFeatures
from footfall.nodes.sectors import SHORTEST_SECTOR_ROWS
from support import equations
from support.footage import CAMERAS, draw_mask, look_at, observe

PEOPLE = np.array([(2.0, 2.4, 1.80), (3.3, 1.7, 1.66), (1.2, 3.9, 1.95)])
LENS = OpenCVLens((-0.15, 0.02, 0, 0, 0))


def compare(cameras):
    """Return eq. 6 near the people, from the fast code and from the equations."""
    views, evidence = observe(PEOPLE, PAPER, cameras)
    fused = FusedFeatures(views, PAPER)
    fused.update(evidence)
    places = np.repeat(PEOPLE, 80, axis=0) + np.random.default_rng(0).normal(0, [0.08, 0.08, 0.012], (240, 3))
    each = [
        [
            equations.features(camera, mask, *place, PAPER, SHORTEST_SECTOR_ROWS * view.grid.step)
            for place in places
        ]
        for camera, view, mask in zip(cameras, views, (draw_mask(c, PEOPLE) for c in cameras), strict=True)
    ]
    return fused.at(places), np.sqrt(np.mean(each, axis=0).prod(axis=1))


@pytest.mark.parametrize(
    "cameras",
    [
        [look_at((-2, -1, 5.0), (2.5, 2.5, 0.9), (1280, 960), 1000, LENS)],
        [look_at((-2, -1, 1.8), (2.5, 2.5, 0.9), (1280, 960), 1000, LENS)],
        [look_at((-2, -1, 0.9), (2.5, 2.5, 0.9), (1280, 960), 1000, LENS)],
        [look_at((3.4, 3.2, 3.5), (3.4, 3.2, 0), (960, 960), 330, FisheyeLens((0.0,) * 4))],
        [camera.resized((960, 720)) for camera in CAMERAS.values()],
    ],
    ids=["above the heads", "at head height", "below the heads", "straight down", "three averaged"],
)
def test_fast_features_match_the_equations(cameras):
    # The error comes from rounding a silhouette's edge to a row, where a sector is only a few rows long.
    fast, slow = compare(cameras)
    errors = np.abs(fast - slow)
    assert slow.max() > 0.5
    assert errors.mean() < 0.08
    assert np.quantile(errors, 0.95) < 0.3
    assert np.corrcoef(fast, slow)[0, 1] > 0.93


def test_an_empty_mask_has_no_features():
    _, evidence = observe([])
    assert not any(maps.features.any() for maps in evidence.values())


def test_a_silent_or_blind_camera_has_no_vote():
    elsewhere = look_at((2.5, 2.5, 3), (6, 6, 0))
    views, evidence = observe(PEOPLE[:1], PAPER, [*CAMERAS.values(), elsewhere])
    fused, strengths = FusedFeatures(views, PAPER), []
    for answering in ([0, 1], [0, 1, 3]):
        fused.update({camera: evidence[camera] for camera in answering})
        strengths.append(fused.at(PEOPLE[:1])[0])
    pair = FusedFeatures(views[:2], PAPER)
    pair.update({camera: evidence[camera] for camera in (0, 1)})
    assert strengths[0] == strengths[1] == pair.at(PEOPLE[:1])[0] > 0.2
