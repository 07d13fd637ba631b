"""The failures that reach users as one message, with no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class UserError(Exception):
    """A mistake that the user can mend. The message names the file, the key and the mend."""


class RunError(Exception):
    """A failure after the processes have started."""


@contextmanager
def blame(path: Path, key: str) -> Iterator[None]:
    """Start the message of any mistake with the file and the key that led to it."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {key}: {error}") from None
