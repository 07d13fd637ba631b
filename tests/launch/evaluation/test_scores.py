import json

import numpy as np
import pytest
import shapely

from footfall.common.errors import UserError
from footfall.launch.evaluation.rectangles import rectangle_scores
from footfall.launch.evaluation.rules import load_rules
from footfall.launch.evaluation.scores import score
from footfall.launch.evaluation.tracking import tracking_scores
from footfall.launch.people_csv import read_people
from support import commands
from support.commands import footfall
from support.footage import CAMERAS, FPS, walkers

NAN = np.nan


def write(path, rows):
    path.write_text("time,id,x,y,height\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("seed", range(6))
def test_the_figures_agree_with_the_independent_scorer(shared, tmp_path, seed):
    random = np.random.default_rng(seed)
    paths = random.uniform(0, 4, (6, 2)) + np.cumsum(random.normal(0, 0.2, (50, 6, 2)), axis=0)
    truth = [(t / 7, p, *paths[t, p], 1.7) for t, p in np.ndindex(50, 6) if t % 9]
    found = [
        (
            t / 7 + 0.004,
            (p + t // 20) % 8,
            *paths[t, p % 6] + random.normal(0, 0.25, 2),
            random.normal(1.7, 0.05),
        )
        for t, p in np.ndindex(50, 8)
        if random.random() < (0.85 if p < 6 else 0.2)
    ]
    (tmp_path / "scoring.toml").write_text("radius = 0.6\n[areas]\na = [[0, 0], [4, 0], [4, 3], [0, 4]]")
    write(tmp_path / "truth.csv", [*truth, (9 / 7, "", "", "", "")])
    ours = score(load_rules(tmp_path, None, None, None), read_people(write(tmp_path / "p.csv", found)))["a"]
    theirs = commands.score(shared, tmp_path, tmp_path / "p.csv")["a"]
    assert {key: ours[key] for key in theirs} == pytest.approx(theirs, abs=1e-4)


def test_hota_weighs_detection_and_association_alike():
    def hota(track_at):
        person = np.array([[0.0, 0, 0, NAN]])
        pairs = [
            (person, np.reshape([[track, 0, 0, NAN] for track in track_at(t)], (-1, 4))) for t in range(10)
        ]
        return tracking_scores(pairs, 0.5)["hota"]

    assert hota(lambda t: [5]) == pytest.approx(1)
    assert hota(lambda t: [t // 5]) == pytest.approx(0.5**0.5)
    assert hota(lambda t: [5] * (t < 5)) == pytest.approx(0.5)
    assert hota(lambda t: []) == 0


def test_the_papers_error_rates_and_its_border_rules():
    labels = [
        (1, 1, NAN, NAN, NAN),  # found twice
        (3, 3, 1.6, 0.3, 45),  # found, along its length
        (1, 4, NAN, NAN, NAN),  # missed
        (4, 1, 0.3, 1.0, 0),  # missed, with a result just beside it
        (5.1, 2, NAN, NAN, NAN),  # in the buffer: it explains a result
        (2, 5.1, NAN, NAN, NAN),  # in the buffer: it cannot be missed
        (-0.4, 2, 1.2, 1.2, 0),  # past the buffer: it explains nothing
    ]
    found = [(1, 1), (1.2, 1), (3.5, 3.5), (4.4, 1), (4.9, 2), (0.05, 2), (9, 9)]
    pair = (
        np.array([(NAN, x, y, NAN, *rest) for x, y, *rest in labels]),
        np.insert(found, [0, 2], NAN, axis=1),
    )
    scores = rectangle_scores([pair], shapely.box(0, 0, 5, 5), 0.6, list(CAMERAS.values()))
    expected = {"ter": 5 / 4, "fdr": 2 / 4, "mdr": 2 / 4, "mir": 1 / 4}
    assert scores == expected | {f"projected_{key}": value for key, value in expected.items()}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffTime,ID,X,Y\r\n0.5,1,2.5,-3\r\n\r\n1,,,\r\n",
        "Labels of the hall\n\ntime (s);id;x [m];y [m]\n0,5;1;2,5;-3\n1\n;;;\n",
        'y\tx\tnote\tid\ttime\n-3\t2.5\t"a\tb"\tann\t0.5\n\t\t\t\t1\n',
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, newline="")
    assert {time: rows[:, :3].tolist() for time, rows in read_people(tmp_path / "t.csv").items()} == {
        0.5: [[0, 2.5, -3]],
        1: [],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,id,x (cm),y (cm)\n0,1,2,3", "no header"),
        ("time,id,x,y\n0,1,2,5,3,5", "line 2 has 6 cells"),
        ("time,id,x,y\n0,1,2,3\n0,1,4,3", "line 3: id 1 appears twice"),
        ("time,id,x,y\n12:00,1,2,3", "line 2: time"),
        ('time,id,x,y\n"1,200",1,2,3', "line 2: 1,200 could be thousands"),
        ("time,id,x,y,height\n0,1,2,3,172", "line 2: height is 172"),
        ("time,id,x,y\n0,1,nan,3", "line 2: x"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_people(tmp_path / "t.csv")


def labels_of(site):
    rows = [(n / FPS, index, *person) for n in range(12) for index, person in enumerate(walkers(n))]
    return write(site.parent / "truth.csv", rows)


def test_evaluate_prints_a_table_and_writes_json_and_a_plot(own_site, tmp_path):
    truth = labels_of(own_site)
    (tmp_path / "p.csv").write_text("\n".join(truth.read_text().splitlines()[:-2]))
    done = footfall("evaluate", truth, "p.csv", "--json", "e.json", "--plot", "e.png", cwd=tmp_path)
    figures = json.loads((tmp_path / "e.json").read_text())["all"]
    assert (figures["moda"], figures["projected_mdr"]) == pytest.approx((12 / 14, 2 / 14))
    assert commands.summary(done)["MODA"] == 0.857
    assert (tmp_path / "e.png").read_bytes().startswith(b"\x89PNG")
    assert (
        "is an input"
        in footfall("evaluate", truth, "p.csv", "--json", "p.csv", status=2, cwd=tmp_path).stderr
    )


def test_a_sweep_runs_every_combination(own_site, tmp_path):
    arguments = "sweep", own_site, labels_of(own_site), "--out", tmp_path / "out"
    assert "Did you mean price" in footfall(*arguments, "--vary", "prise=1", status=2).stderr
    footfall(*arguments, "--vary", "price=0.3,50", "--vary", "radius=0.2,0.3")
    rows = [line.split(",")[:4] for line in sorted((tmp_path / "out/sweep.csv").read_text().splitlines()[1:])]
    assert [(price, radius, float(moda)) for price, radius, _, moda in rows] == [
        ("0.3", "0.2", 1),
        ("0.3", "0.3", 1),
        ("50", "0.2", 0),
        ("50", "0.3", 0),
    ]
    assert (tmp_path / "out/1_all.png").stat().st_size > 10_000
