import numpy as np
import pytest
from scipy.spatial.distance import pdist

from footfall.common.errors import UserError
from support.scenarios import load, write_yard


@pytest.mark.parametrize(
    ("name", "size", "cameras", "people"),
    [
        ("plaza", (12, 12), 4, 10),
        ("room15", (6, 6), 15, 5),
        ("crowd", (12, 12), 7, 40),
        ("shop", (10, 8), 6, 8),
        ("hall", (60, 60), 64, 300),
    ],
)
def test_no_built_in_scenario_gets_easier(name, size, cameras, people):
    world, nodes, *_ = load(name)
    setting, pictures = world.setting, world.setting.pictures
    assert (tuple(np.ptp(setting.area.corners(), axis=0)), len(nodes)) == (size, cameras)
    assert (setting.seconds, pictures.size, pictures.fps) == (30, (640, 480), 10)
    assert min(pictures.noise / 3, pictures.exposure_drift / 0.15, setting.place.shadow / 0.25) >= 1
    present = np.mean([setting.area.contains(rows[:, 1:3]).sum() for rows in world.truth().values()])
    assert present == pytest.approx(people, rel=0.1)


@pytest.mark.parametrize(("name", "seed"), [("shop", 0), ("shop", 1), ("crowd", 2)])
def test_walkers_avoid_each_other_and_obstacles_and_come_and_go_by_doors(name, seed):
    world = load(name, seed, seconds=200).world
    paths = {}
    for time, rows in world.truth().items():
        assert pdist(rows[:, 1:3]).min() > 0.3
        assert world.plan.is_free(rows[:, 1:3], 0.2).all()
        for person, x, y, _ in rows:
            paths.setdefault(person, []).append((time, x, y))
    doors = np.array([door.middle for door in world.plan.doorways])
    arrivals = [path[0][1:] for path in paths.values() if path[0][0] > 0]
    assert len(arrivals) >= 2
    assert np.linalg.norm(np.array(arrivals)[:, None] - doors, axis=2).min(axis=1).max() < 4.5
    stands = [
        np.linalg.norm(np.subtract(p[600:], p[:-600])[:, 1:], axis=1).min()
        for p in paths.values()
        if len(p) > 600
    ]
    assert min(stands) < 0.1


def test_people_run_from_children_to_the_very_tall_and_follow_the_seed():
    first, again, other = (load("crowd", seed, 100).world for seed in (1, 1, 2))
    assert 1.1 <= first.looks.heights.min() < 1.3 < 1.9 < first.looks.heights.max() <= 2.05
    assert first.bodies(7).tobytes() == again.bodies(7).tobytes() != other.bodies(7).tobytes()


def test_walks_come_from_a_file(tmp_path):
    walks = [(100, "ann", 1, 1, 1.6), (102, "ann", 3, 1, 1.6), (101, 7, 4, 4, 1.9), (103, 7, 4, 2, 1.9)]
    truth = load(write_yard(tmp_path, walks=walks)).world.truth()
    np.testing.assert_allclose(truth[1.0][:, 1:], [(2, 1, 1.6), (4, 4, 1.9)], atol=0.02)
    assert (len(truth[0.0]), len(truth[4.0])) == (1, 0)


def test_wildtracks_walks_load(shared, tmp_path):
    walks = f"walks = '{shared / 'data/layouts/wildtrack/walks.csv'}'"
    path = write_yard(tmp_path, ("count = 3", walks), ("x = [0, 6], y = [0, 6]", "x = [-3, 9], y = [-9, 27]"))
    assert 15 < np.mean(list(map(len, load(path).world.truth().values()))) < 45


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("count", "cuont", "people.cuont: unknown key. Did you mean count"),
        ("count = 3", "count = 1001", "people.count"),
        ("count = 3", "count = 500", "people.count: more than 1.5 to the square metre"),
        ("count = 3", 'walks = "none.csv"', "people.walks"),
        ("[320, 240]", "[9000, 240]", r"pictures.size\[0\]"),
        ("[-2, -2, 3.5]", "[-2, -2]", r"cameras\[0\].position"),
        ("look_at = [2.5, 2.5, 0]", "look_at = [-9, -9, 0]", r"cameras \(a\).*does not see the area"),
        ('name = "a",', 'name = "a", repeat = [20, 20], every = [1, 1],', "cameras: more than the limit"),
        ('name = "b"', 'name = "a"', "used twice"),
        ("seconds", 'trouble = [{ kind = "frozen", camera = "z" }]\nseconds', r"trouble\[0\].camera"),
        ("seconds", 'trouble = [{ kind = "lights" }]\nseconds', r"trouble\[0\]: level: missing"),
        ("seconds", "doors = [{ at = [3, 3] }]\nseconds", r"doors\[0\].at"),
    ],
)
def test_a_wrong_scenario_names_its_key(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        load(write_yard(tmp_path, (old, new)))
