"""From a person's skeleton to the gestures that they make (Deep-VFX)."""
