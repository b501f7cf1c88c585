"""Check a file once, and remember what was found."""

from collections.abc import Callable
from dataclasses import asdict, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from core.common.cache import Cache, Producer
from core.common.errors import MediaError
from core.common.files import file_digest, file_stamp
from core.common.limits import MAX_SECONDS
from core.media.source import Source, note
from core.media.survey import survey_video

_SURVEY = Producer("survey", 1)


def probe(path: Path, cache: Cache) -> Source:
    """Describe a video or photo, by its content and not its name.

    Raises:
        MediaError: if the file cannot be used.
    """
    return examined(path, cache, _survey)


def _survey(path: Path) -> Source:
    from core.media.images import survey_image  # a cached answer needs no Pillow

    return survey_image(path) or survey_video(path)


def examined(path: Path, cache: Cache, survey: Callable[[Path], Source]) -> Source:
    try:
        status = path.stat()
        if not path.is_file():
            raise MediaError(path, "is a folder" if path.is_dir() else "is not an ordinary file")
        if not status.st_size:
            raise MediaError(path, "the file is empty")
        key = _SURVEY, survey.__name__, str(path.resolve()), file_stamp(path)
        source = _restore(path, cache.remember_json(key, lambda: asdict(_examine(path, survey))))
    except FileNotFoundError:
        raise MediaError(path, "no such file") from None
    except OSError as error:
        raise MediaError(path, f"cannot be read: {error.strerror}") from error
    for text in source.notes:
        note(path, text)
    return source


def _examine(path: Path, survey: Callable[[Path], Source]) -> Source:
    source = survey(path)
    if source.duration > MAX_SECONDS:
        raise MediaError(path, f"is longer than the limit of {MAX_SECONDS // 3600} hours")
    return replace(source, digest=file_digest(path))


def _restore(path: Path, saved: dict[str, Any]) -> Source:
    fractions = ("duration", "fps", "origin", "time_base", "pixel_aspect")
    saved |= {name: Fraction(saved[name]) for name in fractions}
    saved |= {name: tuple(value) for name, value in saved.items() if isinstance(value, list)}
    return replace(Source(**saved), path=path)
