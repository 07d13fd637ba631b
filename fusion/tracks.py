"""What is known of each track, and how it moves on between instants."""

import numpy as np

TRACK = np.dtype(
    [
        ("key", "i8"),  # rising, and never reused: what the nodes know the track by
        ("id", "i8"),  # 0 until the track is first reported
        ("state", "f8", 4),  # x, y and their velocities
        ("covariance", "f8", (4, 4)),
        ("height", "f8"),
        ("height_seconds", "f8"),  # of clear views that the height rests on
        ("score", "f8"),  # log-odds that this is a person
        ("fit", "f8"),  # a running mean of the sightings'
        ("margin", "f8"),  # of its last sighting
        ("age", "f8"),  # seconds
        ("unseen", "f8"),  # seconds
        ("origin", "f8", 2),
        ("stayed", "f8"),  # seconds near `origin`; infinite until they walk, as a hole in a mask never does
        ("sighting", "i8"),  # its index at this instant, or -1
    ]
)

ACCELERATION = 0.5  # square metres per cubic second: how freely people change their velocity
COAST = 0.22  # seconds for which a missing person is still reported


def advanced(tracks: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the tracks' states and covariances after this time."""
    cubic, square = seconds**3 / 3, seconds**2 / 2
    motion = np.array([[1, 0, seconds, 0], [0, 1, 0, seconds], [0, 0, 1, 0], [0, 0, 0, 1]], float)
    noise = np.array(
        [[cubic, 0, square, 0], [0, cubic, 0, square], [square, 0, seconds, 0], [0, square, 0, seconds]]
    )
    return tracks["state"] @ motion.T, motion @ tracks["covariance"] @ motion.T + ACCELERATION * noise
