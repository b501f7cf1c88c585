"""What was measured at a join, in words. These describe the footage, not the model's reasons."""

from core.features.edges import Measures

_MOVES = {
    "left": "pan left",
    "right": "pan right",
    "up": "pan up",
    "down": "pan down",
    "in": "zoom in",
    "out": "zoom out",
}


def describe_join(tail: Measures, head: Measures) -> tuple[str, ...]:
    """As in the transitions' names, a pan is named for the way the picture moves on screen."""
    notes = []
    if tail.move and tail.move == head.move:
        notes.append(f"both shots {_MOVES[tail.move]}")
    else:
        for shot, move in (("the first shot ends", tail.move), ("the next starts", head.move)):
            if move:
                notes.append(f"{shot} on a {_MOVES[move]}")
    if tail.calm and head.calm:
        notes.append("both shots are calm")
    if jump := tail.jump_to(head):
        notes.append(f"the next shot is much {'brighter' if jump > 0 else 'darker'}")
    if tail.looks_like(head):
        notes.append("the shots are alike in brightness and colour")
    return tuple(notes)
