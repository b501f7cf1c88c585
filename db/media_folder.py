"""Creating and upgrading the store's media folder, as migrations do for its tables."""

import sys
from contextlib import suppress
from pathlib import Path

from core.common.errors import MediaError
from core.common.files import as_output_error

_STRIPPED = ".media-stripped"  # a marker beside the folder: all its videos have been stripped


def prepare_media(folder: Path) -> None:
    """Create the folder, and strip the metadata from copies stored by an earlier release."""
    if (done := folder.with_name(_STRIPPED)).exists() and folder.is_dir():
        return
    with as_output_error(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if copies := sorted(folder.glob("*.mp4")):
            _strip(copies)
        done.touch()


def _strip(copies: list[Path]) -> None:
    from core.common.parallel import thread_map
    from core.media.stripping import write_stripped

    def strip(path: Path) -> None:
        with suppress(MediaError):  # it is damaged, and may be the only copy
            write_stripped(path, path)

    print(f"Removing titles and locations from {len(copies):,} stored videos", file=sys.stderr)
    list(thread_map(strip, copies))
