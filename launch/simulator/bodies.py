"""What people look like: a build, an outfit, and a jointed body of capsules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.launch.simulator.scenario import Crowd
from footfall.launch.simulator.walks import Stances, Walk

# Colours are blue, green, red. Most people dress darkly, which is what makes real masks hard.
_DARK_TOPS = [(32, 30, 30), (44, 40, 42), (70, 45, 35), (60, 62, 66), (40, 52, 72), (52, 78, 60)]
_BRIGHT_TOPS = [(50, 48, 165), (160, 105, 60), (70, 170, 205), (130, 160, 185), (120, 70, 130)]
_TOPS = [*_DARK_TOPS, (120, 120, 122), (215, 218, 220), *_BRIGHT_TOPS]
_JEANS = [(95, 62, 42), (135, 98, 70)]
_TROUSERS = [(30, 28, 28), (45, 40, 40), *_JEANS, (80, 80, 84), (105, 135, 160), (45, 60, 80)]
_SKINS = [(165, 190, 230), (135, 165, 210), (100, 135, 180), (70, 95, 135), (48, 62, 92)]
_HAIRS = [(22, 22, 26), (30, 42, 62), (45, 70, 105), (95, 150, 185), (165, 165, 168)]
_SHOES = [(25, 25, 28), (35, 48, 70), (205, 205, 205)]
_CAMOUFLAGED, _DRESSED_ALIKE = 0.1, 0.35


class Looks(NamedTuple):
    """One entry for each person."""

    heights: np.ndarray
    girths: np.ndarray
    colours: dict[str, np.ndarray]  # by garment, (people, 3)
    stripes: np.ndarray  # the contrast of the top's pattern
    bags: np.ndarray


def choose_looks(
    walks: Sequence[Walk], crowd: Crowd, floor: np.ndarray, random: np.random.Generator
) -> Looks:
    """Dress the person of each walk. Some match their companions, and some the floor."""
    count = len(walks)
    low, high = crowd.heights
    heights = np.where(
        random.random(count) < 0.05, random.uniform(1.9, 2.05, count), random.normal(1.71, 0.095, count)
    )
    heights = np.where(random.random(count) < crowd.children, random.uniform(1.1, 1.5, count), heights)
    given = np.array([walk.height for walk in walks])
    heights = np.where(np.isfinite(given), given, np.clip(heights, low, high))

    def pick(palette: Sequence[tuple[int, int, int]]) -> np.ndarray:
        shades = random.uniform(0.85, 1.15, (count, 1))
        return np.asarray(
            np.array(palette)[random.integers(len(palette), size=count)] * shades
            + random.normal(0, 3, (count, 3))
        )

    colours = {"top": pick(_TOPS), "trousers": pick(_TROUSERS), "skin": pick(_SKINS), "hair": pick(_HAIRS)}
    colours |= {"shoes": pick(_SHOES), "bag": pick(_TOPS)}
    _, leaders, parties = np.unique([walk.party for walk in walks], return_index=True, return_inverse=True)
    alike = (random.random(len(leaders)) < _DRESSED_ALIKE)[parties]
    for garment in ("top", "trousers"):
        hidden = random.random(count) < _CAMOUFLAGED
        colours[garment][hidden] = floor * random.uniform(0.85, 1.1, (hidden.sum(), 1))
        colours[garment][alike] = colours[garment][leaders[parties[alike]]]
    colours["forearm"] = np.where(random.random((count, 1)) < 0.25, colours["skin"], colours["top"])
    colours["thigh"] = np.where(random.random((count, 1)) < 0.15, colours["top"], colours["trousers"])
    girths = np.clip(random.normal(1.03, 0.12, count), 0.82, 1.4)
    stripes = np.where(random.random(count) < 0.2, 0.25, 0.04)
    return Looks(heights, girths, colours, stripes, random.random(count) < 0.2)


def pose(looks: Looks, stances: Stances) -> np.ndarray:
    """Return capsules (people, parts, 11): both ends, the radius, the colour and the pattern's contrast."""
    who = stances.people
    girth, pace = looks.girths[who], stances.paces
    head = 0.054 * (1.75 / looks.heights[who]) ** 0.6  # Children's heads are large for their height.
    bob = 0.006 * pace * (np.cos(2 * stances.phases) - 1)
    lean = 0.02 * pace
    parts = []

    # Lengths are shares of the height, along (forwards, left, up).
    def point(forwards: np.ndarray | float, left: np.ndarray | float, up: np.ndarray | float) -> np.ndarray:
        return np.stack(np.broadcast_arrays(forwards, left, up + bob), axis=-1)

    def limb(start: np.ndarray, angle: np.ndarray, length: float, outwards: float = 0.0) -> np.ndarray:
        return np.asarray(
            start
            + np.stack(
                np.broadcast_arrays(length * np.sin(angle), outwards, -length * np.cos(angle)), axis=-1
            )
        )

    def add(start: np.ndarray, end: np.ndarray, radius: np.ndarray | float, garment: str) -> None:
        contrast = looks.stripes[who] if garment == "top" else np.full(len(who), 0.03)
        parts.append(np.column_stack([start, end, radius + 0 * pace, looks.colours[garment][who], contrast]))

    add(point(lean + 0.012, 0, 0.975 - 1.25 * head), point(lean + 0.008, 0, 0.99 - head), 0.88 * head, "skin")
    add(point(lean - 0.008, 0, 0.985 - head), point(lean, 0, 1 - head), head, "hair")
    add(point(lean, 0, 0.82), point(lean, 0, 0.88), 0.028, "skin")
    add(point(lean, -0.078 * girth, 0.8), point(lean, 0.078 * girth, 0.8), 0.04, "top")
    add(point(0, -0.036 * girth, 0.515), point(0, 0.036 * girth, 0.515), 0.063 * girth, "thigh")
    add(point(-0.085, 0, 0.63), point(-0.075, 0, 0.73), 0.065 * looks.bags[who], "bag")
    for side in (-1, 1):
        add(
            point(0, side * 0.03 * girth, 0.57), point(lean, side * 0.036 * girth, 0.76), 0.064 * girth, "top"
        )
        phase = stances.phases + (side > 0) * np.pi
        swing = 0.4 * pace * np.sin(phase)
        hip = point(0, side * 0.047 * girth, 0.51)
        knee = limb(hip, swing + 0.08 * pace, 0.235)
        ankle = limb(knee, swing - pace * 0.85 * np.maximum(np.cos(phase + 0.5), 0) ** 2, 0.235)
        add(hip, knee, 0.047 * girth, "thigh")
        add(knee, ankle, 0.033 * girth, "trousers")
        add(ankle + np.array([-0.01, 0, -0.016]), ankle + np.array([0.07, 0, -0.018]), 0.024, "shoes")
        shoulder = point(lean, side * 0.102 * girth, 0.795)
        elbow = limb(shoulder, -0.8 * swing - 0.05, 0.17, side * 0.018)
        wrist = limb(elbow, -swing + 0.2 + 0.2 * pace, 0.145)
        add(shoulder, elbow, 0.029 * girth, "top")
        add(elbow, wrist, 0.024 * girth, "forearm")
        add(wrist, limb(wrist, -swing + 0.3, 0.045), 0.02, "skin")

    capsules = np.stack(parts, axis=1)
    capsules[..., :7] *= looks.heights[who, None, None]
    turn, place = np.exp(1j * stances.headings)[:, None], (stances.places @ [1, 1j])[:, None]
    for end in (0, 3):
        on_floor = (capsules[..., end] + 1j * capsules[..., end + 1]) * turn + place
        capsules[..., end], capsules[..., end + 1] = on_floor.real, on_floor.imag
    return capsules
