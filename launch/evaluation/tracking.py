"""How well identities were kept: MOTA, IDF1 and HOTA, with distance on the floor in place of overlap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from footfall.launch.evaluation.matching import Pair, assign, distances

_HOTA_LEVELS = np.arange(1, 20) / 20


class _Instant(NamedTuple):
    people: np.ndarray  # the labels' identities, numbered from 0
    tracks: np.ndarray
    apart: np.ndarray


def tracking_scores(pairs: Sequence[Pair], radius: float) -> dict[str, float]:
    """Return nothing unless every label and result has an identity."""
    sides = [np.concatenate([np.zeros(0), *(pair[side][:, 0] for pair in pairs)]) for side in (0, 1)]
    if not len(sides[0]) or any(np.isnan(ids).any() for ids in sides):
        return {}
    (people, lives), (tracks, lengths) = (np.unique(ids, return_counts=True) for ids in sides)
    instants = [
        _Instant(
            np.searchsorted(people, labelled[:, 0]),
            np.searchsorted(tracks, found[:, 0]),
            distances(labelled, found),
        )
        for labelled, found in pairs
    ]
    matches, switches = _follow(instants, len(people), radius)
    return {
        "mota": float((2 * matches - lengths.sum() - switches) / lives.sum()),
        "switches": switches,
        "idf1": float(
            2 * _best_overlap(instants, (len(people), len(tracks)), radius) / (lives.sum() + lengths.sum())
        ),
        "hota": _hota(instants, lives, lengths, radius),
    }


def _follow(instants: Sequence[_Instant], people: int, radius: float) -> tuple[int, int]:
    """Count CLEAR MOT's matches and switches: a person keeps their last track while it is near enough."""
    last, matches, switches = np.full(people, -1), 0, 0
    for persons, tracks, apart in instants:
        rows, columns = assign(apart - 1e9 * (last[persons, None] == tracks), apart <= radius)
        before = last[persons[rows]]
        matches, switches = (
            matches + len(rows),
            switches + int(((before >= 0) & (before != tracks[columns])).sum()),
        )
        last[persons[rows]] = tracks[columns]
    return matches, switches


def _totals(instants: Sequence[_Instant], values: Sequence[np.ndarray], shape: tuple[int, int]) -> coo_array:
    """Sum a value over the instants for each person and track. Few of them ever meet, so it is sparse."""
    entries = []
    for (persons, tracks, _), value in zip(instants, values, strict=True):
        rows, columns = np.nonzero(value)
        entries.append([value[rows, columns], persons[rows], tracks[columns]])
    amounts, persons, tracks = np.concatenate(entries, axis=1)
    totals = coo_array((amounts.astype(float), (persons.astype(int), tracks.astype(int))), shape)
    totals.sum_duplicates()
    return totals


def _best_overlap(instants: Sequence[_Instant], shape: tuple[int, int], radius: float) -> float:
    """Return the most instants together that one track for each person can give."""
    together = _totals(instants, [instant.apart <= radius for instant in instants], shape)
    options = hstack([together, eye_array(shape[0]) / (2 * shape[0])], format="csr")  # Each may have none.
    rows, columns = min_weight_full_bipartite_matching(options, maximize=True)
    return float(np.floor(options[rows, columns].sum()))


def _hota(instants: Sequence[_Instant], lives: np.ndarray, lengths: np.ndarray, radius: float) -> float:
    """Luiten et al. (2021). Similarity falls from 1 to 0 over twice the radius."""
    similarities = [np.maximum(1 - instant.apart / (2 * radius), 0) for instant in instants]
    shares = [s / np.maximum(s.sum(axis=0) + s.sum(axis=1)[:, None] - s, 1e-12) for s in similarities]
    alignments = _totals(instants, shares, (len(lives), len(lengths)))
    alignments.data /= lives[alignments.row] + lengths[alignments.col] - alignments.data
    alignment = alignments.tocsr()
    matches = []
    for (persons, tracks, _), similarity in zip(instants, similarities, strict=True):
        scores = alignment[persons][:, tracks].toarray() * similarity
        rows, columns = assign(-scores, np.ones(scores.shape, bool))
        matches.append([persons[rows], tracks[columns], similarity[rows, columns]])
    persons, tracks, similarity = np.concatenate(matches, axis=1)
    keys = persons.astype(np.int64) * len(lengths) + tracks.astype(np.int64)
    by_level = []
    for level in _HOTA_LEVELS:
        met, counts = np.unique(keys[similarity >= level - 1e-12], return_counts=True)
        person, track = np.divmod(met, max(len(lengths), 1))
        association = (counts**2 / (lives[person] + lengths[track] - counts)).sum()
        by_level.append(np.sqrt(association / (lives.sum() + lengths.sum() - counts.sum())))
    return float(np.mean(by_level))
