"""The commands in the docs that need a server, a download or training. Each has its own test."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = {
    " ".join(shlex.split(line, comments=True))
    for page in PAGES
    for block in re.findall(r"```console\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    for line in block.replace("\\\n", "").splitlines()
}


def documented(line, instead=None):
    """The arguments of a command in the docs, with a test's own files `instead` of some."""
    assert line in COMMANDS, "the docs no longer give this command"
    return [str((instead or {}).get(word, word)) for word in line.split()[1:]]
