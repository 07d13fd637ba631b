"""Fusion's work on one instant: maps in, numbered people out."""

from collections.abc import Mapping, Sequence

import numpy as np

from footfall.common.feature_layout import FeatureLayout
from footfall.common.messages import pack_map, unpack_map
from footfall.common.settings import DEFAULT, ModelSettings
from footfall.common.site import Area
from footfall.common.upright import FOREGROUND, UprightGrid
from footfall.fusion.identities import Identities
from footfall.fusion.models import Maps, build_model
from footfall.fusion.results import Person, Result
from footfall.fusion.rig import View


class Locator:
    def __init__(self, views: Sequence[View], area: Area, settings: ModelSettings, seed: int) -> None:
        self._views, self._area = views, area
        self._model = build_model(views, area, settings)
        self._identities = Identities()
        self._random = np.random.default_rng(seed)
        self.occupants: list[tuple[float, float, float]] = []  # whom the nodes must not learn as background
        self.camera_uses = 0  # over all people reported so far

    def locate(self, time: float, evidence: Mapping[int, Maps]) -> Result:
        tracks = self._identities.update(time, self._model.locate(evidence, self._random))
        self.occupants = [tuple(track.cylinder.tolist()) for track in tracks if track.has_walked]
        cylinders = np.reshape([track.cylinder for track in tracks], (-1, 3))
        inside = self._area.contains(cylinders)
        self.camera_uses += int(self._model.features.witnesses(cylinders[inside]).sum())
        people = [Person(tracks[index].id, *cylinders[index].tolist()) for index in np.flatnonzero(inside)]
        return Result(time, people)


def warm_up() -> None:
    """Compile fusion's kernels, or load them from the cache, by running a tiny instant."""
    grid = UprightGrid(position=(0, 0, 3), step=0.1, first_bearing=0, top_pitch=0, columns=8, rows=8, reach=5)

    def received(shape: tuple[int, int]) -> np.ndarray:  # Read-only, which is part of a kernel's type.
        return unpack_map(pack_map(np.ones(shape, np.uint8)), shape, FOREGROUND)

    locator = Locator([View(grid, received(grid.shape))], Area(x=(0, 4), y=(0, 4)), DEFAULT, seed=0)
    locator.locate(0.0, {0: Maps(received(grid.shape), received(FeatureLayout(grid, DEFAULT).shape))})
