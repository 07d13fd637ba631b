import numpy as np
import pytest

from footfall.common.settings import DEFAULT, PAPER
from footfall.fusion.models import build_model
from support.footage import AREA, CAMERAS, look_at, observe

PEOPLE = np.array([(1.013, 1.527, 1.853), (2.631, 3.308, 1.618), (3.874, 1.942, 1.746), (3.2, 4.2, 1.2)])


def locate(people, settings=DEFAULT, cameras=None, seed=0):
    views, evidence = observe(people, settings, cameras)
    model = build_model(views, AREA, settings)
    found = model.locate(evidence, np.random.default_rng(seed))
    return model, found[np.argsort(found[:, 0])]


def test_the_default_model_places_people_below_its_grid():
    _, found = locate(PEOPLE)
    expected = PEOPLE[np.argsort(PEOPLE[:, 0])]
    np.testing.assert_allclose(found[:, :2], expected[:, :2], atol=0.06)
    np.testing.assert_allclose(found[:, 2], expected[:, 2], atol=0.08)


def test_the_paper_model_places_people_on_its_lattice():
    _, found = locate(PEOPLE[:3], PAPER)
    np.testing.assert_allclose(found[:, :2], PEOPLE[:3, :2], atol=0.2)
    steps = (found - [-PAPER.margin, -PAPER.margin, 1.55]) / [0.02, 0.02, 0.01]
    np.testing.assert_allclose(steps, steps.round(), atol=1e-6)


def test_someone_right_under_a_ceiling_camera_is_found():
    _, found = locate(
        [(2.5, 2.55, 1.8)], cameras=[look_at((2.5, 2.5, 3.2), (2.5, 2.5, 0), focal=150), CAMERAS["a"]]
    )
    np.testing.assert_allclose(found, [(2.5, 2.55, 1.8)], atol=0.12)


def test_with_the_features_zeroed_no_newcomer_is_born():
    model, _ = locate(PEOPLE[:1])
    _, evidence = observe(PEOPLE)
    zeroed = {
        camera: maps._replace(features=np.zeros_like(maps.features)) for camera, maps in evidence.items()
    }
    random = np.random.default_rng(0)
    for _ in range(5):
        np.testing.assert_allclose(model.locate(zeroed, random), PEOPLE[:1], atol=0.1)
    assert len(model.locate(evidence, random)) == len(PEOPLE)


@pytest.mark.parametrize("settings", [DEFAULT, PAPER], ids=["default", "paper"])
def test_energy_falls_as_the_temperature_does(settings):
    # The same number of steps at a constant heat shows that it is the cooling, not the time, that counts.
    hot = settings.model_copy(update={"beta": settings.beta / 30, "iterations": 20, "cooling": 0.999})
    cooled = hot.model_copy(update={"cooling": 0.8 if settings is DEFAULT else 0.9})
    stays_hot, cools = (
        np.mean([locate(PEOPLE[:3], schedule, seed=seed)[0].energies[:-1] for seed in range(4)], axis=0)
        for schedule in (hot, cooled)
    )
    quarters = cools.reshape(4, -1).mean(axis=1)
    assert quarters[0] > quarters[1] > quarters[3]
    assert quarters[3] < stays_hot[-5:].mean()


def test_the_search_is_random_and_seeded():
    first, again, other = (locate(PEOPLE, seed=seed)[1] for seed in (1, 1, 2))
    assert first.tobytes() == again.tobytes() != other.tobytes()
