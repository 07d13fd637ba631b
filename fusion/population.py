"""A population of cylinders and its energy (3DMPP eqs. 9 and 11), changed by birth, death and moves.

    energy = sum of each person's own term + gamma * sum of overlaps + silhouette term

The model supplies the own terms. The silhouette term charges each person for the background under
their outline, and credits each foreground cell once, however many outlines cover it: a ghost explains
nothing new. With no silhouettes this is the paper's energy.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from footfall.common.kernels import Real, inlined, kernel
from footfall.common.messages import MAX_PEOPLE
from footfall.fusion.silhouettes import BODY_MIDDLE, SilhouetteTables

# A body is three stacked cylinders with rounded shoulders and crown. Radii are metres at 1.75 m tall.
LEG_RADIUS, TORSO_RADIUS, HEAD_RADIUS = 0.16, 0.24, 0.10
HIP, SHOULDER, ROUNDING = 0.45, 0.84, 0.1  # shares of the height
THICKNESS = 0.7  # of the radius, along the line of sight

_OUTLINES_PER_COLUMN = 64
_TOP, _BOTTOM, _OWNER = range(3)
_MEASURE, _ADD, _REMOVE = np.arange(3)  # NumPy integers, so that one compiled version serves all three
_NOBODY = np.int64(-1)


class _State(NamedTuple):
    cylinders: np.ndarray  # (MAX_PEOPLE, 3): x, y, height, by slot
    own: np.ndarray  # (MAX_PEOPLE,)
    first_columns: np.ndarray  # each camera's first entry in the next two
    counts: np.ndarray  # how many outlines cross each column
    spans: np.ndarray  # (columns, _OUTLINES_PER_COLUMN, 3): top row, bottom row, slot; sorted by top
    radius: float
    overlap_weight: float


class Population:
    def __init__(self, tables: SilhouetteTables, radius: float, overlap_weight: float) -> None:
        bounds = np.cumsum([0, *tables.grids["columns"]])
        self._state = _State(
            cylinders=np.zeros((MAX_PEOPLE, 3)),
            own=np.zeros(MAX_PEOPLE),
            first_columns=bounds,
            counts=np.zeros(bounds[-1], np.int64),
            spans=np.zeros((bounds[-1], _OUTLINES_PER_COLUMN, 3), np.float32),
            radius=float(radius),
            overlap_weight=float(overlap_weight),
        )
        self.clear(tables)

    def clear(self, tables: SilhouetteTables) -> None:
        """Start an instant with nobody."""
        self._tables = tables
        self._state.counts[:] = 0
        self._alive = np.zeros(0, np.int64)
        self.energy = 0.0

    def __len__(self) -> int:
        return len(self._alive)

    @property
    def cylinders(self) -> np.ndarray:
        return np.asarray(self._state.cylinders[self._alive])

    def birth_and_death(self, newborn: np.ndarray, own: np.ndarray, luck: np.ndarray, slack: float) -> None:
        """Add `newborn` (n, 3), then remove everyone whose share of the energy exceeds their luck.

        `luck` has an entry for each person and then each newborn. A newborn is dropped at once if it would
        still die with `slack` to spare and no overlaps to pay for, which saves most of the work.
        """
        self._alive, change = _birth_and_death(
            self._state, self._tables, self._alive, newborn, own, luck, slack
        )
        self.energy += change

    def move(self, options: np.ndarray, own: np.ndarray) -> None:
        """Move each person to the best of their `options` (people, n, 3), if that lowers the energy."""
        self.energy += _move(self._state, self._tables, self._alive, options, own)


@inlined
def _pitch(rise: Real, distance: Real) -> Real:
    return rise / (max(distance, 1e-6) + abs(rise))


@inlined
def _outline(side: Real, ahead: Real, height: Real, build: Real, eye: Real) -> tuple[Real, Real]:
    """Return the top and bottom pitch of a body whose axis is `side` metres from a column's plane."""
    torso, legs = TORSO_RADIUS * build, LEG_RADIUS * build
    chord = math.sqrt(max(torso * torso - side * side, 0.0))
    rounding, depth = ROUNDING * (1 - chord / torso), THICKNESS * chord
    rise = height * (SHOULDER - rounding) - eye
    top = _pitch(rise, ahead - math.copysign(depth, rise))
    rise = height * (HIP + rounding) - eye
    bottom = _pitch(rise, ahead + math.copysign(depth, rise))
    if abs(side) < legs:
        bottom = min(bottom, _pitch(-eye, ahead - THICKNESS * math.sqrt(legs * legs - side * side)))
    if abs(side) < HEAD_RADIUS:
        chord = math.sqrt(HEAD_RADIUS**2 - side * side)
        rise = height - HEAD_RADIUS + chord - eye
        top = max(top, _pitch(rise, ahead - math.copysign(THICKNESS * chord, rise)))
    return top, bottom


@inlined
def _between(sums: np.ndarray, column: int, stride: int, top: Real, bottom: Real) -> Any:
    """Sum a column between two fractional rows."""
    upper, lower = column + int(top) * stride, column + int(bottom) * stride
    from_top = sums[upper] + (sums[upper + stride] - sums[upper]) * (top - int(top))
    return from_top - sums[lower] - (sums[lower + stride] - sums[lower]) * (bottom - int(bottom))


@kernel
def _silhouette(
    state: _State, tables: SilhouetteTables, cylinder: np.ndarray, slot: Any, action: Any
) -> float:
    """Walk a cylinder's outline in every camera, to add it, remove it, or measure its silhouette term.

    Measuring ignores the outline that `slot` has now, so a move can be judged without making it.
    """
    x, y, height = cylinder[0], cylinder[1], cylinder[2]
    build = math.sqrt(height / 1.75)
    counts, spans, sums = state.counts, state.spans, tables.sums
    term = 0.0
    for camera in tables.cameras:
        grid = tables.grids[camera]
        distance = math.sqrt((x - grid.x) ** 2 + (y - grid.y) ** 2)
        if distance > grid.reach:
            continue
        turned = math.atan2(y - grid.y, x - grid.x) - grid.middle_bearing
        middle = grid.columns / 2 + (turned - math.tau * np.rint(turned / math.tau)) * grid.per_step
        torso = TORSO_RADIUS * build
        half = (math.asin(torso / distance) if distance > torso else math.pi) * grid.per_step
        first, end = math.ceil(middle - half - 0.5), math.ceil(middle + half - 0.5)
        end = min(end, first + grid.columns if grid.columns == grid.full_turn else grid.columns)
        if grid.columns != grid.full_turn:
            first = max(first, 0)
        if first >= end:
            continue
        angle = (first + 0.5 - middle) / grid.per_step
        side, ahead = distance * math.sin(angle), distance * math.cos(angle)
        sine, cosine = math.sin(1 / grid.per_step), math.cos(1 / grid.per_step)
        explained, empty, stride = 0.0, 0.0, 2 * grid.columns
        for turn in range(first, end):
            upper, lower = _outline(side, ahead, height, build, grid.z)
            side, ahead = side * cosine + ahead * sine, ahead * cosine - side * sine
            top = np.float32(max((grid.top_pitch - upper) * grid.per_step, 0.0))
            bottom = np.float32(min((grid.top_pitch - lower) * grid.per_step, grid.rows - 0.01))
            column = (
                turn + grid.columns if turn < 0 else turn - grid.columns if turn >= grid.columns else turn
            )
            line = state.first_columns[camera] + column
            count = counts[line]
            if action == _REMOVE:
                counts[line] = 0
                for index in range(count):
                    if spans[line, index, _OWNER] != slot:
                        for field in range(3):
                            spans[line, counts[line], field] = spans[line, index, field]
                        counts[line] += 1
            elif top >= bottom:
                continue
            elif action == _MEASURE:
                start = tables.starts[camera] + 2 * column
                empty += _between(sums, start + 1, stride, top, bottom)
                for index in range(count):
                    if spans[line, index, _TOP] >= bottom:
                        break
                    if spans[line, index, _OWNER] != slot and spans[line, index, _BOTTOM] > top:
                        if spans[line, index, _TOP] > top:
                            explained += _between(sums, start, stride, top, spans[line, index, _TOP])
                        top = spans[line, index, _BOTTOM]
                if top < bottom:
                    explained += _between(sums, start, stride, top, bottom)
            elif count < _OUTLINES_PER_COLUMN:
                counts[line] += 1
                while count > 0 and spans[line, count - 1, _TOP] > top:
                    for field in range(3):
                        spans[line, count, field] = spans[line, count - 1, field]
                    count -= 1
                spans[line, count, _TOP], spans[line, count, _BOTTOM], spans[line, count, _OWNER] = (
                    top,
                    bottom,
                    slot,
                )
        term += empty * math.sqrt(distance**2 + (grid.z - BODY_MIDDLE) ** 2) - explained
    return term


@kernel
def _overlaps(state: _State, members: np.ndarray, cylinder: np.ndarray, slot: Any) -> float:
    """Return gamma times the sum of eq. 11, intersection over union, with everyone but `slot`."""
    total, others = 0.0, state.cylinders
    for other in members:
        if other in (_NOBODY, slot):
            continue
        squared = (cylinder[0] - others[other, 0]) ** 2 + (cylinder[1] - others[other, 1]) ** 2
        if squared < (2 * state.radius) ** 2:
            gap = math.sqrt(squared) / (2 * state.radius)
            lens = (math.acos(gap) - gap * math.sqrt(1 - gap * gap)) * 2 / math.pi
            shared = lens * min(cylinder[2], others[other, 2])
            total += shared / (cylinder[2] + others[other, 2] - shared)
    return state.overlap_weight * total


@kernel
def _share(state: _State, tables: SilhouetteTables, members: np.ndarray, slot: Any) -> Any:
    """Return the energy with this person less the energy without them."""
    cylinder = state.cylinders[slot]
    shared = _overlaps(state, members, cylinder, slot) + _silhouette(state, tables, cylinder, slot, _MEASURE)
    return state.own[slot] + shared


@kernel
def _birth_and_death(
    state: _State,
    tables: SilhouetteTables,
    alive: np.ndarray,
    newborn: np.ndarray,
    own: np.ndarray,
    luck: np.ndarray,
    slack: float,
) -> tuple[np.ndarray, float]:
    """Return the surviving slots and the change in energy."""
    count, change = len(alive), 0.0
    members = np.full(min(count + len(newborn), MAX_PEOPLE), _NOBODY)
    members[:count] = alive
    limits = luck.copy()
    taken = np.zeros(MAX_PEOPLE, np.bool_)
    taken[alive] = True

    excess = own - luck[len(alive) :]
    for index in range(len(newborn)):
        excess[index] += _silhouette(state, tables, newborn[index], _NOBODY, _MEASURE)
    hopeful = np.flatnonzero(excess <= slack)
    for index in hopeful[np.argsort(excess[hopeful], kind="mergesort")]:
        if count == len(members):
            break
        alone = own[index] + _silhouette(state, tables, newborn[index], _NOBODY, _MEASURE)
        if alone - luck[len(alive) + index] > slack:
            continue
        slot = np.argmin(taken)
        change += alone + _overlaps(state, members[:count], newborn[index], _NOBODY)
        for field in range(3):
            state.cylinders[slot, field] = newborn[index, field]
        state.own[slot], taken[slot] = own[index], True
        members[count], limits[count] = slot, luck[len(alive) + index]
        _silhouette(state, tables, newborn[index], slot, _ADD)
        count += 1

    # The least useful person is judged first. A death only makes the others more useful, so a stale
    # share is an upper bound, and need only be measured again when it comes to the top.
    members = members[:count]
    shares = np.empty(count)
    for index in range(count):
        shares[index] = _share(state, tables, members, members[index])
    fresh, judged = np.ones(count, np.bool_), 0
    while judged < count:
        index = int(np.argmax(shares))
        slot = members[index]
        if not fresh[index]:
            shares[index], fresh[index] = _share(state, tables, members, slot), True
            continue
        if shares[index] > limits[index]:
            change -= shares[index]
            _silhouette(state, tables, state.cylinders[slot], slot, _REMOVE)
            members[index] = _NOBODY
            fresh[:] = False
        shares[index] = -np.inf
        judged += 1
    return members[members != _NOBODY], change


@kernel
def _move(
    state: _State, tables: SilhouetteTables, alive: np.ndarray, options: np.ndarray, own: np.ndarray
) -> float:
    """Return the change in energy."""
    change = 0.0
    for index, slot in enumerate(alive):
        before = best = _share(state, tables, alive, slot)
        chosen = -1
        for option in range(options.shape[1]):
            cylinder = options[index, option]
            share = own[index, option] + _overlaps(state, alive, cylinder, slot)
            share += _silhouette(state, tables, cylinder, slot, _MEASURE)
            if share < best:
                best, chosen = share, option
        if chosen >= 0:
            _silhouette(state, tables, state.cylinders[slot], slot, _REMOVE)
            for field in range(3):
                state.cylinders[slot, field] = options[index, chosen, field]
            state.own[slot] = own[index, chosen]
            _silhouette(state, tables, state.cylinders[slot], slot, _ADD)
            change += best - before
    return change
