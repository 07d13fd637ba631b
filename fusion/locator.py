"""Fusion's work on one instant: maps in; tracked people, and what each node is to do next, out."""

import time as clock
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from footfall.common.activation import SEGMENT, Activation, Maps, tile_shape
from footfall.common.feature_layout import FeatureLayout
from footfall.common.messages import pack_map, unpack_map
from footfall.common.settings import DefaultSettings, ModelSettings, PaperSettings, PomSettings
from footfall.common.site import OPEN_FLOOR, Area, Layout
from footfall.common.upright import FOREGROUND, UprightGrid
from footfall.fusion.appearances import Appearances
from footfall.fusion.detection.default_model import DefaultModel
from footfall.fusion.detection.paper_model import PaperModel
from footfall.fusion.detection.pom_model import PomModel
from footfall.fusion.detection.rig import View
from footfall.fusion.median_lines import MedianLines, combined
from footfall.fusion.results import Person, Result
from footfall.fusion.selection.ledger import Ledger
from footfall.fusion.selection.planner import Planner
from footfall.fusion.tracker import Tracker

PRE = 0.15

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
    def __init__(
        self,
        views: Mapping[str, View],
        area: Area,
        settings: ModelSettings,
        seed: int,
        layout: Layout = OPEN_FLOOR,
    ) -> None:
        self._names, self._area = np.array(list(views), object), area
        self._model = model = build_model(list(views.values()), area, settings)
        self._random = np.random.default_rng(seed)
        # A baseline gets no help: its people are reported as found, and the nodes are told nothing.
        self._planner = None
        if isinstance(model, DefaultModel) and isinstance(settings, DefaultSettings):
            self._planner = Planner(list(views.values()), area, layout, settings, model.silhouettes)
        positions = np.array([view.grid.position for view in views.values()])
        self._tracker = Tracker(positions, judges=self._planner is not None)
        self._appearances = Appearances(len(views))
        self._lines = MedianLines(len(views))
        self.ledger = Ledger()
        self.activations = [Activation()] * len(views)  # by camera
        self.planning_seconds = 0.0  # of CPU, so far

    def locate(self, time: float, answers: Mapping[int, Maps | None]) -> Result:
        """A camera that rested answers None."""
        evidence = {camera: maps for camera, maps in answers.items() if maps}
        forecast = self._tracker.predict(time)
        if self._planner:
            in_view = self._model.features.in_view(forecast.cylinders)
            forecast = forecast._replace(views=self.ledger.views(self._tracker.keys, evidence, in_view))
        lines = None
        if isinstance(self._model, DefaultModel):
            self._appearances.update(self._tracker.keys, evidence)
            self.keys = self._tracker.keys
            self.lines = lines = self._lines.gather(self._tracker.keys, evidence, forecast, self._model.silhouettes.tables)
            if PRE:
                cylinders = forecast.cylinders.copy()
                cylinders[:, :2], cov = combined(lines, np.arange(len(cylinders)), cylinders[:, :2], forecast.covariances, 0.4)
                forecast = forecast._replace(cylinders=cylinders, covariances=cov + PRE**2 * np.eye(2))
        sightings = self._model.locate(evidence, forecast, self._random)
        tracks = self._tracker.update(sightings, lines, self._appearances if lines else None)
        if lines:
            self._lines.learn(lines, *self._tracker.matches)
        cylinders = np.column_stack([tracks["state"][:, :2], tracks["height"]])
        if self._planner is None:
            cylinders = sightings.cylinders[tracks["sighting"], :3]
        ids, inside = dict(tracks[["key", "id"]].tolist()), self._area.contains(cylinders)
        tracks, cylinders = tracks[inside], cylinders[inside]
        views = np.vstack([sightings.views, np.zeros(len(self._names), bool)])[tracks["sighting"]]
        figures = np.column_stack([cylinders, tracks["state"][:, 2:], expit(tracks["score"])])
        columns = [tracks["id"].tolist(), *figures.T.tolist(), [tuple(self._names[used]) for used in views]]
        if self._planner:
            self._plan(self._planner, time, answers, sightings.unexplained)
            errors, occluders = self.ledger.account(tracks["key"], views)
            columns += [
                [tuple(sorted({ids[key] for key in keys if key in ids})) for keys in occluders],
                errors.tolist(),
            ]
        return Result(time, sorted(map(Person, *columns)))

    def _plan(
        self, planner: Planner, time: float, answers: Mapping[int, Maps | None], unexplained: np.ndarray
    ) -> None:
        started = clock.thread_time()
        outlook = self._tracker.outlook()
        plan = planner.plan(time, outlook, self._appearances.of(outlook.keys), list(answers), unexplained, self._lines.variances)
        self.ledger.plans.append(plan)
        self.activations = plan.activations
        self.planning_seconds += clock.thread_time() - started


def warm_up(settings: ModelSettings) -> None:
    """Compile a model's kernels, or load them from the cache, by running a tiny instant."""
    grid = UprightGrid(position=(0, 0, 3), step=0.1, first_bearing=0, top_pitch=0, columns=8, rows=8, reach=5)

    def received(
        shape: tuple[int, int], value: int
    ) -> np.ndarray:  # Read-only, which is part of a kernel's type.
        return unpack_map(pack_map(np.full(shape, value, np.uint8)), shape, value)

    locator = Locator({"": View(grid, received(grid.shape, 1))}, Area(x=(0, 4), y=(0, 4)), settings, seed=0)
    maps = Maps(
        received(grid.shape, FOREGROUND),
        received(FeatureLayout(grid, settings).shape, 1),
        np.ones(tile_shape(grid.shape), np.bool_),
        np.frombuffer(b"", SEGMENT),
    )
    for time in (0.0, 1.0, 2.0):
        locator.locate(time, {0: maps})
