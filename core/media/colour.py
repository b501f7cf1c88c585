"""Colour conversion and tone mapping from any decoded frame to SDR, limited-range BT.709."""

from functools import cache
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from core.common.arrays import Array, Size
from core.media.picture import RGB_TO_YUV, Picture, resize, yuv_matrix

_UNTAGGED = 2  # FFmpeg's value for an unspecified matrix
HDR = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)
_GAMMA = 2.4  # of a BT.1886 display
_WHITE_NITS = 203  # where HDR puts paper white (ITU-R BT.2408)
_KNEE = 0.6  # light above this fraction of white is rolled off
_STEPS = 4096

_P3 = (0.68, 0.32), (0.265, 0.69), (0.15, 0.06)
_BT709 = (0.64, 0.33), (0.3, 0.6), (0.15, 0.06)
_WIDE_GAMUTS: dict[int, tuple[tuple[float, float], ...]] = {
    ColorPrimaries.BT2020: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
    ColorPrimaries.SMPTE431: _P3,
    ColorPrimaries.SMPTE432: _P3,
}


def to_picture(frame: av.VideoFrame, size: Size, scaler: VideoReformatter) -> Picture:
    """Scale and convert a frame. If it needs neither, the result shares the frame's memory."""
    layout = frame.format
    matrix = _guessed_matrix(frame)
    wide = is_hdr_or_wide_gamut(frame)
    has_alpha = layout.has_palette or any(part.is_alpha for part in layout.components)
    converted = scaler.reformat(
        frame,
        *size,
        format="yuv420p10le" if wide else "rgba" if has_alpha else "yuv420p",
        src_colorspace=matrix,
        dst_colorspace=Colorspace.BT2020 if wide else Colorspace.ITU709,
        dst_color_range=ColorRange.JPEG if has_alpha and not wide else ColorRange.MPEG,
        interpolation="BICUBIC",
        threads=1,
    )
    if wide:
        return _tone_map(planes(converted, np.uint16), frame.color_trc, frame.color_primaries)
    if has_alpha:
        over_black = cv2.cvtColor(converted.to_ndarray(), cv2.COLOR_RGBA2mRGBA)
        return Picture.from_rgb(cv2.cvtColor(over_black, cv2.COLOR_RGBA2RGB))
    return planes(converted)


def is_hdr_or_wide_gamut(frame: av.VideoFrame) -> bool:
    """Return whether a frame is HDR or has a wider gamut than BT.709."""
    return frame.color_trc in HDR or frame.color_primaries in _WIDE_GAMUTS


def is_native(frame: av.VideoFrame) -> bool:
    """Return whether a frame is already in `Picture`'s format and needs no conversion."""
    wide = is_hdr_or_wide_gamut(frame)
    form = frame.format.name, _guessed_matrix(frame) or frame.colorspace
    return (
        form == ("yuv420p", Colorspace.ITU709) and frame.color_range != ColorRange.JPEG and not wide
    )


def _guessed_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """Guess an untagged frame's colour matrix as players do. Return None if it is not needed."""
    if frame.colorspace != _UNTAGGED or frame.format.is_rgb:
        return None
    if frame.color_trc in HDR:
        return Colorspace.BT2020
    hd = min(frame.width, frame.height) > 576 or max(frame.width, frame.height) >= 1280
    return (
        Colorspace.ITU709 if hd and not frame.format.name.startswith("yuvj") else Colorspace.ITU601
    )


def planes(frame: av.VideoFrame, sample: type = np.uint8) -> Picture:
    """Return a picture whose planes are views of a planar frame's memory."""
    return Picture(
        *(
            np.frombuffer(cast(bytes, plane), sample).reshape(plane.height, -1)[:, : plane.width]
            for plane in frame.planes
        )
    )


def _tone_map(ten_bit: Picture, transfer: int, primaries: int) -> Picture:
    """Tone-map 10-bit HDR or wide-gamut planes to 8-bit BT.709.

    The full transform runs at chroma resolution, a quarter of the pixels. Luma detail is then
    restored with the curve that the same transform applies to greys.
    """
    coarse = resize(ten_bit.y, ten_bit.u.shape[::-1])
    mapped = _tone_map_pixels(cv2.merge([coarse, ten_bit.u, ten_bit.v]), transfer, primaries)
    y, u, v = cv2.split(mapped)
    greys = _grey_curve(transfer, primaries)
    correction = resize(y - cv2.LUT(coarse, greys), ten_bit.size)
    luma = cv2.add(cv2.LUT(ten_bit.y, greys), correction, dtype=cv2.CV_8U)
    return Picture(luma, cv2.convertScaleAbs(u), cv2.convertScaleAbs(v))


@cache
def _grey_curve(transfer: int, primaries: int) -> Array:
    greys = np.full((1, 65536, 3), 512, np.uint16)
    greys[..., 0] = np.arange(65536).clip(max=1023)
    return _tone_map_pixels(greys, transfer, primaries)[0, :, 0].copy()


def _tone_map_pixels(yuv: Array, transfer: int, primaries: int) -> Array:
    """Convert 10-bit BT.2020 YUV (height, width, 3) to float32 BT.709 YUV on the 8-bit scale."""
    linear = np.linalg.inv(yuv_matrix(0.2627, 0.0593)) / [876, 896, 896] * _STEPS
    to_signal = np.column_stack([linear, -linear @ [64, 512, 512]])
    light = cv2.LUT(cv2.transform(yuv, to_signal), _linearisation_curve(transfer))
    gain: Array | float = 1.0
    if transfer == ColorTrc.ARIB_STD_B67:  # HLG's system gamma of 1.2, for a 1,000-nit display
        luminance = cv2.transform(light, np.array([[0.2627, 0.678, 0.0593]]))
        gain = luminance**0.2 * (1000 / _WHITE_NITS)
    gamut = np.linalg.solve(_to_xyz(_BT709), _to_xyz(_WIDE_GAMUTS.get(primaries, _BT709)))
    channels = list(cv2.split(cv2.transform(light, gamut)))
    if transfer in HDR:  # one gain for all three channels keeps a highlight's hue
        peak = np.maximum(np.maximum(channels[0], channels[1]), channels[2]) * gain
        excess = np.maximum(peak - _KNEE, 0)
        gain = gain * (1 - excess * excess / ((excess + 1 - _KNEE) * np.maximum(peak, _KNEE)))
    codes = cv2.merge([cv2.multiply(c * gain, 65535.0, dtype=cv2.CV_16U) for c in channels])
    return cv2.transform(cv2.LUT(codes, _display_curve()), RGB_TO_YUV)


@cache
def _linearisation_curve(transfer: int) -> Array:
    """Return a lookup table from signal, in `_STEPS` steps, to linear light (ITU-R BT.2100)."""
    signal = np.minimum(np.arange(65536) / _STEPS, 1)
    if transfer == ColorTrc.ARIB_STD_B67:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper)
    elif transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        light = ratio ** (1 / 0.1593017578125) * 10000 / _WHITE_NITS
    else:
        light = signal**_GAMMA
    return light.astype(np.float32)


@cache
def _display_curve() -> Array:
    return (255 * np.linspace(0, 1, 65536) ** (1 / _GAMMA)).astype(np.float32)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Array:
    """Return the linear RGB to XYZ matrix for these primaries and a D65 white point."""
    *columns, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*primaries, (0.3127, 0.329)))
    matrix = np.column_stack(columns)
    scaled: Array = matrix * np.linalg.solve(matrix, white)
    return scaled
