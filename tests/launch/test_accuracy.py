"""Real footage, scored independently. A floor is a little under today's figure, in docs/accuracy.md."""

import json

import pytest

from support.commands import footfall, score


@pytest.mark.parametrize(
    ("name", "model", "floors"),
    [
        ("terrace", "default", {"all": 0.91, "centre": 0.97}),
        ("terrace", "paper", {"centre": 0.79}),
        ("pets_s2l1", "default", {"all": 0.72}),
        ("pets_s1l1", "default", {"all": 0.77}),
    ],
)
def test_accuracy_holds(shared, tmp_path, name, model, floors):
    folder = shared / "data" / name
    footfall(
        "replay", folder / "site.toml", "--model", model, "--out", "p.csv", "--stats", "s.json", cwd=tmp_path
    )
    scores = score(shared, folder, tmp_path / "p.csv")
    for area, floor in floors.items():
        assert scores[area]["moda"] >= floor, scores
    if (name, model) == ("terrace", "default"):
        assert json.loads((tmp_path / "s.json").read_text())["bytes_per_camera_frame"] <= 5000
