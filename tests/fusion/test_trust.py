"""A poor fourth camera, of each kind, beside three good ones."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from footfall.common.settings import DEFAULT
from footfall.fusion.detection.rig import View
from footfall.fusion.locator import Locator
from footfall.nodes.observer import Observer
from support.footage import AREA, CAMERAS, look_at, mask_frame

POOR = look_at((8.5, 5, 3), (2.5, 2.5, 0.8))


def people_at(time):
    turns = 0.7 * time + np.array([0, 2.1, 4.2])
    return np.column_stack([2.5 + 1.6 * np.cos(turns), 2.5 + 1.6 * np.sin(turns), [1.85, 1.7, 1.6]])


def screened(time):
    frame = mask_frame(POOR, people_at(time))
    frame.pixels[:, 130:200] = 0
    return frame


def covered(time):
    return mask_frame(POOR, people_at(time) if time < 31 else [])


def cluttered(time):
    frame = mask_frame(POOR, people_at(time))
    leaves = np.random.default_rng(round(time * 100)).random((12, 8)) < 0.7
    frame.pixels[70:190, 20:100] |= cv2.resize(
        leaves * np.uint8(255), (80, 120), interpolation=cv2.INTER_NEAREST
    )[..., None]
    return frame


def turned(time):
    return mask_frame(
        replace(POOR, rotation=cv2.Rodrigues(np.radians([0, 1.2, 0]))[0] @ POOR.rotation), people_at(time)
    )


def late(time):
    return mask_frame(POOR, people_at(time - 0.15))


@pytest.mark.parametrize("fault", [screened, covered, cluttered, turned, late])
def test_a_poor_camera_does_no_harm_once_it_is_known(fault):
    observers = [Observer(camera, AREA, DEFAULT, masks=True) for camera in [*CAMERAS.values(), POOR]]
    views = {str(index): View(observer.grid, observer.visible) for index, observer in enumerate(observers)}
    good, trusting = (Locator(views, AREA, DEFAULT, 0) for _ in range(2))
    errors = []
    for time in np.arange(126) / 3:
        frames = [*(mask_frame(camera, people_at(time)) for camera in CAMERAS.values()), fault(time)]
        maps = [observer.observe(frame) for observer, frame in zip(observers, frames, strict=True)]
        results = good.locate(time, dict(enumerate(maps[:3]))), trusting.locate(time, dict(enumerate(maps)))
        if time >= 34:
            found = [np.array([person[1:3] for person in result.people]) for result in results]
            assert [len(places) for places in found] == [3, 3]
            apart = np.linalg.norm(np.array(found)[:, :, None] - people_at(time)[:, :2], axis=3)
            errors.append(apart.min(axis=1).mean(axis=1))
    without, with_poor = np.mean(errors, axis=0)
    assert with_poor < without + 0.015
