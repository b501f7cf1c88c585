"""What was found of a person's moves."""

from dataclasses import dataclass

NONE = "none"
BUILT_IN = "wave", "clap", "throw", "punch", "shoot"


@dataclass(frozen=True)
class Gesture:
    """Times are those of the file. `shoot` is a two-handed throw upward, as at a basket."""

    name: str
    start_s: float
    end_s: float
    confidence: float
