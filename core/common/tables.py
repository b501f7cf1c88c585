"""Reading CSV files saved by spreadsheets, and writing CSV safe from formula injection."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from core.common.destinations import Kind
from core.common.errors import InputError
from core.common.files import read_text
from core.common.limits import MAX_TABLE_BYTES

TABLE = Kind("table", (".csv",))
_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 30
# Cells that a spreadsheet would run as formulas. A leading apostrophe escapes them, so a cell that
# already has one needs another.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's number, as a spreadsheet shows it, and its cells in the named columns.

    Title rows above the header, empty rows, repeated headers and other columns are skipped.
    """
    header, rows = _find_header(read_text(path, "CSV file", MAX_TABLE_BYTES), required)
    for name in (*required, *optional):
        if header.count(name) > 1:
            raise InputError(f"has two columns called {name}")
    width = max(index for index, name in enumerate(header, 1) if name)
    columns = {name: header.index(name) for name in (*required, *optional) if name in header}
    for number, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"row {number}: has more cells than the header's {width}; "
                "put quotes around any text that holds the separator"
            )
        cells += [""] * (len(header) - len(cells))
        if any(cells) and [cell.lower() for cell in cells[:width]] != header[:width]:
            yield number, {name: _unescaped(cells[index]) for name, index in columns.items()}


def table_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV text with a byte-order mark, which Excel needs to read non-ASCII text."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(header)
    writer.writerows(map(_escaped, row) for row in rows)
    return f"\ufeff{text.getvalue()}"


def _find_header(
    text: str, required: Sequence[str]
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """Detect the delimiter, and return the header and an iterator over the remaining rows."""
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter)
        with suppress(InputError):  # quotes look misplaced under the wrong delimiter
            for _, cells in islice(rows, _MAX_TITLE_ROWS):
                if set(required) <= set(header := [cell.lower() for cell in cells]):
                    return header, rows
    raise InputError(f"needs a first row that names the columns {', '.join(required)}")


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines, number = io.StringIO(unicodedata.normalize("NFC", text), newline=""), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for number, row in enumerate(reader, 1):
            yield number, [cell.strip().strip("\ufeff\u200b\x1a") for cell in row]
    except csv.Error as error:
        raise InputError(
            f"row {number + 1}: a quote is not closed at the end of its cell"
        ) from error


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
