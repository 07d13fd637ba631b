"""Read a camera from a Tsai XML file or an OpenCV FileStorage file."""

import re
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from footfall.common.camera import Camera
from footfall.common.errors import UserError
from footfall.common.lenses import FisheyeLens, Lens, OpenCVLens, TsaiLens

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
MAX_FILE_BYTES = 4_000_000

# Spellings are compared in lower case, without underscores. The first is the one in messages.
_OPENCV_KEYS = {
    "camera_matrix": ("cameramatrix", "k", "intrinsics"),
    "distortion_coefficients": ("distortioncoefficients", "distortioncoeffs", "distcoeffs", "dist", "d"),
    "rvec": ("rvec", "rotationvector", "rotationmatrix", "rotation", "r"),
    "tvec": ("tvec", "translationvector", "translation", "t"),
    "image_width": ("imagewidth", "width"),
    "image_height": ("imageheight", "height"),
    "distortion_model": ("distortionmodel",),
    "fisheye_model": ("fisheyemodel",),
}


def read_calibration(path: Path, unit: str) -> Camera:
    """Read a camera whose world is measured in `unit`, and return it in metres."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
        if not text:
            raise ValueError("it is empty")
        read = _read_tsai if text.startswith("<") and "<opencv_storage" not in text else _read_opencv
        camera = read(text, METRES_PER_UNIT[unit])
        _check_numbers(camera)
    except OSError as error:
        raise UserError(f"cannot open {path}: {error.strerror}. Give the calibration file's path.") from None
    except (ValueError, ElementTree.ParseError) as error:
        raise UserError(f"cannot read {path}: {error}. Give a Tsai XML or OpenCV XML or YAML file.") from None
    return camera


def _check_numbers(camera: Camera) -> None:
    parts = (camera.matrix, camera.rotation, camera.position, camera.lens.coefficients)
    if not all(np.isfinite(part).all() for part in parts):
        raise ValueError("it holds a number that is not finite")
    if camera.matrix[0, 0] <= 0 or camera.matrix[1, 1] <= 0:
        raise ValueError("the focal length is not positive")
    if not np.allclose(camera.matrix[2], [0, 0, 1]):
        raise ValueError("the camera matrix's last row is not 0 0 1")
    if not np.allclose(camera.rotation @ camera.rotation.T, np.eye(3), atol=1e-3):
        raise ValueError("the rotation matrix is not a rotation")
    if camera.size is not None and min(camera.size) < 1:
        raise ValueError("the image size is not positive")


def _read_tsai(text: str, metres: float) -> Camera:
    root = ElementTree.fromstring(text)
    sections = {
        element.tag.lower(): {key.lower(): value for key, value in element.items()} for element in root.iter()
    }

    def numbers(section: str, keys: str) -> list[float]:
        values = []
        for key in keys.split():
            value = sections.get(section.lower(), {}).get(key)
            if value is None:
                raise ValueError(f"there is no <{section}> with {key}")
            try:
                values.append(float(value))
            except ValueError:
                raise ValueError(f'<{section}> has {key}="{value}", which is not a number') from None
        return values

    width, height, dpx, dpy = geometry = numbers("Geometry", "width height dpx dpy")
    if not all(0 < value < np.inf for value in geometry):
        raise ValueError("<Geometry> has a size that is not positive")
    focal, kappa, cx, cy, sx = numbers("Intrinsic", "focal kappa1 cx cy sx")
    about_x, about_y, about_z = (cv2.Rodrigues(turn)[0] for turn in np.diag(numbers("Extrinsic", "rx ry rz")))
    rotation = about_z @ about_y @ about_x
    return Camera(
        matrix=np.array([[focal * sx / dpx, 0, cx], [0, focal / dpy, cy], [0, 0, 1]]),
        lens=TsaiLens((kappa * focal * focal,)),
        rotation=rotation,
        position=-rotation.T @ numbers("Extrinsic", "tx ty tz") * metres,
        size=(round(width), round(height)),
    )


def _read_opencv(text: str, metres: float) -> Camera:
    try:
        storage = cv2.FileStorage(text + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        stored = {key.lower().replace("_", ""): storage.getNode(key) for key in storage.root().keys()}  # noqa: SIM118
        found = {
            name: _stored_value(stored[spelling])
            for name, spellings in _OPENCV_KEYS.items()
            for spelling in reversed(spellings)
            if spelling in stored
        }
    except (cv2.error, SystemError) as error:
        place = re.search(r"\((\d+)\): ([^\n]*?)'?$", str(error.__cause__ or error).strip())
        raise ValueError(f"line {place[1]}: {place[2]}" if place else "OpenCV cannot parse it") from None

    def numbers(name: str, *counts: int) -> np.ndarray:
        value = found.get(name)
        if value is None:
            raise ValueError(f"there is no {name}")
        if isinstance(value, str) or value.size not in counts:
            raise ValueError(f"{name} must hold {' or '.join(map(str, counts))} numbers")
        if not np.isfinite(value).all():
            raise ValueError(f"{name} holds something that is not a finite number")
        return value

    matrix = numbers("camera_matrix", 9).reshape(3, 3)
    turn = numbers("rvec", 3, 9)
    rotation = cv2.Rodrigues(turn)[0] if turn.size == 3 else turn.reshape(3, 3)
    model = str(found.get("distortion_model", "")).lower()
    lens: Lens
    if model in ("fisheye", "equidistant") or ("fisheye_model" in found and numbers("fisheye_model", 1)[0]):
        lens = FisheyeLens(tuple(numbers("distortion_coefficients", 4)))
    else:
        coefficients = numbers("distortion_coefficients", 4, 5, 8, 12, 14)
        if coefficients[12:].any():
            raise ValueError("a tilted sensor (distortion coefficients 13 and 14) is not supported")
        lens = OpenCVLens(tuple(coefficients[:12]))
    size = None
    if "image_width" in found or "image_height" in found:
        size = (int(numbers("image_width", 1)[0]), int(numbers("image_height", 1)[0]))
    return Camera(matrix, lens, rotation, -rotation.T @ numbers("tvec", 3) * metres, size)


def _stored_value(node: cv2.FileNode) -> np.ndarray | str:
    if node.isString():
        return node.string()
    if node.isMap():  # FileNode.mat() can corrupt memory when the stated size is wrong.
        node = node.getNode("data")
    items = [node.at(index) for index in range(node.size())] if node.isSeq() else [node]
    return np.array([item.real() if item.isReal() or item.isInt() else np.nan for item in items])


def calibration_text(camera: Camera) -> str:
    """Return an XML file, in metres, that `read_calibration` turns back into this camera."""
    assert camera.size is not None
    translation = -camera.rotation @ camera.position
    if isinstance(camera.lens, TsaiLens):
        turn, (width, height) = camera.rotation, camera.size
        (fx, _, cx), (_, fy, cy), _ = camera.matrix
        angles = np.arctan2(
            turn[[2, 2, 1], [1, 0, 0]] * [1, -1, 1], [turn[2, 2], np.hypot(*turn[:2, 0]), turn[0, 0]]
        )
        root = ElementTree.Element("Camera")
        for tag, keys, values in [
            ("Geometry", "width height dpx dpy", (width, height, 1 / fx, 1 / fy)),
            ("Intrinsic", "focal kappa1 cx cy sx", (1, *camera.lens.coefficients, cx, cy, 1)),
            ("Extrinsic", "tx ty tz rx ry rz", (*translation, *angles)),
        ]:
            ElementTree.SubElement(root, tag, dict(zip(keys.split(), map(str, values), strict=True)))
        ElementTree.indent(root)
        return ElementTree.tostring(root, encoding="unicode") + "\n"
    storage = cv2.FileStorage(".xml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", camera.size[0])
    storage.write("image_height", camera.size[1])
    storage.write("camera_matrix", camera.matrix)
    if isinstance(camera.lens, FisheyeLens):
        storage.write("distortion_model", "fisheye")
    storage.write("distortion_coefficients", np.array([camera.lens.coefficients]))
    storage.write("rotation_matrix", camera.rotation)
    storage.write("tvec", translation[:, None])
    return storage.releaseAndGetString()
