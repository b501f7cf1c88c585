"""The names that users give to styles, gestures and people."""

import unicodedata

from core.common.errors import InputError

_MAX_NAME = 40


def folded(name: str) -> str:
    """The form in which names are compared."""
    return unicodedata.normalize("NFC", name.strip().lower())


def searchable(text: str) -> str:
    """The form in which a search compares text: in lower case, and with no accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def clean_name(name: str, kind: str = "style") -> str:
    """Names are also file names."""
    cleaned = folded(name)
    plain = all(c in " _-" or unicodedata.category(c)[0] in "LMN" for c in cleaned)
    if not plain or not 0 < len(cleaned) <= _MAX_NAME:
        raise InputError(
            f"a {kind}'s name is up to 40 letters, digits, spaces, _ and -, not {name!r}"
        )
    return cleaned
