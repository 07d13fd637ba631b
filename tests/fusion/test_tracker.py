import numpy as np
import pytest

from footfall.fusion.detection.sightings import NEWCOMER, Sightings
from footfall.fusion.tracker import Tracker

EYES = np.array([[-5.0, -5, 4], [15, -5, 4], [5, 15, 4]])
RATES = [2, 10, 30]


def follow(people_at, seconds, fps, margin=5.0):
    """Return the believed tracks at each instant, given noisy sightings of rows (x, y, height)."""
    tracker, random, history = Tracker(EYES), np.random.default_rng(0), []
    for time in np.arange(seconds * fps) / fps:
        people = np.reshape(people_at(time), (-1, 3))
        seen = np.insert(people + random.normal(0, 0.05, people.shape), 3, NEWCOMER, axis=1)
        tracker.predict(time)
        history.append(
            tracker.update(Sightings(seen, np.full(len(seen), margin), *np.ones((2, len(seen), 3))))
        )
    return history


@pytest.mark.parametrize("fps", RATES)
def test_people_who_pass_keep_their_identities_velocities_and_heights(fps):
    history = follow(lambda t: [(1.2 * t, 5, 1.8), (9.6 - 1.2 * t, 5.5, 1.6)], 8, fps)
    assert all(tracks["id"].tolist() == [1, 2] for tracks in history)
    velocities = np.mean([tracks["state"][:, 2:] for tracks in history[-fps:]], axis=0)
    np.testing.assert_allclose(velocities, [(1.2, 0), (-1.2, 0)], atol=0.2)
    np.testing.assert_allclose(history[-1]["height"], [1.8, 1.6], atol=0.03)


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize(("hidden", "identity"), [(1.5, 1), (20, 2)])
def test_an_identity_outlasts_a_short_occlusion_only(fps, hidden, identity):
    history = follow(lambda t: [] if 3 <= t < 3 + hidden else [(0.8 * t, 5, 1.7)], 25, fps)
    assert len(history[4 * fps]) == 0
    assert history[-1]["id"].tolist() == [identity]


@pytest.mark.parametrize("fps", RATES)
def test_weak_evidence_is_believed_only_if_it_lasts(fps):
    assert not any(map(len, follow(lambda t: [(5, 5, 1.7)] * int(t == 1), 3, fps, margin=1.05)))
    assert len(follow(lambda t: [(5, 5, 1.7)], 3, fps, margin=1.05)[-1]) == 1


def test_uncertainty_grows_while_someone_is_unseen_and_along_a_lone_cameras_sight():
    tracker = Tracker(EYES)
    tracker.predict(0)
    tracker.update(
        Sightings(np.array([[5.0, -5, 1.7, NEWCOMER]]), np.array([5.0]), *np.array([[[1.0, 0, 0]]] * 2))
    )
    soon, later = (tracker.predict(time).covariances[0] for time in (0.01, 1))
    assert soon[0, 0] > 1.5 * soon[1, 1]
    assert later[1, 1] > 5 * soon[1, 1]


def test_only_someone_who_has_walked_has_a_stay():
    (hole, walker) = follow(lambda t: [(1, 1, 1.7), (3 + min(t, 2), 5, 1.7)] if t else [], 12, 5)[-1]
    assert (hole["stayed"], walker["stayed"]) == (np.inf, pytest.approx(10, abs=1))
