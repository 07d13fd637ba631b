"""Seeded people who come in by the doors, wander, stop, avoid each other and leave."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from footfall.common.errors import UserError
from footfall.launch.simulator.floor_plan import CLEARANCE, FloorPlan, Router
from footfall.launch.simulator.scenario import Crowd
from footfall.launch.simulator.walks import Walk

STEP = 0.1  # seconds
_APPROACH = 3.0  # metres outside a door at which people appear and vanish
_SPACING = 0.5  # the least distance between two people's middles
_SIDE_BY_SIDE = 0.65
_RELAXATION, _FORESIGHT = 0.45, 2.5  # seconds
_LEAVING_CHANCE = 0.25  # after each place visited
_FIRST_WALK = 4.0  # metres: nobody starts out standing, since nothing could tell them from the background


@dataclass
class _Walker:
    place: np.ndarray
    goal: np.ndarray
    heading_for: np.ndarray
    velocity: np.ndarray
    first_step: int
    trail: list[np.ndarray]


@dataclass
class _Party:
    number: int
    members: list[_Walker]
    speed: float
    until: float = 0.0  # when they stop standing, or give up on a goal
    standing: bool = False
    leaving: bool = False

    @property
    def middle(self) -> np.ndarray:
        return np.asarray(sum(member.place for member in self.members) / len(self.members))


def invent_walks(plan: FloorPlan, crowd: Crowd, seconds: float, random: np.random.Generator) -> list[Walk]:
    return _Floor(plan, crowd, random).run(seconds) if crowd.count else []


class _Floor:
    def __init__(self, plan: FloorPlan, crowd: Crowd, random: np.random.Generator) -> None:
        self._plan, self._router, self._crowd, self._random = plan, Router(plan), crowd, random
        self._parties: list[_Party] = []
        self._walks: list[Walk] = []
        self._step = self._parties_made = 0

    def run(self, seconds: float) -> list[Walk]:
        while size := self._next_party_size():
            self._admit(self._free_places(size, np.array([self._random.normal(), self._random.normal()])))
        while self._step * STEP <= seconds + STEP:
            for party in list(self._parties):
                self._decide(party)
            if size := self._next_party_size():
                places = self._outside_a_door(size)
                if self._is_clear(places, self._occupied()):
                    self._admit(places)
            self._move()
            self._step += 1
        for party in list(self._parties):
            self._retire(party)
        return sorted(self._walks, key=lambda walk: (walk.times[0], walk.party))

    def _next_party_size(self) -> int:
        sizes = [
            len(p.members)
            for p in self._parties
            if not p.leaving or self._plan.area.contains(p.middle, -_APPROACH)
        ]
        room = max(self._crowd.count - sum(sizes), 0)
        wanted = self._crowd.in_groups * self._crowd.count - sum(size for size in sizes if size > 1)
        return (
            min(room, int(self._random.choice([2, 2, 3, 4])), max(round(wanted), 2))
            if wanted >= 1
            else min(room, 1)
        )

    def _occupied(self) -> np.ndarray:
        people = [walker for party in self._parties for walker in party.members]
        return np.reshape([point for walker in people for point in (walker.place, walker.goal)], (-1, 2))

    @staticmethod
    def _is_clear(places: np.ndarray, occupied: np.ndarray) -> bool:
        return bool((np.linalg.norm(places[:, None] - occupied, axis=2) > _SPACING + 0.1).all())

    def _formation(self, size: int, forwards: np.ndarray) -> np.ndarray:
        """Return offsets for walking two abreast."""
        order = np.arange(size)
        offsets = (
            (1j * (order % 2) - 1.2 * (order // 2)) * _SIDE_BY_SIDE * np.exp(1j * np.arctan2(*forwards[::-1]))
        )
        offsets -= offsets.mean()
        return np.column_stack([offsets.real, offsets.imag])

    def _free_places(
        self, size: int, forwards: np.ndarray, away_from: np.ndarray | None = None
    ) -> np.ndarray:
        low, high = self._plan.area.corners()
        inset, occupied, best = np.minimum(0.4, (high - low) / 4), self._occupied(), None
        for attempt in range(400):
            middle = self._random.uniform(low + inset, high - inset)
            places = middle + self._formation(size, forwards if away_from is None else middle - away_from)
            if not (
                self._plan.area.contains(places, -inset.min()).all()
                and self._plan.is_free(places, CLEARANCE + 0.1).all()
            ):
                continue
            best = places
            far = away_from is None or np.linalg.norm(middle - away_from) > _FIRST_WALK * (1 - attempt / 200)
            if far and self._is_clear(places, occupied):
                break
        if best is None:
            raise UserError(
                "there is no room to walk. Enlarge area, remove obstacles or lower people.in_groups."
            )
        return best

    def _outside_a_door(self, size: int) -> np.ndarray:
        door = self._plan.doorways[self._random.integers(len(self._plan.doorways))]
        sideways = door.outwards[::-1] * self._random.uniform(-0.5, 0.5) * max(door.width - 1.4, 0)
        return np.asarray(
            door.middle + door.outwards * _APPROACH + sideways + self._formation(size, door.outwards)
        )

    def _admit(self, places: np.ndarray) -> None:
        members = [_Walker(place, place, place, np.zeros(2), self._step, []) for place in places]
        self._parties_made += 1
        party = _Party(self._parties_made, members, float(np.clip(self._random.normal(1.2, 0.18), 0.7, 1.7)))
        self._parties.append(party)
        self._send(party, self._free_places(len(members), np.ones(2), party.middle))
        for member in members:
            way = member.heading_for - member.place
            member.velocity = way / max(np.hypot(*way), 1e-6) * party.speed

    def _send(self, party: _Party, goals: np.ndarray) -> None:
        waiting = list(goals)
        shift = goals.mean(axis=0) - party.middle
        for member in party.members:  # Each keeps their side, so that the group does not tangle.
            member.goal = waiting.pop(
                int(np.linalg.norm(np.array(waiting) - member.place - shift, axis=1).argmin())
            )
            member.heading_for = self._router.next_point(member.place, member.goal)
        party.standing = False
        party.until = self._step * STEP + 15 + 3 * np.hypot(*shift) / party.speed

    def _decide(self, party: _Party) -> None:
        now, random = self._step * STEP, self._random
        left = [np.hypot(*(member.goal - member.place)) for member in party.members]
        arrived = not party.standing and (max(left) < 0.5 or np.mean(left) < 0.35)
        if party.leaving and (arrived or not self._plan.area.contains(party.middle, _APPROACH - 0.7)):
            self._retire(party)
        elif arrived and random.random() < self._crowd.standing:
            party.standing, party.until = (
                True,
                now + np.exp(random.uniform(*np.log(self._crowd.stand_seconds))),
            )
        elif arrived or now >= party.until:
            party.leaving, size = random.random() < _LEAVING_CHANCE, len(party.members)
            self._send(
                party,
                self._outside_a_door(size)
                if party.leaving
                else self._free_places(size, np.ones(2), party.middle),
            )
        elif not party.standing:
            for member in party.members:
                if (self._step + party.number) % 10 == 0 or np.hypot(
                    *(member.heading_for - member.place)
                ) < 0.3:
                    member.heading_for = self._router.next_point(member.place, member.goal)

    def _retire(self, party: _Party) -> None:
        self._parties.remove(party)
        for member in party.members:
            if len(member.trail) > 1:
                times = (member.first_step + np.arange(len(member.trail))) * STEP
                self._walks.append(Walk(times, np.array(member.trail), party.number))

    def _move(self) -> None:
        people = [(party, member) for party in self._parties for member in party.members]
        if not people:
            return
        places, velocities, targets, goals = (
            np.array([getattr(member, name) for _, member in people])
            for name in ("place", "velocity", "heading_for", "goal")
        )
        speeds = np.array([0.0 if party.standing else party.speed for party, _ in people])
        parties = np.unique([party.number for party, _ in people], return_inverse=True)[1]
        left = np.linalg.norm(goals - places, axis=1)
        behind = left - (np.bincount(parties, left) / np.bincount(parties))[parties]
        speeds *= np.clip(1 + 0.5 * behind, 0.4, 1.25) * np.clip(left / 0.6, 0, 1)
        ways = targets - places
        wanted = ways / np.maximum(np.linalg.norm(ways, axis=1), 1e-6)[:, None] * speeds[:, None]

        pairs = KDTree(places).query_pairs(3.0, output_type="ndarray")
        walking = (speeds > 0)[:, None]
        velocities += STEP * (
            (wanted - velocities) / _RELAXATION + _avoidance(places, velocities, pairs) * walking
        )
        velocities *= np.minimum(1, 2.0 / np.maximum(np.linalg.norm(velocities, axis=1), 1e-6))[:, None]
        moved = places + STEP * velocities
        for _ in range(3):
            _separate(moved, pairs, np.where(walking[:, 0], 1.0, 0.02))
            self._plan.push_out(moved)
        for (_, member), before, after in zip(people, places, moved, strict=True):
            member.trail.append(before.copy())
            member.place, member.velocity = after, (after - before) / STEP


def _avoidance(places: np.ndarray, velocities: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return accelerations that widen each pair's closest approach, the more the sooner it comes."""
    one, other = pairs.T
    apart, closing = places[one] - places[other], velocities[one] - velocities[other]
    soon = np.clip(-(apart * closing).sum(axis=1) / ((closing**2).sum(axis=1) + 1e-6), 0, _FORESIGHT)[:, None]
    closest = apart + closing * soon + 0.03 * closing[:, ::-1] * [1, -1]  # Head on, both keep right.
    gap = np.linalg.norm(closest, axis=1, keepdims=True) + 1e-6
    push = closest / gap * np.maximum(_SPACING + 0.2 - gap, 0) * 5 / (soon + 0.6)
    accelerations = np.zeros_like(places)
    np.add.at(accelerations, one, push)
    np.add.at(accelerations, other, -push)
    return accelerations


def _separate(places: np.ndarray, pairs: np.ndarray, mobility: np.ndarray) -> None:
    one, other = pairs.T
    apart = places[one] - places[other]
    gap = np.linalg.norm(apart, axis=1) + 1e-6
    push = apart * (np.maximum(_SPACING - gap, 0) / gap / (mobility[one] + mobility[other]))[:, None]
    np.add.at(places, one, push * mobility[one, None])
    np.add.at(places, other, -push * mobility[other, None])
