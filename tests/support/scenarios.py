"""Small scenarios for the simulator."""

from footfall.launch.options import RunOptions
from footfall.launch.simulator.loading import load_simulation

YARD = """
name = "yard"
seconds = 6
area = { x = [0, 6], y = [0, 6] }
pictures = { size = [320, 240], fps = 5 }
people = { count = 3 }
cameras = [
    { name = "a", position = [-2, -2, 3.5], look_at = [2.5, 2.5, 0] },
    { name = "b", position = [8, -2, 3.5], look_at = [3.5, 2.5, 0] },
    { name = "c", position = [3, 9, 3.5], look_at = [3, 3.5, 0] },
]
"""


def write_yard(folder, *changes, more="", walks=None):
    """`changes` are pairs of old and new text. `walks` are rows of time, id, x, y and height."""
    text = YARD
    if walks:
        (folder / "walks.csv").write_text(
            "time,id,x,y,height\n" + "".join(",".join(map(str, row)) + "\n" for row in walks)
        )
        changes = (*changes, ("count = 3", 'walks = "walks.csv"'))
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    (folder / "yard.toml").write_text(text + more)
    return folder / "yard.toml"


def load(scenario, seed=0, seconds=None):
    return load_simulation(str(scenario), RunOptions(seed=seed), seconds)
