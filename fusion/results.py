"""What fusion finds at an instant, and the CSV file that holds it."""

from pathlib import Path
from typing import NamedTuple, Self


class Person(NamedTuple):
    id: int
    x: float
    y: float
    height: float


class Result(NamedTuple):
    time: float
    people: list[Person]


class CsvWriter:
    """Hands each instant to the system in one piece, so that a kill leaves only whole rows."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8", newline="")
        self._put("time,id,x,y,height\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def write(self, result: Result) -> None:
        rows = (f"{result.time:.3f},{p.id},{p.x:.3f},{p.y:.3f},{p.height:.3f}\n" for p in result.people)
        self._put("".join(rows))

    def _put(self, text: str) -> None:
        self._file.write(text)
        self._file.flush()
