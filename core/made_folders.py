"""Where the studies, scorers and built models are, so that a backup can find them."""

import hashlib
import os
from pathlib import Path
from typing import Literal

from core.files import home, write_whole

Group = Literal["models", "scorers", "studies"]  # each is also a folder of a backup
_NOTES = "folders"


def note_folder(group: Group, folder: Path) -> None:
    path = os.fsencode(folder.resolve())
    note = home() / _NOTES / group / hashlib.sha256(path).hexdigest()[:32]
    note.parent.mkdir(parents=True, exist_ok=True)
    write_whole(note, path)


def noted_folders(group: Group, home: Path) -> list[Path]:
    """Every folder that was noted, whether or not it is still there."""
    return sorted(Path(os.fsdecode(n.read_bytes())) for n in home.glob(f"{_NOTES}/{group}/[!.]*"))
