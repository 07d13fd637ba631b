"""A mixture-of-Gaussians background model on the upright grid.

Each cell keeps a few colour modes, heaviest first. A mode's weight is the seconds for which it has been
seen, fading slowly, so the model behaves alike at any frame rate and trusts its first frame very little.
A difference from a mode is split into brightness and hue, each with its own variance.
"""

import math

import numpy as np

from footfall.common.kernels import Real, inlined, kernel
from footfall.common.upright import BACKGROUND, FOREGROUND, UNSURE

MODES = 3
BLUE, GREEN, RED, BRIGHTNESS_VARIANCE, HUE_VARIANCE, WEIGHT = range(6)

MEMORY = 60.0  # seconds over which a weight fades
ADAPTATION = 8.0  # seconds over which a settled mode follows its colour
LONGEST_STEP = 1.0  # seconds that one frame can count for
MATCH = 12.0  # squared standard deviations within which a colour belongs to a mode
NOISE_FLOOR = 2.0  # grey levels
BRIGHTNESS_TOLERANCE = 0.025  # of the mode's brightness: flicker and soft shade
HUE_TOLERANCE = 0.015
FIRST_VARIANCE = 9.0
HIGHEST_VARIANCE = 150.0
SECOND_SHARE = 0.35  # of the heaviest weight, above which another mode is background too
SECOND_SECONDS = 3.0
DARKEST_SHADOW = 0.6
SHADOW_HUE = 6.0
_GAIN_SAMPLES = 1500


class BackgroundModel:
    def __init__(self, visible: np.ndarray) -> None:
        self._visible = visible.astype(np.uint8).ravel()
        self._modes = np.zeros((MODES, 6, visible.size), np.float32)
        self._colours = np.zeros((3, visible.size), np.float32)
        self._labels = np.zeros(visible.shape, np.uint8)
        cells = np.flatnonzero(visible)
        self._gain_cells = cells[np.linspace(0, len(cells) - 1, _GAIN_SAMPLES).astype(int)]
        self._time: float | None = None

    def classify(self, pixels: np.ndarray, time: float, occupied: np.ndarray) -> np.ndarray:
        """Label each cell, then learn from the frame. Nothing new is learned where `occupied` is set."""
        labels = self._labels.ravel()
        _split_channels(pixels.ravel(), self._colours)
        if self._time is None:
            self._modes[0, :3] = self._colours
            self._modes[0, BRIGHTNESS_VARIANCE : HUE_VARIANCE + 1] = FIRST_VARIANCE
            seconds = 1e-3
        else:
            seconds = min(time - self._time, LONGEST_STEP)
        self._time = time
        gains = _exposure_change(self._colours, self._modes[0], self._gain_cells)
        _age(self._modes, gains, math.exp(-seconds / MEMORY))
        _match_heaviest(self._colours, self._modes[0], self._visible, seconds, labels)
        _match_others(self._colours, self._modes, occupied.ravel(), seconds, labels)
        return self._labels


@kernel
def _split_channels(pixels: np.ndarray, colours: np.ndarray) -> None:
    blue, green, red = colours[BLUE], colours[GREEN], colours[RED]
    for cell in range(len(blue)):
        blue[cell], green[cell], red[cell] = pixels[3 * cell], pixels[3 * cell + 1], pixels[3 * cell + 2]


@kernel
def _exposure_change(colours: np.ndarray, heaviest: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return each channel's gain from the model to this frame: the densest half of the ratios.

    The model is then scaled to the frame, not the frame to the model, so no gain is left to drift.
    """
    gains = np.ones(3, np.float32)
    bins, per_octave = 1024, 128
    for channel in range(3):
        counts, totals = np.zeros(bins + 1), np.zeros(bins + 1)
        for cell in cells:
            seen, expected = colours[channel, cell], heaviest[channel, cell]
            if 4 < seen < 250 and 4 < expected < 250:
                octaves = np.log2(seen / expected)
                slot = min(max(int(octaves * per_octave + bins / 2), 0), bins - 1) + 1
                counts[slot] += 1
                totals[slot] += octaves
        counts, totals = np.cumsum(counts), np.cumsum(totals)
        if counts[-1] < len(cells) / 10:
            continue
        best_low, best_high, low = 0, bins, 0
        for high in range(1, bins + 1):
            while counts[high] - counts[low + 1] >= counts[-1] / 2:
                low += 1
            if counts[high] - counts[low] >= counts[-1] / 2 and high - low < best_high - best_low:
                best_low, best_high = low, high
        gains[channel] = 2 ** (
            (totals[best_high] - totals[best_low]) / (counts[best_high] - counts[best_low])
        )
    return gains


@kernel
def _age(modes: np.ndarray, gains: np.ndarray, fade: float) -> None:
    """Bring every mode of `modes` (MODES, 6, cells) to this frame's exposure, and fade its weight."""
    for mode in range(MODES):
        for field in (BLUE, GREEN, RED, WEIGHT):
            values = modes[mode, field]
            factor = np.float32(fade) if field == WEIGHT else gains[field]
            # Bounds keep an unused mode from fading into slow denormal numbers, or growing for ever.
            for cell in range(len(values)):
                values[cell] = min(max(values[cell] * factor, np.float32(1e-4)), np.float32(1e4))


@inlined
def _compare(colours: np.ndarray, mode: np.ndarray, cell: int) -> tuple[Real, Real, Real, Real, Real]:
    """Return the mode's brightness, the change in it, the squared change in hue, and the two in variances."""
    full, third = np.float32(255), np.float32(1 / 3)
    blue, green, red = min(mode[BLUE, cell], full), min(mode[GREEN, cell], full), min(mode[RED, cell], full)
    level = (blue + green + red) * third + np.float32(1e-3)
    change = (colours[BLUE, cell] + colours[GREEN, cell] + colours[RED, cell]) * third - level
    # Near black a mode has no hue of its own, so there a change of light is taken to be grey.
    grey = np.float32(8)
    scale = change / (level + grey)
    off_blue = colours[BLUE, cell] - blue - scale * (blue + grey)
    off_green = colours[GREEN, cell] - green - scale * (green + grey)
    off_red = colours[RED, cell] - red - scale * (red + grey)
    hue = (off_blue * off_blue + off_green * off_green + off_red * off_red) * np.float32(0.5)
    floor, squared = np.float32(NOISE_FLOOR**2), level * level
    brightness_variance = (
        mode[BRIGHTNESS_VARIANCE, cell] + floor + np.float32(BRIGHTNESS_TOLERANCE**2) * squared
    )
    hue_variance = mode[HUE_VARIANCE, cell] + floor + np.float32(HUE_TOLERANCE**2) * squared
    return level, change, hue, change * change / brightness_variance, hue / hue_variance


@inlined
def _learn(colours: np.ndarray, mode: np.ndarray, cell: int, change: Real, hue: Real, seconds: Real) -> None:
    weight = mode[WEIGHT, cell] + seconds
    rate = min(seconds / min(weight, np.float32(ADAPTATION)), np.float32(0.25))
    mode[WEIGHT, cell] = weight
    mode[BLUE, cell] += rate * (colours[BLUE, cell] - mode[BLUE, cell])
    mode[GREEN, cell] += rate * (colours[GREEN, cell] - mode[GREEN, cell])
    mode[RED, cell] += rate * (colours[RED, cell] - mode[RED, cell])
    highest = np.float32(HIGHEST_VARIANCE)
    mode[BRIGHTNESS_VARIANCE, cell] += rate * (
        min(change * change, highest) - mode[BRIGHTNESS_VARIANCE, cell]
    )
    mode[HUE_VARIANCE, cell] += rate * (min(hue, highest) - mode[HUE_VARIANCE, cell])


@kernel
def _match_heaviest(
    colours: np.ndarray, mode: np.ndarray, visible: np.ndarray, seconds: float, labels: np.ndarray
) -> None:
    """Label every cell against its heaviest mode, and learn where it matches. This loop has no branch."""
    step = np.float32(seconds)
    for cell in range(len(labels)):
        level, change, hue, brightness_score, hue_score = _compare(colours, mode, cell)
        differs = (brightness_score + hue_score > np.float32(MATCH)) & (visible[cell] != 0)
        darker = (change < 0) & (change > np.float32(DARKEST_SHADOW - 1) * level)
        shadow = darker & (hue_score < np.float32(SHADOW_HUE))
        labels[cell] = (UNSURE if shadow else FOREGROUND) if differs else BACKGROUND
        _learn(colours, mode, cell, change, hue, np.float32(0) if differs else step)


@kernel
def _match_others(
    colours: np.ndarray, modes: np.ndarray, occupied: np.ndarray, seconds: float, labels: np.ndarray
) -> None:
    """Try the lighter modes on the few cells that are left, starting a new mode where none matches."""
    step = np.float32(seconds)
    for cell in range(len(labels)):
        if labels[cell] == BACKGROUND:
            continue
        index = 1
        while index < MODES:
            _, change, hue, brightness_score, hue_score = _compare(colours, modes[index], cell)
            if brightness_score + hue_score <= MATCH:
                break
            index += 1
        if index < MODES and modes[index, WEIGHT, cell] > max(
            SECOND_SHARE * modes[0, WEIGHT, cell], SECOND_SECONDS
        ):
            labels[cell] = BACKGROUND
        elif occupied[cell]:
            modes[0, WEIGHT, cell] *= np.float32(1 + seconds / MEMORY)  # What is hidden does not fade.
            continue
        if index < MODES:
            _learn(colours, modes[index], cell, change, hue, step)
        else:
            index = MODES - 1
            for channel in range(3):
                modes[index, channel, cell] = colours[channel, cell]
            modes[index, BRIGHTNESS_VARIANCE, cell] = modes[index, HUE_VARIANCE, cell] = FIRST_VARIANCE
            modes[index, WEIGHT, cell] = step
        while index > 0 and modes[index, WEIGHT, cell] > modes[index - 1, WEIGHT, cell]:
            for field in range(6):
                lighter = modes[index - 1, field, cell]
                modes[index - 1, field, cell] = modes[index, field, cell]
                modes[index, field, cell] = lighter
            index -= 1
