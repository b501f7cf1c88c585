"""The public API documents every argument, and names a bad one in a `vtrans4style.Error`."""

import re
from fractions import Fraction
from inspect import getdoc, signature

import numpy as np
import pytest

import vtrans4style as v

ODD = object(), 10**5000, float("nan"), "a\0b", b"bytes", [None], {"a": 1}


@pytest.mark.parametrize("name", [name for name in v.__all__ if name != "Error"])
def test_every_parameter_and_field_is_documented(name):
    exported = getattr(v, name)
    documented = re.findall(r"^    (\w+): \S", getdoc(exported), re.MULTILINE)
    for key, parameter in signature(exported).parameters.items():
        # A plan's classes describe their fields in `Annotated`, from which the schema is made.
        notes = getattr(parameter.annotation, "__metadata__", ())
        assert key in documented or any(isinstance(note, str) for note in notes), key


@pytest.mark.parametrize("name", [name for name in v.__all__ if name.islower()])
def test_a_wrong_kind_of_argument_is_named(name, clips, tmp_path):
    from moviepy import ColorClip

    usual = {"clips": clips[:2], "videos": clips[:1], "video": clips[0], "name": "mix"}
    usual |= dict.fromkeys(("path", "output"), tmp_path / "x") | {"plan": v.Plan([v.Clip("a")])}
    usual |= dict.fromkeys(("first", "second"), ColorClip((16, 16), duration=1))
    parameters = signature(function := getattr(v, name)).parameters
    given = {key: value for key, value in usual.items() if key in parameters}
    for key in (key for key, each in parameters.items() if each.annotation is not bool):
        for odd in ODD[: -1 if key in ("clips", "videos") else None]:
            with pytest.raises(v.Error, match=f"^{key} must be"):
                function(**given | {key: odd})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda clips: v.recommend(clips, size="128x72"), r"size must be \(a whole number, a wh"),
        (lambda clips: v.recommend(clips, method=None), "method must be text"),
        (lambda clips: v.recommend(clips, fps="fast"), "fps: expected a number"),
        (lambda clips: v.recommend([*clips, "x" * 300]), "too long"),
        (lambda clips: v.recommend(clips, model="x" * 300), "too long"),
        (lambda clips: v.render(v.Plan([v.Clip(clips[0])]), "x" * 300 + ".mp4"), "too long"),
        (lambda clips: v.Clip(clips[0], "1"), "start_s must be a number"),
        (lambda clips: v.Plan(clips), "clips must be a list, in which each is a Clip"),
        (lambda clips: v.Output(fps=float("inf")), "fps must be a number"),
        (lambda clips: v.Effect("burst", 0, 1, path=[1]), "path must be"),
    ],
)
def test_each_refusal_is_the_product_s_own_error(call, message, clips):
    with pytest.raises(v.Error, match=message):
        call(clips[:2])


def test_arguments_are_taken_as_programs_hold_them(clips):
    size, names = np.array([128, 72]), (str(clip) for clip in clips[:2])
    plan = v.recommend(names, size=size, fps="30000/1001", strength=np.float32(1))
    assert plan.output == v.Output(128, 72, Fraction(30000, 1001)) == v.Output(128.0, 72, 29.97)


@pytest.mark.parametrize(
    ("side", "result"), [({"height": 8192}, "14564x8192"), ({"width": 16}, "16x10")]
)
def test_a_side_that_cannot_keep_the_shape_is_refused(side, result, clips, tmp_path):
    with pytest.raises(v.Error, match=f"would be {result}"):
        v.render(v.Plan([v.Clip(clips[0])], output=v.Output(**side)), tmp_path / "out.mp4")
