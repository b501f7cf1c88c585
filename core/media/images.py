"""Probing and reading photos and animated images, including JPEGs that lack an end marker."""

import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from core.common.arrays import Array, Size
from core.common.errors import MediaError
from core.common.limits import MAX_PHOTO_PIXELS
from core.media.photo_colour import code_points, photo_picture
from core.media.picture import Picture, even, fill, fitted_size
from core.media.source import Shot, Source

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "JPEG2000", "PPM", "QOI")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")  # other formats' extra frames are not a sequence
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"WEBP", b"ftyphei", b"ftypmif1", b"ftypavi")
# Many raw files are TIFFs whose first picture is a thumbnail, which would pass unnoticed.
_CAMERA_RAW = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2"}
_ZOOM = 1.06  # the total magnification over a photo's shot

_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")  # not a stuffed byte, a restart or a fill
_SCAN, _END = b"\xda", b"\xff\xd9"
_ZEROS = 64  # this many trailing zeros are space that an interrupted copy never filled


@contextmanager
def _open_image(path: Path, *, repair: bool = False) -> Iterator[Image.Image]:
    """Open an image, raising MediaError if it is too large or damaged.

    `repair` adds a JPEG's missing end marker first.
    """
    pillow_heif.register_heif_opener(thumbnails=False)
    Image.MAX_IMAGE_PIXELS = MAX_PHOTO_PIXELS  # Pillow's default refuses 200-megapixel phones
    too_large = MediaError(path, f"is past the limit of {MAX_PHOTO_PIXELS // 10**6} megapixels")
    try:
        file = io.BytesIO(with_end_marker(path.read_bytes())) if repair else path
        with Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PHOTO_PIXELS:
                raise too_large
            yield image
    except (UnidentifiedImageError, PermissionError):
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError) as error:
        raise MediaError(path, "is a truncated or damaged image") from error


def probe_image(path: Path) -> Source | None:
    """Describe an image and check that it decodes fully. Return None if it is not an image."""
    if path.suffix.lower() in _CAMERA_RAW:
        raise MediaError(path, "is a camera raw file; export it as JPEG first")
    try:
        with _open_image(path) as image:
            if image.format in _ANIMATED and getattr(image, "is_animated", False):
                duration = sum(map(_frame_seconds, ImageSequence.Iterator(image)), Fraction(0))
                return Source(path, "animation", image.size, duration)
            size = _displayed_size(image)
            image.draft(None, (1, 1))
            try:
                image.load()
            except OSError:
                if image.format not in ("JPEG", "MPO") or not has_all_pixels(path.read_bytes()):
                    raise
                notes = ("has no end marker, but none of its picture is missing",)
                return Source(path, "photo", size, notes=notes, lacks_end=True)
            return Source(path, "photo", size)
    except UnidentifiedImageError:
        with path.open("rb") as file:
            head = file.read(12)
        if any(signature in head for signature in _SIGNATURES):
            raise MediaError(path, "is a truncated or damaged image") from None
        return None


def _displayed_size(image: Image.Image) -> Size:
    # Pillow's TIFF reader reports the size already rotated.
    rotated = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return image.size[::-1] if rotated and image.format != "TIFF" else image.size


def _frame_seconds(image: Image.Image) -> Fraction:
    image.load()
    milliseconds = round(image.info.get("duration") or 0)
    return Fraction(milliseconds if milliseconds > 10 else 100, 1000)  # as browsers play it


def _fit_to_frame(image: Image.Image, codes: tuple[int, ...], frame: Size) -> Picture:
    """Return the image upright, in BT.709, composited over black and fitted to the frame."""
    profile = image.info.get("icc_profile")
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF":  # `convert` would clip high-bit-depth greys to white
        white = 1 if image.mode == "F" else 65535
        image = Image.fromarray(cv2.convertScaleAbs(np.asarray(image, "f4"), alpha=255 / white))
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    image = image.resize(fitted_size(image.size, frame), Image.Resampling.LANCZOS, reducing_gap=2)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image).convert("RGB")
    return fill(photo_picture(image, profile, codes), frame)


class PhotoReader:
    """A reader that shows a photo with a slow zoom (the Ken Burns effect).

    The zoom starts and ends at rest, so that it does not clash with a transition's motion.
    """

    def __init__(self, shot: Shot, size: Size) -> None:
        self._shot = shot
        self._size = size
        canvas = even(size[0] * _ZOOM, size[1] * _ZOOM)
        source = shot.source
        with _open_image(source.path, repair=source.lacks_end) as image:
            width, height = fitted_size(source.size, canvas)
            image.draft(None, (max(width, height),) * 2)
            self._canvas = _fit_to_frame(image, code_points(image, source.path), canvas)
        # The digest selects the zoom, so that it varies across a slideshow but is fixed for each
        # photo.
        choice = int(source.digest[:4], 16)
        self._outward = choice % 2 == 1
        self._anchor = (0.3, 0.5, 0.7)[choice // 2 % 3], 0.4

    def at(self, time: Fraction) -> Picture:
        """Return the picture at `time`, in seconds."""
        along = min(1, float((time - self._shot.start) / self._shot.length))
        eased = (1 - math.cos(math.pi * along)) / 2
        share = _ZOOM ** -(1 - eased if self._outward else eased)

        def view(plane: Array, step: int) -> Array:
            size = self._size[0] // step, self._size[1] // step
            matrix = np.zeros((2, 3))
            for axis, whole in enumerate(plane.shape[::-1]):
                matrix[axis, axis] = scale = share * whole / size[axis]
                matrix[axis, 2] = self._anchor[axis] * (1 - share) * whole + (scale - 1) / 2
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(plane, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

        return Picture(*map(view, self._canvas, (1, 2, 2)))

    def close(self) -> None:
        """Do nothing, since no file is kept open."""


class AnimationReader:
    """A reader that plays an animated image once."""

    def __init__(self, source: Source, size: Size) -> None:
        self._source = source
        self._size = size
        self._frames = self._play()
        self._current: tuple[Fraction, Fraction, Picture] | None = None
        self._wanted = Fraction(0)

    def at(self, time: Fraction) -> Picture:
        """Return the picture at `time`, in seconds."""
        self._wanted = min(time, self._source.duration - Fraction(1, 10**6))
        if self._current and self._wanted < self._current[0]:
            self.close()
        if not self._current or self._wanted >= self._current[1]:
            self._current = next(self._frames)
        return self._current[2]

    def close(self) -> None:
        """Release the file. The next read starts again from the first frame."""
        self._frames, self._current = self._play(), None

    def _play(self) -> Iterator[tuple[Fraction, Fraction, Picture]]:
        end = Fraction(0)
        with _open_image(self._source.path) as image:
            codes = code_points(image, self._source.path)
            for frame in ImageSequence.Iterator(image):
                start, end = end, end + _frame_seconds(frame)
                if end > self._wanted:
                    yield start, end, _fit_to_frame(frame, codes, self._size)


def with_end_marker(data: bytes, filler: bytes = b"") -> bytes:
    """Cut a JPEG at the end of its scan data, then append `filler` and the end marker."""
    return data[: _end_of_scan(data)].rstrip(b"\xff") + filler + _END


def has_all_pixels(data: bytes) -> bool:
    """Return whether a JPEG with no end marker still has all of its scan data.

    Decoders invent missing data, so it is decoded with two fillers and the results are compared.
    A progressive JPEG always gives False.
    """
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        if image.info.get("progressive"):  # whole scans could be missing undetectably
            return False
    if (data := data[: _end_of_scan(data)]).endswith(bytes(_ZEROS)):
        data = data.rstrip(b"\0")
    one, other = (_pixel_hash(with_end_marker(data, _filler(byte))) for byte in (b"\x00", b"\x5b"))
    return one == other


def _filler(byte: bytes) -> bytes:
    """Return padding that contains every restart marker, since the decoder may expect any."""
    return b"".join(byte * 512 + bytes([0xFF, 0xD0 + n]) for n in range(8)) + byte * 512


def _end_of_scan(data: bytes) -> int:
    offset, in_scan = 2, False
    while marker := _MARKER.search(data, offset):
        if in_scan:
            return marker.start()
        in_scan = marker[1] == _SCAN
        offset = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
    return len(data)


def _pixel_hash(data: bytes) -> int:
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        return hash(image.tobytes())
