"""One instant's plan: tracks in; each person's cameras and each node's activation out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from footfall.common.activation import (
    HEIGHT,
    HIGHEST_TARGET,
    KEY,
    KNOWN,
    LOWEST_TARGET,
    OCCLUDERS,
    PROTECTED,
    ROLE,
    SERVED,
    SPREAD,
    PRESENCE,
    VX,
    VY,
    WATCHED,
    Activation,
    Maps,
    X,
    Y,
    rows_of,
)
from footfall.common.kernels import kernel
from footfall.common.settings import DefaultSettings
from footfall.common.site import Area, Layout
from footfall.fusion.detection.rig import View, stack
from footfall.fusion.detection.silhouettes import Silhouettes
from footfall.fusion.selection.confusion import discriminability
from footfall.fusion.selection.information import Offers, offers
from footfall.fusion.selection.obstacles import clear_distances
from footfall.fusion.selection.optimizer import Demands, Selection, select
from footfall.fusion.selection.visibility import Bodies, Scenery, standing_parts, visibility
from footfall.fusion.selection.watching import Suspects, portal_places
from footfall.fusion.tracker import Outlook

URGENCY = 0.6  # of the bound, for someone who is new or has just been lost
OUTSIDE = 1.5  # of the bound, for someone outside the area
PORTAL_BOUND, SUSPECT_BOUND = 0.25, 0.08  # metres
PORTAL_PRESENCE, SUSPECT_PRESENCE = 0.02, 0.3
PLACE_HEIGHT, PLACE_SPREAD = 1.8, 0.3  # metres, and of the places' spacing
WAKING_COST = 1.0  # in views
# What is saved by keeping a camera awake, and with the same person, so that choices do not flap:
AWAKE_SAVING, KEEPING_SAVING = 0.5, 0.3
SILENCE = 0.25  # seconds without a frame, after which a camera is planned round
RANDOM_SECONDS = 1.0  # for which the random baseline keeps a choice


class Plan(NamedTuple):
    """Its bodies are the outlook's people, and then the places that are watched."""

    keys: np.ndarray
    offers: Offers
    selection: Selection
    activations: list[Activation]  # by camera


class Planner:
    def __init__(
        self,
        views: Sequence[View],
        area: Area,
        layout: Layout,
        settings: DefaultSettings,
        silhouettes: Silhouettes,
    ) -> None:
        self._area, self._settings, self._worths = area, settings, silhouettes.worths
        distances, starts, parts = stack([view.grid.shape for view in views], np.float32)
        for part, view in zip(parts, views, strict=True):
            part[:] = clear_distances(view, layout.obstacles)
        self._scenery = Scenery(silhouettes.tables.grids, distances, starts, *silhouettes.all_trust)
        self._portals, self._spacing = portal_places(area, layout.portals)
        self._zones = [(shapely.Polygon(zone.outline), zone.error_bound) for zone in layout.zones]
        self._suspects = Suspects()
        self._heard = np.full(len(views), -np.inf)
        self._keys, self._views = np.zeros(0, np.int64), np.zeros((1, len(views)), np.bool_)

    def plan(
        self, time: float, outlook: Outlook, looks: np.ndarray, answered: list[int], unexplained: np.ndarray, variances: np.ndarray
    ) -> Plan:
        self._heard[answered] = time
        suspects = self._suspects.update(time, unexplained)
        people, places = len(outlook.keys), np.vstack([suspects, self._portals])
        targets = np.zeros((people + len(places), len(LOWEST_TARGET)))
        targets[:people, KEY], targets[:people, X : HEIGHT + 1] = outlook.keys, outlook.motions
        spreads = np.sqrt(outlook.covariances.trace(axis1=1, axis2=2) / 2)
        targets[:people, SPREAD], targets[:people, PROTECTED] = (
            spreads,
            outlook.protected,
        )
        targets[people:, X : Y + 1] = places
        targets[people:, HEIGHT : ROLE + 1] = PLACE_HEIGHT, PLACE_SPREAD * self._spacing, WATCHED
        targets = np.clip(targets, LOWEST_TARGET, HIGHEST_TARGET)

        cylinders = targets[:, [X, Y, HEIGHT]]
        cylinders[:, :2] += outlook.lead * targets[:, VX : VY + 1]
        counts = [len(suspects), len(self._portals)]
        covariances = np.tile(PLACE_SPREAD**2 * np.eye(2), (len(targets), 1, 1))
        covariances[:people] = outlook.covariances
        presences = np.append(outlook.presences, np.repeat([SUSPECT_PRESENCE, PORTAL_PRESENCE], counts))
        targets[:, PRESENCE] = presences
        bodies = Bodies(standing_parts(cylinders), covariances, presences, people)
        sight = visibility(bodies, self._scenery, np.flatnonzero(time - self._heard <= SILENCE))
        distinctness = discriminability(sight, looks)
        offered = offers(bodies, sight, distinctness, self._scenery.grids, self._worths.min(axis=1), variances)

        keys = np.concatenate([outlook.keys, np.zeros(len(suspects), np.int64), -1 - np.arange(counts[1])])
        bounds = np.append(
            self._bounds(outlook, cylinders[:people]), np.repeat([SUSPECT_BOUND, PORTAL_BOUND], counts)
        )
        view_costs = 1 - KEEPING_SAVING * self._views[rows_of(keys, self._keys)]
        waking_costs = WAKING_COST * np.where(self._views.any(axis=0), 1 - AWAKE_SAVING, 1)
        least = 1 + (np.arange(len(keys)) < people)
        selection = select(offered, Demands(bounds, least, view_costs, waking_costs, people))
        if self._settings.select == "random":
            selection = _at_random(selection, offered, outlook.keys, time)
        self._keys, self._views = keys, np.vstack([selection.views, np.zeros_like(self._views[0])])

        everything = self._settings.select == "all"
        rows, ends = _targets_by_camera(targets, selection, offered.occluders, people, everything)
        period, cameras = self._settings.sweep_seconds, len(self._heard)
        features = np.any(selection.views[people : people + len(suspects)], 0).ravel().tolist()
        activations = [
            Activation(
                time,
                everything,
                rows[ends[camera] : ends[camera + 1]],
                period,
                camera / cameras,
                features[camera],
            )
            for camera in range(cameras)
        ]
        return Plan(outlook.keys, offered, selection, activations)

    def _bounds(self, outlook: Outlook, cylinders: np.ndarray) -> np.ndarray:
        settings = self._settings
        if settings.select == "all":
            return np.zeros(len(cylinders))
        bounds = settings.error_bound * np.where(self._area.contains(cylinders, 0.5), 1, OUTSIDE)
        bounds *= np.where(outlook.urgent, URGENCY, 1)
        bounds[np.isin(outlook.ids, settings.attend)] = min(settings.attention_bound, settings.error_bound)
        for zone, bound in self._zones:
            bounds = np.where(shapely.contains_xy(zone, cylinders[:, :2]), np.minimum(bounds, bound), bounds)
        return bounds


def _at_random(selection: Selection, offered: Offers, keys: np.ndarray, time: float) -> Selection:
    """Give each person as many cameras, drawn from those that see them: a baseline."""
    views = selection.views.copy()
    for person, key in enumerate(keys.tolist()):
        luck = np.random.default_rng([key, int(abs(time) / RANDOM_SECONDS)]).random(views.shape[1])
        ranks = np.argsort(np.argsort(luck - (offered.ceilings[person] > 0)))
        views[person] = ranks < views[person].sum()
    return selection._replace(views=views, dependencies=np.zeros_like(selection.dependencies))


@kernel
def _targets_by_camera(
    targets: np.ndarray, selection: Selection, occluders: np.ndarray, people: int, everything: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each camera's targets, end to end, and where each camera's begin and end."""
    views = selection.views
    rows, ends = np.empty((views.size, targets.shape[1])), np.zeros(views.shape[1] + 1, np.int64)
    for camera in range(views.shape[1]):
        count = ends[camera]
        for body in selection.order:
            if body < people or (views[body, camera] and not everything):
                rows[count] = targets[body]
                if body < people:
                    rows[count, ROLE] = SERVED if views[body, camera] else KNOWN
                for slot in range(occluders.shape[2]):
                    if selection.dependencies[body, camera, slot]:
                        rows[count, OCCLUDERS + slot] = targets[occluders[body, camera, slot], KEY]
                count += 1
        ends[camera + 1] = count
    return rows, ends
