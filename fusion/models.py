"""The models: who is born, and what each cylinder costs. Both are minimized by `anneal`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from footfall.common.settings import DefaultSettings, ModelSettings, PaperSettings
from footfall.common.site import Area
from footfall.fusion.annealing import anneal
from footfall.fusion.features import FusedFeatures
from footfall.fusion.population import Population
from footfall.fusion.rig import View
from footfall.fusion.silhouettes import Silhouettes


class Maps(NamedTuple):
    """One camera's evidence for one instant."""

    silhouette: np.ndarray
    features: np.ndarray


def data_term(features: np.ndarray, threshold: float) -> np.ndarray:
    """Eq. 12: positive below the threshold, and slightly negative above it."""
    return np.where(features < threshold, 1 - features / threshold, np.expm1((threshold - features) / 8))


class Model(ABC):
    slack = 0.0

    def __init__(self, views: Sequence[View], area: Area, settings: ModelSettings) -> None:
        self.features = FusedFeatures(views, settings)
        self.energies: list[float] = []  # after each step of the last instant
        self._schedule = settings
        self._floor = area.corners(settings.margin)
        self._silhouettes = Silhouettes(views)
        self._population = Population(self._silhouettes.tables, settings.radius, settings.overlap_weight)

    def locate(self, evidence: Mapping[int, Maps], random: np.random.Generator) -> np.ndarray:
        """Return rows (x, y, height) for everyone in the area and its margin, given maps by camera."""
        self.features.update({camera: maps.features for camera, maps in evidence.items()})
        self._begin(evidence, random)
        self._population.clear(self._silhouettes.tables)
        self.energies = list(anneal(self._population, self, self._schedule, random))
        return self._population.cylinders

    @abstractmethod
    def _begin(self, evidence: Mapping[int, Maps], random: np.random.Generator) -> None:
        """Prepare an instant, while the population still holds the previous one."""

    @abstractmethod
    def births(self, step: int, delta: float, random: np.random.Generator) -> np.ndarray: ...

    @abstractmethod
    def own_terms(self, cylinders: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def refine(self, population: Population, progress: float, random: np.random.Generator) -> None: ...


class PaperModel(Model):
    """The published method: each instant on its own, births uniform on a lattice, and eq. 12 alone."""

    _HEIGHT_STEP = 0.01

    def __init__(self, views: Sequence[View], area: Area, settings: PaperSettings) -> None:
        super().__init__(views, area, settings)
        self._settings = settings
        self._origin, far = np.column_stack([self._floor, settings.heights])
        self._spacing = np.array([settings.grid, settings.grid, self._HEIGHT_STEP])
        self._lattice = np.floor((far - self._origin) / self._spacing + 1e-6).astype(int) + 1

    def _begin(self, evidence: Mapping[int, Maps], random: np.random.Generator) -> None:
        self._empty = not any(maps.features.any() for maps in evidence.values())

    def births(self, step: int, delta: float, random: np.random.Generator) -> np.ndarray:
        chance = 0.0 if self._empty else min(delta * self._settings.birth_rate, 1.0)
        count = random.binomial(self._lattice[0] * self._lattice[1], chance)
        drawn = self._origin + np.floor(random.random((count, 3)) * self._lattice) * self._spacing
        return np.asarray(drawn[self.features.at(drawn) > 0])  # The rest could only die.

    def own_terms(self, cylinders: np.ndarray) -> np.ndarray:
        return data_term(self.features.at(cylinders), self._settings.threshold)

    def refine(self, population: Population, progress: float, random: np.random.Generator) -> None:
        """The paper's cylinders stay where they were born."""


class DefaultModel(Model):
    """Births from the features and the previous instant, judged mostly by the silhouettes they explain."""

    slack = 0.1
    _PLACES_PER_SQUARE_METRE = 30.0
    _BIRTH_CHANCE = 0.3  # for each place and step, where f is 1
    _PLANE_STEP = 0.1
    _USUAL_HEIGHT, _HEIGHT_WEIGHT = 1.72, 0.8
    _LAST_ROUNDS = 3
    # The moves tried for each person in a round, by their longest spread in x, y and height. Moving on
    # some axes alone lets a person who is well placed still find their height.
    _STRIDES = np.array([[0.22, 0.22, 0.09]] * 2 + [[0.22, 0.22, 0]] * 3 + [[0, 0, 0.15]])

    def __init__(self, views: Sequence[View], area: Area, settings: DefaultSettings) -> None:
        super().__init__(views, area, settings)
        self._settings = settings
        self._low, self._high = np.column_stack([self._floor, settings.heights])

    def _begin(self, evidence: Mapping[int, Maps], random: np.random.Generator) -> None:
        self._silhouettes.update({camera: maps.silhouette for camera, maps in evidence.items()})
        self._previous = self._population.cylinders
        places = self.features.leg_places(self._PLACES_PER_SQUARE_METRE, random)
        places = places[((places >= self._floor[0]) & (places <= self._floor[1])).all(axis=1)]
        span = self._high[2] - self._low[2]
        lifts = np.linspace(0, span, max(round(span / self._PLANE_STEP), 1), endpoint=False)
        lowest = self._low[2] + random.random(len(places)) * span / len(lifts)
        self._places = np.column_stack([places, lowest])
        self._places[:, 2], strengths = self.features.strongest(self._places, lifts)
        self._chances = self._BIRTH_CHANCE * strengths

    def births(self, step: int, delta: float, random: np.random.Generator) -> np.ndarray:
        drawn = self._places[random.random(len(self._places)) < self._chances]
        return np.vstack([self._previous, drawn]) if step == 0 else drawn

    def own_terms(self, cylinders: np.ndarray) -> np.ndarray:
        settings = self._settings
        terms = settings.feature_weight * data_term(self.features.at(cylinders), settings.threshold)
        terms += settings.price + self._HEIGHT_WEIGHT * (cylinders[:, 2] - self._USUAL_HEIGHT) ** 2
        return terms

    def refine(self, population: Population, progress: float, random: np.random.Generator) -> None:
        last = progress == 1
        for _ in range(self._LAST_ROUNDS if last else 1):
            shape = (len(population), len(self._STRIDES))
            scales = (0.4 if last else 1.0) * 0.15 ** random.random((*shape, 1))
            options = population.cylinders[:, None] + random.normal(size=(*shape, 3)) * scales * self._STRIDES
            options = np.minimum(np.maximum(options, self._low), self._high)
            population.move(options, self.own_terms(options.reshape(-1, 3)).reshape(shape))


def build_model(views: Sequence[View], area: Area, settings: ModelSettings) -> Model:
    if isinstance(settings, PaperSettings):
        return PaperModel(views, area, settings)
    assert isinstance(settings, DefaultSettings)
    return DefaultModel(views, area, settings)
