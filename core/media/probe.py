"""Probing media files, with the results cached."""

from collections.abc import Callable
from dataclasses import asdict, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from core.common.cache import Cache, Producer
from core.common.errors import MediaError
from core.common.files import file_digest, file_fingerprint
from core.common.limits import MAX_SECONDS
from core.media.source import Source, warn_once
from core.media.survey import probe_video

_SURVEY = Producer("survey", 1)


def probe(path: Path, cache: Cache) -> Source:
    """Describe a video or photo, identifying its format by content and not by name.

    Raises:
        MediaError: if the file cannot be used.
    """
    return probe_with(path, cache, _probe_image_or_video)


def _probe_image_or_video(path: Path) -> Source:
    from core.media.images import probe_image  # a cached answer needs no Pillow

    return probe_image(path) or probe_video(path)


def probe_with(path: Path, cache: Cache, describe: Callable[[Path], Source]) -> Source:
    """Check a file, describe it with `describe` or from the cache, and log its warnings."""
    try:
        status = path.stat()
        if not path.is_file():
            raise MediaError(path, "is a folder" if path.is_dir() else "is not an ordinary file")
        if not status.st_size:
            raise MediaError(path, "the file is empty")
        key = _SURVEY, describe.__name__, str(path.resolve()), file_fingerprint(path)
        source = _restore(
            path, cache.remember_json(key, lambda: asdict(_probe_uncached(path, describe)))
        )
    except FileNotFoundError:
        raise MediaError(path, "no such file") from None
    except OSError as error:
        raise MediaError(path, f"cannot be read: {error.strerror}") from error
    for text in source.notes:
        warn_once(path, text)
    return source


def _probe_uncached(path: Path, describe: Callable[[Path], Source]) -> Source:
    source = describe(path)
    if source.duration > MAX_SECONDS:
        raise MediaError(path, f"is longer than the limit of {MAX_SECONDS // 3600} hours")
    return replace(source, digest=file_digest(path))


def _restore(path: Path, saved: dict[str, Any]) -> Source:
    """Rebuild a Source from its cached JSON."""
    fractions = ("duration", "fps", "origin", "time_base", "pixel_aspect")
    saved |= {name: Fraction(saved[name]) for name in fractions}
    saved |= {name: tuple(value) for name, value in saved.items() if isinstance(value, list)}
    return replace(Source(**saved), path=path)
