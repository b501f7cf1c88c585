"""The file beside a trained model that lists every video and label that it was given."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from core.corpus.values import TEST, Edit
from core.errors import ModelError

RECORD = "videos.jsonl"


def write_record(folder: Path, edits: Sequence[Edit], inherited: Collection[str]) -> None:
    """`inherited` are the digests of what the model that it began as had learned from."""
    with (folder / RECORD).open("w", encoding="utf-8") as file:
        for edit in edits:
            fields = {"video": edit.name, "sha256": edit.digest, "side": edit.side}
            labels = {"style": edit.style, "basis": edit.basis, "transitions": edit.marks}
            print(json.dumps(fields | labels), file=file)
        for digest in sorted(inherited):
            print(json.dumps({"sha256": digest, "side": "inherited"}), file=file)


def learned_from(folder: Path) -> set[str]:
    """Digests that must not be tested on. Another store may have dealt them to other sides."""
    if not (path := folder / RECORD).exists():
        return set()
    try:
        with path.open(encoding="utf-8") as file:
            return {each["sha256"] for each in map(json.loads, file) if each["side"] != TEST}
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: is damaged") from error
