"""Know someone again after a short absence, by where they may be and what they wear."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from footfall.fusion.appearances import Appearances

GATE = 12.0  # squared standard deviations from where an absent person was heading
NEWCOMER_SPREAD = 0.5  # metres
UNLIKE, UNKNOWN = 0.6, 0.3  # differences of colour: too much, and what is taken where none is known
# Someone can be found twice, just before their old track is lost. So a track this young, in seconds, may
# still give up its own id for that of an older one, missing for about this long.
YOUNG, MISSING = 1.4, 0.15


def recognize(tracks: np.ndarray, believed: np.ndarray, appearances: Appearances) -> np.ndarray:
    """Pass absent people's ids to the new tracks that look like them. Return those still to be reported.

    A newcomer who may be an absent person waits one instant, for the nodes to describe them.
    """
    named, believed = tracks["id"] > 0, believed.copy()
    new = np.flatnonzero(believed & (~named | (tracks["age"] < YOUNG) & (tracks["unseen"] == 0)))
    absent = np.flatnonzero(named & (tracks["unseen"] > 0))
    if not len(new) or not len(absent):
        return believed
    offsets = tracks["state"][new, None, :2] - tracks["state"][absent, :2]
    costs = (offsets**2).sum(axis=2) / (tracks["covariance"][absent, 0, 0] + NEWCOMER_SPREAD**2) / GATE
    believed[new] = (tracks["age"][new] > 0) | (costs >= 1).all(axis=1)
    differences = appearances.differences(tracks["key"][new], tracks["key"][absent])
    costs += np.nan_to_num(differences, nan=UNKNOWN) / UNLIKE
    unseen = tracks["unseen"][absent]
    just_lost = (tracks["age"][absent] >= 2 * YOUNG) & (unseen >= MISSING) & (unseen <= YOUNG)
    costs[~believed[new, None] | (named[new, None] & ~just_lost)] = 1
    rows, columns = linear_sum_assignment(np.minimum(costs, 1))
    same = costs[rows, columns] < 1
    new, absent = new[rows[same]], absent[columns[same]]
    for field in ("id", "height", "height_seconds", "stayed", "age"):
        tracks[field][new] = tracks[field][absent]
    tracks["unseen"][absent], believed[absent] = np.inf, False
    return believed
