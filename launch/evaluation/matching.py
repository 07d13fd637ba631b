"""Pair results with labels: first the instants, then the people."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment

from footfall.launch.people_csv import People

SAME_INSTANT = 0.015  # seconds

Inside = Callable[[np.ndarray], np.ndarray]  # from points (n, 2) to which of them count
Pair = tuple[np.ndarray, np.ndarray]  # one instant's labelled and found rows of id, x, y, height


def same_instants(truth: People, result: People) -> Iterator[Pair]:
    """Yield each labelled instant with the result's people at that time, who may be none."""
    times = np.array([-np.inf, *sorted(result), np.inf])
    for time, labelled in truth.items():
        after = np.searchsorted(times, time)
        nearest = min(times[after - 1 : after + 1], key=lambda other: abs(other - time))
        yield labelled, result[nearest] if abs(nearest - time) <= SAME_INSTANT else np.zeros((0, 4))


def distances(labelled: np.ndarray, found: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(labelled[:, None, 1:3] - found[None, :, 1:3], axis=2))


def assign(costs: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of as many allowed pairs as possible, at the least cost."""
    rows, columns = linear_sum_assignment(np.where(allowed, costs, 1e6))
    kept = allowed[rows, columns]
    return rows[kept], columns[kept]


def match(
    labelled: np.ndarray, found: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the indices of the labels and results that pair up within the radius, and their distances."""
    apart = distances(labelled, found)
    rows, columns = assign(apart, apart <= radius)
    return rows, columns, apart[rows, columns]


def counted_instants(truth: People, result: People, radius: float, inside: Inside) -> list[Pair]:
    """Keep the people in the area. A result counts if its label does, so the border makes no errors."""
    instants = []
    for labelled, found in same_instants(truth, result):
        rows, columns, _ = match(labelled, found, radius)
        labels_in, results_in = inside(labelled[:, 1:3]), inside(found[:, 1:3])
        results_in[columns] = labels_in[rows]
        instants.append((labelled[labels_in], found[results_in]))
    return instants
