"""Show a run on standard error: a live view on a terminal, and plain lines elsewhere."""

import logging
import time
from collections.abc import Sequence
from typing import Self

import numpy as np
from rich.columns import Columns
from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.text import Text

from footfall.common.site import Area
from footfall.fusion.loop import Report

_REDRAW_SECONDS, _LINE_SECONDS = 0.2, 2.0
_COLOURS = {"starting": "yellow", "working": "green", "resting": "blue", "silent": "red"}

log = logging.getLogger(__name__)


class Progress:
    def __init__(self, title: str, area: Area, cameras: Sequence[str], total: int | None) -> None:
        self._title, self._cameras, self._total = title, cameras, total
        self._area = area
        self._report: Report | None = None
        self._started = self._shown = time.monotonic()
        self._console = console = Console(stderr=True)
        self._live = Live(self._view(), console=console, auto_refresh=False) if console.is_terminal else None

    def __enter__(self) -> Self:
        if self._live:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._show()
        if self._live:
            self._live.stop()

    def update(self, report: Report) -> None:
        now = time.monotonic()
        if self._report is None:
            self._started = now
        self._report = report
        if now - self._shown >= (_REDRAW_SECONDS if self._live else _LINE_SECONDS):
            self._shown = now
            self._show()

    def _show(self) -> None:
        if self._live:
            self._live.update(self._view(), refresh=True)
        elif self._report:
            silent = [name for name, state in self._states().items() if state == "silent"]
            log.info("%s%s", self._summary(), f", no frame from {', '.join(silent)}" if silent else "")

    def _summary(self) -> str:
        if self._report is None:
            return f"{self._title}: starting"
        result, instants = self._report.result, self._report.stats.instants
        rate = (instants - 1) / max(time.monotonic() - self._started, 1e-3)
        of_total = f" of {self._total}" if self._total and instants <= self._total else ""
        people = f"{len(result.people)} {'person' if len(result.people) == 1 else 'people'}"
        place = f"instant {instants}{of_total}, at {result.time:.1f} s"
        return f"{self._title}: {place}, {rate:.0f} a second, {people}"

    def _states(self) -> dict[str, str]:
        if self._report is None:
            return dict.fromkeys(self._cameras, "starting")
        work = self._report.work
        return {
            name: "working" if work.get(index) else "resting" if index in work else "silent"
            for index, name in enumerate(self._cameras)
        }

    def _view(self) -> Group:
        done = self._report.stats.instants if self._report else 0
        nodes = [
            Text.assemble(f"{name} ", (state, _COLOURS[state])) for name, state in self._states().items()
        ]
        parts = (
            Text(self._summary()),
            ProgressBar(self._total, done, width=60),
            Text(),
            Columns(nodes, padding=(0, 3)),
        )
        spare_rows = self._console.height - 7 - len(self._console.render_lines(parts[-1]))
        return Group(*parts, *([self._map(min(spare_rows, 22))] if spare_rows >= 5 else []))

    def _map(self, most_rows: int) -> Panel:
        """Draw each person as their number, x to the right and y up. A character is twice as tall as wide."""
        low, high = self._area.corners()
        scale = min(most_rows / (high[1] - low[1]), (self._console.width - 6) / 2 / (high[0] - low[0]))
        columns, rows = np.maximum((high - low) * scale * [2, 1], 1).astype(int)
        cells = [[" "] * (columns + 2) for _ in range(rows)]
        people = self._report.result.people if self._report else []
        for person in people:
            across, up = (np.array([person.x, person.y]) - low) / (high - low) * [columns, rows] * 0.999
            for offset, character in enumerate(str(person.id % 1000) if len(people) <= 50 else "o"):
                cells[rows - 1 - int(up)][int(across) + offset] = (
                    f"[bold color({9 + person.id % 6})]{character}[/]"
                )
        return Panel("\n".join(map("".join, cells)), expand=False, padding=0)
