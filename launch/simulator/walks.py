"""People's paths, invented or read from a file, and their stance at any time."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from footfall.common.errors import UserError
from footfall.launch.people_csv import read_people
from footfall.launch.simulator.scenario import MAX_PEOPLE, MAX_PERSON_SECONDS

_STEP = 0.1  # seconds between the stances that are kept
_LONGEST_GAP = 3.0  # seconds without a row, after which someone in a file has been away
_STRIDE = 0.8  # of the height: two steps at full speed
_FULL_SPEED = 1.3


class Walk(NamedTuple):
    times: np.ndarray
    places: np.ndarray  # (n, 2)
    party: int  # shared by people who walk together
    height: float = math.nan  # where a file gives it
    person: int | None = None  # shared by the walks of someone who comes back


class Stances(NamedTuple):
    """Everyone present at one time."""

    people: np.ndarray  # their numbers, from 0
    places: np.ndarray
    headings: np.ndarray
    phases: np.ndarray  # radians through the gait
    paces: np.ndarray  # 0 standing to 1 striding


def read_walks(path: Path, seconds: float) -> list[Walk]:
    """Read the first `seconds` of a CSV with time, id, x, y and, if known, height."""
    instants = read_people(path)
    start = next(iter(instants), 0.0)
    rows = defaultdict(list)
    for time, people in instants.items():
        if np.isnan(people[:, 0]).any() or len(people) > MAX_PEOPLE:
            raise UserError(
                f"{path}: at time {time:g}, give each person an id, and at most {MAX_PEOPLE} people."
            )
        if time - start <= seconds + _LONGEST_GAP:
            for person, *rest in people:
                rows[person].append([time - start, *rest])
    walks = []
    for person, table in enumerate(map(np.array, rows.values())):
        known = table[np.isfinite(table[:, 3]), 3]
        height = float(np.median(known)) if len(known) else math.nan
        for part in np.split(table, np.flatnonzero(np.diff(table[:, 0]) > _LONGEST_GAP) + 1):
            if len(part) > 1:
                walks.append(Walk(part[:, 0], part[:, 1:3], person, height, person))
    if not walks:
        raise UserError(f"{path}: nobody has two rows within {_LONGEST_GAP:g} s. Write time in seconds.")
    if sum(np.ptp(walk.times) for walk in walks) > MAX_PERSON_SECONDS:
        raise UserError(f"{path}: over the limit of {MAX_PERSON_SECONDS:,} person-seconds. Lower seconds.")
    return walks


class Choreography:
    """Derives a heading and a gait from each path, whatever made it."""

    def __init__(
        self, walks: Sequence[Walk], people: Sequence[int], heights: np.ndarray, random: np.random.Generator
    ) -> None:
        self._people = np.array(people, int)
        self._spans = np.reshape([(walk.times[0], walk.times[-1]) for walk in walks], (-1, 2))
        tables = [_stances(walk, heights[person], random) for walk, person in zip(walks, people, strict=True)]
        self._bounds = np.cumsum([0, *map(len, tables)])
        self._table = np.concatenate([np.zeros((0, 5)), *tables])

    def at(self, time: float) -> Stances:
        present = np.flatnonzero((self._spans[:, 0] - 1e-6 <= time) & (time <= self._spans[:, 1] + 1e-6))
        steps = np.maximum(time - self._spans[present, 0], 0) / _STEP
        before = np.minimum(self._bounds[present] + steps.astype(int), self._bounds[present + 1] - 2)
        onwards = (self._bounds[present] + steps - before)[:, None]
        rows = self._table[before] * (1 - onwards) + self._table[before + 1] * onwards
        return Stances(self._people[present], rows[:, :2], rows[:, 2], rows[:, 3], rows[:, 4])


def _stances(walk: Walk, height: float, random: np.random.Generator) -> np.ndarray:
    times = walk.times[0] + np.arange(math.ceil(np.ptp(walk.times) / _STEP - 1e-6) + 2) * _STEP
    places = PchipInterpolator(walk.times, walk.places)(np.minimum(times, walk.times[-1]))
    velocities = gaussian_filter1d(np.gradient(places, _STEP, axis=0), 2.0, axis=0, mode="nearest")
    speeds = np.linalg.norm(velocities, axis=1)
    moving = np.flatnonzero(speeds > 0.2)
    headings = np.full(len(times), random.uniform(0, math.tau))
    if len(moving):
        turned = np.unwrap(np.arctan2(velocities[moving, 1], velocities[moving, 0]))
        headings = turned[np.maximum(np.searchsorted(moving, np.arange(len(times)), side="right") - 1, 0)]
    paces = np.minimum(speeds / _FULL_SPEED, 1)
    phases = random.uniform(0, math.tau) + math.tau * np.cumsum(
        speeds * _STEP / (_STRIDE * height * (0.5 + 0.5 * paces))
    )
    # People who stand still shift their weight and look about.
    sway = np.sin(times[:, None] * random.uniform(0.4, 1.1, 3) + random.uniform(0, math.tau, 3)) * (
        1 - paces[:, None]
    )
    headings = gaussian_filter1d(headings, 1.5, mode="nearest") + 0.15 * sway[:, 2]
    return np.column_stack([places + 0.012 * sway[:, :2], headings, phases, paces])
