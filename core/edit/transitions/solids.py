"""3D transitions, which move the pictures as objects in perspective."""

import math
from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from core.common.arrays import Array, Size
from core.edit.transitions.optics import defocus, distort, downscale, motion_blur
from core.edit.transitions.paint import (
    bell,
    blend,
    centres,
    distance_mask,
    falloff,
    grid,
    matte,
    smooth,
    tint,
    to_mask,
)
from core.media.picture import BLACK, WHITE, Colour, Picture, even

_CAMERA_DISTANCE = 1.7  # the viewer's distance from the screen, in screen widths
_PAPER: Colour = (228, 125, 130)

Edge = tuple[float, float]  # a panel's vertical edge: offset from the centre, and depth


def cube(a: Picture, b: Picture, t: float) -> Picture:
    return _with_motion_blur(_cube, a, b, t, 0.014 * bell(t))


def switch(a: Picture, b: Picture, t: float) -> Picture:
    return _with_motion_blur(_switch, a, b, t, 0.012 * math.sin(2 * math.pi * t) ** 2)


def _with_motion_blur(
    draw: Callable[[Picture, Picture, float], Picture],
    a: Picture,
    b: Picture,
    t: float,
    blur: float,
) -> Picture:
    """Draw a scene with horizontal motion blur, at half width if the blur hides the detail."""
    width, height = a.size
    size = even(width / 2, height) if blur * width > 5 else a.size
    return motion_blur(draw(a.resized(size), b.resized(size), t), blur, axis=1).resized(a.size)


def _cube(a: Picture, b: Picture, t: float) -> Picture:
    angle = smooth(t) * math.pi / 2
    centre = 0.5 + 0.42 * math.sin(2 * angle)  # the cube backs away to turn

    def corner(index: int) -> Edge:
        bearing = (index - 0.5) * math.pi / 2 - angle
        return math.sin(bearing) / math.sqrt(2), centre - math.cos(bearing) / math.sqrt(2)

    scene = _backdrop(a, b, t)
    for index, (face, facing) in enumerate(((a, math.cos(angle)), (b, math.sin(angle)))):
        _draw_panel(scene, tint(face, BLACK, 0.55 * (1 - facing)), corner(index), corner(index + 1))
    return scene


def _switch(a: Picture, b: Picture, t: float) -> Picture:
    along = smooth(t)
    apart = math.sin(math.pi * along)
    panels = []
    for picture, away, side in ((a, along, -1), (b, 1 - along, 1)):
        across, depth, turn = side * 0.52 * apart, 1.3 * away + 0.75 * apart, side * 0.5 * apart
        dx, dz = 0.5 * math.cos(turn), -0.5 * math.sin(turn)
        lit = tint(picture, BLACK, 0.45 * away * away)
        panels.append((depth, lit, (across - dx, depth - dz), (across + dx, depth + dz)))
    scene = _backdrop(a, b, t)
    for _, lit, start, end in sorted(panels, key=lambda panel: -panel[0]):
        _draw_panel(scene, lit, start, end, reflected=True)
    return scene


def pane(a: Picture, b: Picture, t: float) -> Picture:
    width, height = a.size
    columns, rows = (3, 2) if width >= height else (2, 3)
    xs, ys = (
        [2 * (side * i // (2 * n)) for i in range(n + 1)]
        for side, n in ((width, columns), (height, rows))
    )
    scene = _backdrop(a, b, t)
    for column, row in product(range(columns), range(rows)):
        delay = 0.1 * (column + row)
        angle = math.pi * smooth(t, delay, delay + 0.7)
        lean = math.sin(angle)
        box = xs[column], ys[row], xs[column + 1], ys[row + 1]
        if angle in (0, math.pi):
            scene.part(*box).paste((b if angle else a).part(*box))
            continue
        if angle < math.pi / 2:  # the front catches the light as it turns, and the back is shaded
            face, swing = tint(a.part(*box), WHITE, 0.45 * lean**2), angle
        else:
            face, swing = tint(b.part(*box), BLACK, 0.45 * lean**2), angle - math.pi
        dx, dz = 0.5 * math.cos(swing), 0.3 * math.sin(swing)
        _draw_panel(scene.part(*box), face, (-dx, 0.33 * lean - dz), (dx, 0.33 * lean + dz))
    return scene


def _backdrop(a: Picture, b: Picture, t: float) -> Picture:
    """Return a dim, blurred background in the pictures' own colours."""
    colours = defocus(blend(downscale(a, 8), downscale(b, 8), smooth(t)), 0.05)
    return tint(colours, BLACK, 0.35).resized(a.size)


def _draw_panel(
    scene: Picture, face: Picture, start: Edge, end: Edge, *, reflected: bool = False
) -> None:
    """Draw `face`, which has the scene's size, in perspective between two vertical edges."""
    (x0, s0), (x1, s1) = (
        (
            x * _CAMERA_DISTANCE / (_CAMERA_DISTANCE + depth),
            _CAMERA_DISTANCE / (_CAMERA_DISTANCE + depth),
        )
        for x, depth in (start, end)
    )
    width, height = scene.size
    if (x1 - x0) * width < 1:  # edge-on, or facing away
        return
    x, y = centres(width)[None, :], centres(height)[:, None]
    half = (s0 + (s1 - s0) * (x - x0) / (x1 - x0)) / 2
    sides = np.clip(np.minimum(x - x0, x1 - x) * width + 0.5, 0, 1)

    def paint(
        source: Picture, corners: Array, alpha: Callable[[Array, Array, Array], Array]
    ) -> None:
        places = (corners + 0.5) * scene.size
        left, top = (2 * np.floor(np.clip(places.min(0), 0, scene.size) / 2)).astype(int)
        right, bottom = (2 * np.ceil(np.clip(places.max(0), 0, scene.size) / 2)).astype(int)
        if right > left and bottom > top:
            part = scene.part(left, top, right, bottom)
            mask = alpha(y[top:bottom], half[:, left:right], sides[:, left:right])
            part.paste(matte(part, _project(source, places - (left, top), part.size), mask))

    def reflection_mask(y: Array, half: Array, sides: Array) -> Array:
        under = y[::4] - half[:, ::4]
        return to_mask(0.55 * falloff(under, 0.3) * np.clip(under * 150, 0, 1) * sides[:, ::4])

    def panel_mask(y: Array, half: Array, sides: Array) -> Array:
        upright = to_mask(half * height + 0.5 - np.abs(y) * height)
        return np.asarray(np.minimum(upright, to_mask(sides), out=upright))

    if reflected:
        paint(
            face,
            np.array([(x0, 1.5 * s0), (x1, 1.5 * s1), (x1, s1 / 2), (x0, s0 / 2)]),
            reflection_mask,
        )
    paint(face, np.array([(x0, -s0 / 2), (x1, -s1 / 2), (x1, s1 / 2), (x0, s0 / 2)]), panel_mask)


def _project(face: Picture, places: Array, size: Size) -> Picture:
    """Map a picture's corners, clockwise from top left, to `places` (pixels) in one of `size`."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * face.size
    planes = []
    for plane, step in zip(face, (1, 2, 2), strict=True):
        source, target = ((points / step - 0.5).astype(np.float32) for points in (corners, places))
        matrix = cv2.getPerspectiveTransform(source, target)
        part = size[0] // step, size[1] // step
        planes.append(cv2.warpPerspective(plane, matrix, part, borderMode=cv2.BORDER_REPLICATE))
    return Picture(*planes)


def turn_page(a: Picture, b: Picture, t: float) -> Picture:
    """Roll the page over a cylinder that travels from the lower right corner."""
    x, y = grid(a.size, side=270)  # the curl moves too fast to show more
    half_width, half_height = (side / math.hypot(*a.size) for side in a.size)
    cos, sin, radius = math.cos(0.38), math.sin(0.38), 0.15
    extent = half_width * cos + half_height * sin
    axis = extent + 0.01 - (t + smooth(t)) / 2 * (2 * extent + radius + 0.03)
    past = x * cos + y * sin - axis
    climb = np.arcsin(np.clip(past / radius, 0, 1))
    small = a.resized(even(x.size, y.size))

    def sheet(arc: Array) -> tuple[Picture, Array]:
        """Return the part of the page at arc length `arc` from the axis, and its depth field."""
        page_x, page_y = x + (arc - past) * cos, y + (arc - past) * sin
        margin = np.minimum(half_width - np.abs(page_x), half_height - np.abs(page_y))
        page_x = np.clip(page_x, -0.99 * half_width, 0.99 * half_width)
        page_y = np.clip(page_y, -0.99 * half_height, 0.99 * half_height)
        return distort(small, page_x, page_y), np.minimum(margin, radius - past)

    front, front_depth = sheet(radius * climb + np.minimum(past, 0))
    back, back_depth = sheet(radius * (math.pi - climb) - np.minimum(past, 0))
    presence = smooth(t, 0, 0.15) * smooth(1 - t, 0, 0.15)
    cast = 0.45 * presence * falloff(np.minimum(back_depth, 0), 0.09)  # the curl's shadow
    beneath = 0.65 * presence * falloff(np.maximum(past - radius, 0), 0.3) * (past > 0)
    shade = 0.5 * (1 - np.cos(climb)) + 0.14 * np.clip(-past / 0.5, 0, 1)
    curl = matte(
        tint(front, BLACK, 1 - (1 - 0.3 * climb) * (1 - cast)),
        tint(tint(back, _PAPER, 0.74), BLACK, shade),
        distance_mask(back_depth, small.size, 0.004),
    )
    flat = tint(matte(b, a, to_mask(0.5 - past / 0.004)), BLACK, 1 - (1 - beneath) * (1 - cast))
    depth = np.maximum(np.minimum(front_depth, past + 0.012), back_depth)
    return matte(flat, curl.resized(a.size), distance_mask(depth, a.size, 0.004))
