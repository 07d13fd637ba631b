"""Fusion's work on one instant: maps in, tracked people out."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from footfall.common.feature_layout import FeatureLayout
from footfall.common.messages import COMMAND_LAG, MAX_PEOPLE, pack_map, unpack_map
from footfall.common.settings import DefaultSettings, ModelSettings, PaperSettings, PomSettings
from footfall.common.site import Area
from footfall.common.upright import FOREGROUND, UprightGrid
from footfall.fusion.detection.default_model import DefaultModel
from footfall.fusion.detection.paper_model import PaperModel
from footfall.fusion.detection.pom_model import PomModel
from footfall.fusion.detection.rig import View
from footfall.fusion.detection.sightings import Maps
from footfall.fusion.results import Person, Result
from footfall.fusion.tracker import Tracker

LONGEST_STAY = 1200.0  # seconds in one place, after which a person is taken for a chair that was moved
LEAST_FIT = 0.5  # Without this, a false track would keep alive the very blemish that feeds it.
_LONGEST_LEAD = 0.7  # seconds


def build_model(
    views: Sequence[View], area: Area, settings: ModelSettings
) -> DefaultModel | PaperModel | PomModel:
    if isinstance(settings, PaperSettings):
        return PaperModel(views, area, settings)
    if isinstance(settings, PomSettings):
        return PomModel(views, area, settings)
    assert isinstance(settings, DefaultSettings)
    return DefaultModel(views, area, settings)


class Locator:
    def __init__(self, views: Mapping[str, View], area: Area, settings: ModelSettings, seed: int) -> None:
        self._names, self._area = np.array(list(views), object), area
        self._model = build_model(list(views.values()), area, settings)
        # A baseline gets no help: its people are reported as found, and the nodes are told nothing.
        self._helps = isinstance(settings, DefaultSettings)
        self._tracker = Tracker(np.array([view.grid.position for view in views.values()]), judges=self._helps)
        self._random = np.random.default_rng(seed)
        self.occupants: list[tuple[float, float, float]] = []  # whom the nodes must not learn as background

    def locate(self, time: float, evidence: Mapping[int, Maps]) -> Result:
        forecast = self._tracker.predict(time)
        sightings = self._model.locate(evidence, forecast, self._random)
        tracks = self._tracker.update(sightings)
        if self._helps:
            cylinders = np.column_stack([tracks["state"][:, :2], tracks["height"]])
            ahead = cylinders.copy()  # to when the nodes will act on it
            ahead[:, :2] += tracks["state"][:, 2:] * min(COMMAND_LAG * forecast.seconds, _LONGEST_LEAD)
            protected = ahead[(tracks["stayed"] < LONGEST_STAY) & (tracks["fit"] > LEAST_FIT)][:MAX_PEOPLE]
            self.occupants = list(map(tuple, protected.tolist()))
        else:
            cylinders = sightings.cylinders[tracks["sighting"], :3]
        inside = self._area.contains(cylinders)
        tracks, cylinders = tracks[inside], cylinders[inside]
        figures = np.column_stack([cylinders, tracks["state"][:, 2:], expit(tracks["score"])]).tolist()
        cameras = [tuple(self._names[seen]) for seen in self._model.features.witnesses(cylinders)]
        people = map(Person, tracks["id"].tolist(), *zip(*figures, strict=True), cameras)
        return Result(time, sorted(people))


def warm_up(settings: ModelSettings) -> None:
    """Compile a model's kernels, or load them from the cache, by running a tiny instant."""
    grid = UprightGrid(position=(0, 0, 3), step=0.1, first_bearing=0, top_pitch=0, columns=8, rows=8, reach=5)

    def received(
        shape: tuple[int, int], value: int
    ) -> np.ndarray:  # Read-only, which is part of a kernel's type.
        return unpack_map(pack_map(np.full(shape, value, np.uint8)), shape, value)

    locator = Locator({"": View(grid, received(grid.shape, 1))}, Area(x=(0, 4), y=(0, 4)), settings, seed=0)
    maps = Maps(received(grid.shape, FOREGROUND), received(FeatureLayout(grid, settings).shape, 1))
    for time in (0.0, 1.0, 2.0):
        locator.locate(time, {0: maps})
