"""3DMPP's equations, written out plainly and slowly, to check the fast code against."""

import itertools
import math

import numpy as np


def sector(apex, direction, arc, radius):
    """Return the points of a 5 mm lattice that lie in a circular sector, as complex numbers."""
    steps = np.arange(-radius, radius, 0.005) + 0.0025
    offsets = (steps[:, None] + 1j * steps).ravel()
    return apex + offsets[(np.abs(offsets) <= radius) & (np.abs(np.angle(offsets / direction)) <= arc / 2)]


def covered(camera, mask, points, heights):
    """Return the share of these points that project onto the mask: Area(A and S) / Area(S)."""
    pixels = camera.project(np.stack(np.broadcast_arrays(points.real, points.imag, heights), axis=-1))
    columns, rows = np.round(pixels[camera.in_frame(pixels)]).astype(int).T
    return np.count_nonzero(mask[rows, columns]) / len(points)


def features(camera, mask, x, y, height, settings, least_angle=0.0):
    """Return the head and the leg feature of eqs. 2 to 4, truncated and normalized.

    Two rules are added for heads near or above the camera's height. Above it the sectors swap sides. And
    the plane is tilted where a sector would span less than `least_angle` radians of the picture.
    """
    apex, arc, radius = complex(x, y), math.radians(settings.sector_angle), settings.sector_radius
    to_camera = complex(*camera.position[:2]) - apex
    towards, away = (sector(apex, sign * to_camera, arc, radius) for sign in (1, -1))

    distance, rise = abs(to_camera), height - camera.position[2]
    least_rise = least_angle * distance * (distance + radius) / radius
    tilt = 0.0 if abs(rise) >= least_rise else (-least_rise - rise) / distance

    def on_head_plane(points):
        return covered(camera, mask, points, height - tilt * (np.abs(points - apex - to_camera) - distance))

    head = on_head_plane(towards) - on_head_plane(away)
    if rise >= least_rise:
        head = -head

    repelled = covered(camera, mask, towards, 0.0)
    closed_leg = covered(camera, mask, away, 0.0) - repelled
    halves = [sector(apex, to_camera * np.exp(sign * 3j * np.pi / 5), arc / 2, radius) for sign in (1, -1)]
    open_leg = covered(camera, mask, np.concatenate(halves), 0.0) - repelled
    return np.clip([head, max(closed_leg, open_leg)], 0, settings.saturation) / settings.saturation


def overlap(one, other, radius):
    """Eq. 11 for two cylinders (x, y, height), by slicing the discs' intersection into strips."""
    gap = math.dist(one[:2], other[:2])
    across = np.linspace(-radius, radius, 20001)
    lens = np.maximum(2 * np.sqrt(radius**2 - across**2) - gap, 0).mean() * 2 * radius
    shared = lens * min(one[2], other[2])
    return shared / (math.pi * radius**2 * (one[2] + other[2]) - shared)


def exhaustive_minimum(cylinders, own, radius, gamma):
    """Return the lowest energy (eq. 9) of any subset of the cylinders."""
    pairs = np.zeros((len(own), len(own)))
    for i, j in itertools.combinations(range(len(own)), 2):
        pairs[i, j] = gamma * overlap(cylinders[i], cylinders[j], radius)
    subsets = np.array(list(itertools.product([0, 1], repeat=len(own))))
    return (subsets @ own + ((subsets @ pairs) * subsets).sum(axis=1)).min()
