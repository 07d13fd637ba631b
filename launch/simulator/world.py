"""One run of a scenario: who is where at any time. Only cameras and scoring may look at it."""

import logging
import math

import numpy as np

from footfall.common.errors import UserError
from footfall.launch.people_csv import People
from footfall.launch.simulator.bodies import choose_looks, pose
from footfall.launch.simulator.floor_plan import FloorPlan
from footfall.launch.simulator.scenario import MAX_PERSON_SECONDS, Setting
from footfall.launch.simulator.walkers import invent_walks
from footfall.launch.simulator.walks import Choreography, read_walks

_LABELLED_MARGIN = 1.0  # metres: someone just outside the area can explain a result just inside it

log = logging.getLogger(__name__)


class World:
    def __init__(self, setting: Setting, seed: int) -> None:
        self.setting, self.seed = setting, seed
        self.plan = FloorPlan(setting)
        self.frames = max(math.ceil(setting.seconds * setting.pictures.fps - 1e-6), 1)
        walking, dressing, moving = np.random.default_rng(seed).spawn(3)
        crowd = setting.people
        seconds = setting.seconds + sum(max(-trouble.offset, 0) for trouble in setting.trouble)
        if crowd.walks:
            walks = read_walks(crowd.walks, seconds)
            if not any(setting.area.contains(walk.places).any() for walk in walks):
                log.warning("Nobody in %s enters the area. Are x and y in its metres?", crowd.walks)
        elif crowd.count * seconds > MAX_PERSON_SECONDS:
            raise UserError(
                f"people.count times seconds is over the limit of {MAX_PERSON_SECONDS:,}. Lower one."
            )
        else:
            walks = invent_walks(self.plan, crowd, seconds, walking)
        keys = [index if walk.person is None else walk.person for index, walk in enumerate(walks)]
        _, firsts, people = np.unique(np.array(keys, int), return_index=True, return_inverse=True)
        floor = np.array(setting.place.floor_colour[::-1])
        self.looks = choose_looks([walks[index] for index in firsts], crowd, floor, dressing)
        self._choreography = Choreography(walks, people.tolist(), self.looks.heights, moving)

    def times(self) -> np.ndarray:
        return np.arange(self.frames) / self.setting.pictures.fps

    def bodies(self, time: float) -> np.ndarray:
        return pose(self.looks, self._choreography.at(max(time, 0.0)))

    def truth(self) -> People:
        instants = {}
        for time in self.times().tolist():
            stances = self._choreography.at(time)
            rows = np.column_stack([stances.people + 1, stances.places, self.looks.heights[stances.people]])
            instants[time] = rows[self.setting.area.contains(stances.places, _LABELLED_MARGIN)]
        return instants
