"""What the recent plans mean for the instant at hand: whose evidence is used for whom, and to what effect."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from footfall.common.activation import Maps, rows_of
from footfall.common.messages import COMMAND_LAG
from footfall.fusion.selection.optimizer import expected_errors
from footfall.fusion.selection.planner import Plan

LEAST_VIEWS = 2  # With fewer of their own cameras at work, a person takes whatever evidence there is.


class Ledger:
    def __init__(self) -> None:
        self.plans: deque[Plan] = deque(maxlen=2)

    def views(self, keys: np.ndarray, evidence: Mapping[int, Maps], in_view: np.ndarray) -> np.ndarray:
        """Return (tracks, cameras): those that served each track, and any at work that are about to."""
        chosen = np.zeros(
            (len(keys) + 1, in_view.shape[1]), np.bool_
        )  # The last row takes the keys that are gone.
        working = list(evidence)
        if self.plans:
            newest = self.plans[-1]
            chosen[rows_of(newest.keys, keys)[:, None], working] = newest.selection.views[
                : len(newest.keys), working
            ]
        for camera, maps in evidence.items():
            chosen[rows_of(maps.segments["key"][maps.segments["served"] > 0], keys), camera] = True
        chosen = chosen[:-1] & in_view
        chosen[chosen.sum(axis=1) < LEAST_VIEWS] = True
        return np.asarray(chosen)

    def account(self, keys: np.ndarray, views: np.ndarray) -> tuple[np.ndarray, list[list[int]]]:
        """Return the expected error of each key from these views, and the keys that it depended on.

        They come from the plan that governed this instant or, for someone too new for that, the newest.
        """
        errors, waiting = np.zeros(len(keys)), np.ones(len(keys), np.bool_)
        occluders: list[list[int]] = [[] for _ in keys]
        for plan in (self.plans[0], self.plans[-1]):
            rows = rows_of(keys, plan.keys)
            found = np.flatnonzero(waiting & (rows >= 0))
            rows, waiting[found] = rows[found], False
            used = plan.selection.dependencies[rows] & views[found, :, None] & (plan is self.plans[0])
            errors[found] = expected_errors(plan.offers, rows, views[found], used, plan.selection.errors)
            for index in np.flatnonzero(used.any(axis=(1, 2))):
                occluders[found[index]] = plan.keys[plan.offers.occluders[rows[index]][used[index]]].tolist()
            if not waiting.any():
                break
        return errors, occluders
