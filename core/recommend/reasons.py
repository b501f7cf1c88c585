"""Putting into words what was measured at a join."""

from core.model.features.edges import Measures
from core.model.features.joins import Edge, JoinCues

_MOVES = {
    "left": "pan left",
    "right": "pan right",
    "up": "pan up",
    "down": "pan down",
    "in": "zoom in",
    "out": "zoom out",
}
# The words for a cue that is clearly low, and clearly high.
_CUES = {
    "light": ("the shots are dark", "the shots are bright"),
    "vivid": ("the colours are muted", "the colours are vivid"),
    "contrast": ("the pictures are soft and even", "the pictures have strong contrast"),
    "busy": ("", "there is a lot of movement"),
    "warm": ("the next shot is cool in colour", "the next shot is warm in colour"),
}
_CLEAR = 1.1
_SHORT_S = 1.0
_SPEAKING = 0.75  # a probability


def describe_join(outgoing: Edge, incoming: Edge, *, same_scene: bool = False) -> tuple[str, ...]:
    """List what stands out at a join. A pan is named for the way the picture moves on screen."""
    tail, head = (Measures(*edge.measured.tolist()) for edge in (outgoing, incoming))
    notes = []
    if any(speaking := [edge.speech > _SPEAKING for edge in (outgoing, incoming)]):
        where = "across" if all(speaking) else "before" if speaking[0] else "after"
        notes.append(f"someone speaks {where} the join")
    if min(outgoing.shot_s, incoming.shot_s) < _SHORT_S:
        notes.append("a shot is very short")
    if tail.move and tail.move == head.move:
        notes.append(f"both shots {_MOVES[tail.move]}")
    else:
        for shot, move in (("the first shot ends", tail.move), ("the next starts", head.move)):
            if move:
                notes.append(f"{shot} on a {_MOVES[move]}")
    if tail.calm and head.calm:
        notes.append("both shots are calm")
    if jump := tail.brightness_jump_to(head):
        notes.append(f"the next shot is much {'brighter' if jump > 0 else 'darker'}")
    if same_scene:
        notes.append("the shots look like one scene")
    elif tail.looks_like(head):
        notes.append("the shots are alike in brightness and colour")
    cues = JoinCues.of(tail, head)._asdict()
    notes += [words[cues[cue] > 0] for cue, words in _CUES.items() if abs(cues[cue]) > _CLEAR]
    return tuple(filter(None, notes))
