"""The options that every run shares, and the checks on the files that it will write."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from footfall.common.errors import UserError
from footfall.common.settings import ModelName

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")


@dataclass(frozen=True)
class RunOptions:
    out: Path | None = None
    stats: Path | None = None
    video: Path | None = None
    model: ModelName = "default"
    seed: int = 0
    cameras: str | None = None

    def check_outputs(self, inputs: Iterable[Path]) -> None:
        """Refuse an output that cannot be written, or that would destroy an input or another output."""
        if self.video and self.video.suffix.lower() not in VIDEO_SUFFIXES:
            raise UserError(f"--video: {self.video} must end in one of {', '.join(VIDEO_SUFFIXES)}.")
        taken = {Path(os.path.realpath(path)): "an input of this run" for path in inputs}
        for option, path in {"--out": self.out, "--stats": self.stats, "--video": self.video}.items():
            if path is None:
                continue
            whole = Path(os.path.realpath(path))
            if path.is_dir():
                raise UserError(f"{option}: {path} is a folder. Name a file.")
            if not (path.exists() or whole.parent.is_dir()):
                raise UserError(f"{option}: the folder {whole.parent} does not exist. Create it first.")
            if whole.is_symlink() or not os.access(path if path.exists() else whole.parent, os.W_OK):
                raise UserError(f"{option}: {path} cannot be written. Choose another place.")
            if path.exists() and not path.is_file():  # A device or a pipe has nothing to lose.
                continue
            if use := taken.get(whole) or (path.exists() and taken.get(whole.parent)):
                raise UserError(f"{option}: {path} is {use}. Choose another name.")
            taken[whole] = f"also given to {option}"
