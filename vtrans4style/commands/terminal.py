"""Messages and progress, which go to standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.common.parallel import Progress


def tell(message: str) -> None:
    """Print a message to standard error."""
    print(message, file=sys.stderr)


@contextmanager
def bar(label: str, unit: str) -> Iterator[Progress]:
    """Yield a progress callback, whose bar appears only once it is told of unfinished work."""
    shown = None

    def progress(done: int, total: int) -> None:
        nonlocal shown
        if shown is None and done < total:
            from tqdm import tqdm

            interval = 0.1 if sys.stderr.isatty() else 5  # a log needs few lines
            shown = tqdm(desc=label, total=total, initial=done, unit=unit, mininterval=interval)
            stack.enter_context(shown)
        if shown is not None:
            shown.update(done - shown.n)

    with ExitStack() as stack:
        yield progress
