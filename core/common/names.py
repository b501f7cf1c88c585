"""Normalising and validating the names that users give to styles, gestures and people."""

import unicodedata

from core.common.errors import InputError

_MAX_NAME = 40


def normalise_name(name: str) -> str:
    """Normalise a name for comparison: stripped, lower case and NFC."""
    return unicodedata.normalize("NFC", name.strip().lower())


def searchable(text: str) -> str:
    """Normalise text for searching: case-folded, with accents removed."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def clean_name(name: str, kind: str = "style") -> str:
    """Return the normalised name, or raise InputError if it is not safe as a file name."""
    cleaned = normalise_name(name)
    is_safe = all(c in " _-" or unicodedata.category(c)[0] in "LMN" for c in cleaned)
    if not is_safe or not 0 < len(cleaned) <= _MAX_NAME:
        raise InputError(
            f"a {kind}'s name is up to 40 letters, digits, spaces, _ and -, not {name!r}"
        )
    return cleaned
