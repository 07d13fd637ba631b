"""The fusion process: receive, align, locate, answer."""

import logging
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from footfall.common import messages
from footfall.common.camera import Camera
from footfall.common.errors import RunError
from footfall.common.settings import ModelSettings
from footfall.common.site import Area
from footfall.common.transport import FusionLink
from footfall.fusion.alignment import Aligner
from footfall.fusion.locator import Locator, warm_up
from footfall.fusion.results import Result
from footfall.fusion.roster import Member, NodeFrame, Roster

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FusionJob:
    area: Area
    cameras: Mapping[str, Camera]
    settings: ModelSettings
    seed: int = 0
    instants: int | None = None  # stop after this many


class Stats(NamedTuple):
    """Means over the run so far. docs/results.md defines them."""

    instants: int = 0
    bytes_per_camera_frame: float = 0.0
    cameras_per_person: float = 0.0
    node_ms: float = 0.0
    fusion_ms: float = 0.0


class Report(NamedTuple):
    result: Result
    stats: Stats
    answered: list[int]  # the cameras that had a frame for this instant


class Fusion:
    def __init__(self, link: FusionLink, job: FusionJob) -> None:
        warm_up(job.settings)
        self._link, self._job = link, job
        self._roster = Roster(job.area, job.cameras, job.settings.for_nodes())
        self._aligner: Aligner[NodeFrame] = Aligner(len(job.cameras))

    def run(self) -> Iterator[Report]:
        """Wait for every node, then yield each instant until the footage ends."""
        while (members := self._roster.complete()) is None:
            self._receive()
        job = self._job
        locator = Locator(
            {member.name: member.view for member in members if member.view}, job.area, job.settings, job.seed
        )
        latest: dict[int, NodeFrame] = {}
        instants, people, camera_uses, started = 0, 0, 0, time.process_time()
        while not self._aligner.exhausted and instants != job.instants:
            instant = self._aligner.pop()
            if instant is None:
                self._receive()
                continue
            result = locator.locate(
                instant.time, {camera: frame.maps for camera, frame in instant.frames.items()}
            )
            for camera, frame in instant.finished.items():
                members[camera].answered += 1
                self._link.send(
                    members[camera].peer, messages.Command(answers=frame.number, people=locator.occupants)
                )
            latest |= instant.finished
            instants, people = instants + 1, people + len(result.people)
            camera_uses += sum(len(person.cameras) for person in result.people)
            stats = Stats(
                instants=instants,
                bytes_per_camera_frame=sum(frame.bytes_sent for frame in latest.values())
                / len(members)
                / instants,
                cameras_per_person=camera_uses / max(people, 1),
                node_ms=1000 * sum(frame.cpu for frame in latest.values()) / instants,
                fusion_ms=1000 * (time.process_time() - started) / instants,
            )
            yield Report(result, stats, list(instant.frames))
        for member in members:
            self._link.send(member.peer, messages.Stop())

    def _receive(self) -> None:
        peer, data = self._link.receive()
        member = self._roster.by_peer.get(peer)
        if member is None:
            answer = self._roster.greet(peer, data)
            if isinstance(answer, messages.Refusal):
                log.warning("Refused a node: %s", answer.reason)
            self._link.send(peer, answer)
            return
        member.bytes_sent += len(data)
        try:
            self._take(member, messages.decode(data))
        except messages.ProtocolError as error:
            raise RunError(f"the node of camera {member.name} broke the protocol: {error}.") from None

    def _take(self, member: Member, message: messages.Message) -> None:
        match message:
            case messages.Ready():
                member.become_ready(message)
            case messages.Evidence():
                self._aligner.add(member.index, message.time, member.unpack(message))
            case messages.End():
                member.ended = True
                self._aligner.end(member.index)
            case _:
                raise messages.ProtocolError(f"a node does not send {message.kind} here")
