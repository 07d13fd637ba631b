"""Every message between nodes and fusion: one schema, one envelope. See docs/protocol.md."""

import threading
from typing import Annotated, Literal

import msgpack
import numpy as np
import zstandard
from pydantic import Field, TypeAdapter, ValidationError

from footfall.common.settings import FeatureSettings, Table
from footfall.common.upright import UprightGrid

VERSION = 1
MAX_MESSAGE_BYTES = 8_000_000
MAX_PEOPLE = 2000

# In a replay, the command that answers frame n governs frame n + COMMAND_LAG, whatever the scheduling.
# It is also how far a node runs ahead; alignment needs two frames of that.
COMMAND_LAG = 3

_Text = Annotated[str, Field(max_length=1000)]
_Number = Annotated[int, Field(ge=0)]
_Metres = Annotated[float, Field(ge=-1e8, le=1e8)]
_Cylinder = Annotated[tuple[_Metres, _Metres, Annotated[float, Field(gt=0, le=3)]], Field(strict=False)]


class ProtocolError(Exception):
    """A message that breaks the schema, or that is not allowed at this point."""


class VersionError(ProtocolError):
    def __init__(self, version: int) -> None:
        super().__init__(f"it speaks protocol version {version}, not {VERSION}")


class Hello(Table):
    """Node to fusion: which camera this is, and fingerprints of the geometry that it read."""

    kind: Literal["hello"] = "hello"
    camera: _Text
    area: _Text
    calibration: _Text


class Welcome(Table):
    """Fusion to node: accepted; compute these features."""

    kind: Literal["welcome"] = "welcome"
    settings: FeatureSettings


class Refusal(Table):
    """Fusion to node: not accepted. Its form is the same in every protocol version."""

    kind: Literal["refusal"] = "refusal"
    reason: _Text


class Ready(Table):
    """Node to fusion: kernels are compiled, and evidence will follow on this grid."""

    kind: Literal["ready"] = "ready"
    grid: UprightGrid
    visible: bytes


class Evidence(Table):
    """Node to fusion: what one frame shows. `cpu` is the node's working seconds so far."""

    kind: Literal["evidence"] = "evidence"
    number: _Number
    time: float
    silhouette: bytes
    features: bytes
    cpu: float = Field(ge=0)


class End(Table):
    """Node to fusion: the footage is over."""

    kind: Literal["end"] = "end"


class Command(Table):
    """Fusion to node, once for each frame: where people stand, to keep them out of the background."""

    kind: Literal["command"] = "command"
    answers: _Number
    people: list[_Cylinder] = Field(max_length=MAX_PEOPLE)


class Stop(Table):
    """Fusion to node: the run is over."""

    kind: Literal["stop"] = "stop"


Message = Hello | Welcome | Refusal | Ready | Evidence | End | Command | Stop
_SCHEMA: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="kind")])


class _Codecs(threading.local):
    """zstd contexts are slow to make and unsafe to share, so each thread keeps its own."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_CODECS = _Codecs()


def encode(message: Message) -> bytes:
    return bytes(msgpack.packb([VERSION, message.model_dump()]))


def decode(data: bytes) -> Message:
    try:
        envelope = msgpack.unpackb(data)
    except (ValueError, msgpack.UnpackException):
        raise ProtocolError("it is not msgpack") from None
    match envelope:
        case [int(), {"kind": "refusal", "reason": str(reason)}]:
            return Refusal(reason=reason[:1000])
        case [int(version), _] if version != VERSION:
            raise VersionError(version)
        case [int(), dict(body)]:
            try:
                return _SCHEMA.validate_python(body)
            except ValidationError as error:
                first = error.errors()[0]
                raise ProtocolError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}"[:300]) from None
    raise ProtocolError("it is not a [version, body] envelope")


def pack_map(cells: np.ndarray) -> bytes:
    """Compress a map of bytes, row by row."""
    return _CODECS.compressor.compress(np.ascontiguousarray(cells, np.uint8).data)


def unpack_map(data: bytes, shape: tuple[int, int], highest: int) -> np.ndarray:
    """Expand a map, refusing any other size before memory is spent on it."""
    try:
        if zstandard.frame_content_size(data) != shape[0] * shape[1]:
            raise ProtocolError(f"a map is not {shape[0]} by {shape[1]}")
        cells = np.frombuffer(_CODECS.decompressor.decompress(data), np.uint8).reshape(shape)
    except (zstandard.ZstdError, ValueError):
        raise ProtocolError("a map is not valid zstd") from None
    if cells.max(initial=0) > highest:
        raise ProtocolError(f"a map holds a value above {highest}")
    return cells
