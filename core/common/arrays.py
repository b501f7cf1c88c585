"""Type aliases for arrays and frame sizes."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Size = tuple[int, int]  # width, height
