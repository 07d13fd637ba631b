"""Frames from image folders and video files."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import av
import cv2
import numpy as np

from footfall.common.camera import Size
from footfall.common.errors import UserError
from footfall.common.site import CameraEntry

MAX_FRAME_SIDE = 8192
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm"}

log = logging.getLogger(__name__)


class Frame(NamedTuple):
    time: float
    pixels: np.ndarray  # (height, width, 3) bytes: blue, green, red


class Source(Protocol):
    """Footage that can be played from its start. It holds no open file between plays."""

    size: Size
    length: int | None  # frames, where that is known

    def frames(self) -> Iterator[Frame]:
        """Yield frames of `size` in rising time, skipping a corrupt one with a warning."""


def open_source(entry: CameraEntry) -> Source:
    if not entry.source.exists():
        raise UserError(f"{entry.source} does not exist. Give a video file or an image folder.")
    source: Source
    if not entry.source.is_dir():
        source = VideoFile(entry.source)
    elif entry.fps is None:
        raise UserError(f"{entry.source} is an image folder. Add fps, to turn its numbers into times.")
    else:
        source = ImageFolder(entry.source, entry.fps)
    if max(source.size) > MAX_FRAME_SIDE:
        raise UserError(f"{entry.source} has frames over {MAX_FRAME_SIDE} pixels a side. Scale them down.")
    return source


class ImageFolder:
    def __init__(self, folder: Path, fps: float) -> None:
        self._fps = fps
        self._paths = _numbered_images(folder)
        self.length: int | None = len(self._paths)
        first = next((image for path in self._paths.values() if (image := _read(path)) is not None), None)
        if first is None:
            raise UserError(f"{folder} holds no readable image with a frame number in its name.")
        self.size = (first.shape[1], first.shape[0])

    def frames(self) -> Iterator[Frame]:
        for number, path in self._paths.items():
            pixels = _read(path)
            if pixels is None:
                log.warning("%s is corrupt; skipped.", path)
            else:
                yield Frame(number / self._fps, _fit(pixels, self.size))


def _numbered_images(folder: Path) -> dict[int, Path]:
    try:
        images = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in IMAGE_SUFFIXES]
    except OSError as error:
        raise UserError(f"cannot list {folder}: {error.strerror}.") from None
    numbers = {
        path: [int(digits) for digits in re.findall(r"\d+", path.stem)]
        for path in images
        if not path.name.startswith(".") and re.search(r"\d", path.stem)
    }
    # In a name such as view-f160-c0 the frame's number is the one that changes.
    places = range(-1, -1 - min(map(len, numbers.values()), default=1), -1)
    place = max(places, key=lambda place: len({found[place] for found in numbers.values()}))
    paths: dict[int, Path] = {}
    for path, found in numbers.items():
        if (other := paths.setdefault(found[place], path)) != path:
            raise UserError(
                f"{other.name} and {path.name} in {folder} are both frame {found[place]}. "
                "Keep one camera's frames in the folder, each with its own number."
            )
    return dict(sorted(paths.items()))


def _read(path: Path) -> np.ndarray | None:
    # Decoding from memory refuses a cut-off JPEG, which imread would fill with grey.
    try:
        return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except (OSError, cv2.error):
        return None


def _fit(pixels: np.ndarray, size: Size) -> np.ndarray:
    return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


class VideoFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with av.open(path.resolve()) as container:
                self.length = container.streams.video[0].frames or None
                first = next(self._decode(container))
        except (av.FFmpegError, IndexError, StopIteration):
            raise UserError(
                f"{path} is not a readable video. Give a video file or an image folder."
            ) from None
        self.size = (first.width, first.height)

    def frames(self) -> Iterator[Frame]:
        with av.open(self._path.resolve()) as container:
            stream = container.streams.video[0]
            period = 1 / float(stream.guessed_rate or 25)
            start = (
                float(stream.start_time * stream.time_base) if stream.start_time and stream.time_base else 0.0
            )
            # One converter serves every frame; a frame's own would be set up afresh each time.
            converter = av.video.reformatter.VideoReformatter()
            previous = -period
            for frame in self._decode(container):
                time = previous + period if frame.pts is None else frame.time - start
                if frame.is_corrupt or time <= previous:
                    log.warning(
                        "%s: the frame at %.3f s is corrupt or out of order; skipped.", self._path, time
                    )
                    continue
                previous = time
                yield Frame(time, converter.reformat(frame, *self.size, format="bgr24").to_ndarray())

    def _decode(self, container: av.container.InputContainer) -> Iterator[av.VideoFrame]:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1  # The cameras already run side by side.
        try:
            for packet in container.demux(stream):
                try:
                    yield from stream.decode(packet)
                except av.InvalidDataError:
                    log.warning("%s: a frame near byte %s is corrupt; skipped.", self._path, packet.pos)
        except av.FFmpegError as error:
            log.warning("%s: the rest cannot be read (%s).", self._path, error.strerror)
