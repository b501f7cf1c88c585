"""Colour conversion from a photo's ICC profile or CICP tags to SDR, limited-range BT.709."""

import io
import re
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageCms

from core.media.colour import HDR, is_hdr_or_wide_gamut, to_picture
from core.media.container import open_container
from core.media.picture import Picture

_PNG_HEAD = 2**20  # bytes searched for the chunks that precede the pixel data


def code_points(image: Image.Image, path: Path) -> tuple[int, ...]:
    """Return a photo's primaries and transfer function (ITU-T H.273), or () if it has none."""
    if nclx := image.info.get("nclx_profile"):
        return nclx["color_primaries"], nclx["transfer_characteristics"]
    if image.format == "AVIF":  # Pillow does not expose them
        with suppress(av.FFmpegError, ValueError), open_container(path) as file:
            main = max(file.streams.video, key=lambda each: Disposition.default in each.disposition)
            return main.codec_context.color_primaries, main.codec_context.color_trc
    found = re.search(
        rb"cicp\x00{4}(..)\x00[\x00\x01]", image.info.get("icc_profile") or b"", re.DOTALL
    )
    if image.format == "PNG":
        with path.open("rb") as file:
            head = file.read(_PNG_HEAD).partition(b"IDAT")[0]
        found = re.search(rb"\x00\x00\x00\x04cICP(..)", head, re.DOTALL) or found
    return tuple(found[1]) if found else ()


def photo_picture(image: Image.Image, profile: bytes | None, codes: tuple[int, ...]) -> Picture:
    """Convert a photo by its ICC `profile`, or else by its `codes`. Only codes describe HDR."""
    if codes and (codes[1] in HDR or not profile):
        frame = av.VideoFrame.from_ndarray(np.asarray(image.convert("RGB")), "rgb24")
        frame.color_primaries, frame.color_trc = codes
        if is_hdr_or_wide_gamut(frame):
            return to_picture(frame, image.size, VideoReformatter())
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers ignore a profile that is broken, too
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    return Picture.from_rgb(np.asarray(image.convert("RGB")))
