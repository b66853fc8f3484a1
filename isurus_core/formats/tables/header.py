"""Finds where a table's rows begin, what parts their cells, and what its columns are called."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from isurus_core.formats.titles import is_number, key_of, split_title

MAX_LINE = 2**16
# Comments, the end mark of DOS, and ruled lines. A spreadsheet's #DIV/0! or #N/A is no comment.
NO_ROW = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|[%\x1a!;]|//|\*(END|\s)|[-=_+|*\s]*$")
_SEPARATORS = ",;\t| "
_COMMENT = re.compile(r"\s*(?:[#%!*]+|//+|;+(?=\s))[ #%]*(?:(?:columns?|fields?|header|format)\s*[:=] *)?", re.I)
# A line for each column, as Sea-Bird's `# name 0 = prDM: Pressure [db]`.
_LISTED = re.compile(r"(?:name|column|col|field)\s*(\d{1,3})\s*[=:]\s*([^:]+)", re.I)


class Header(NamedTuple):
    skip: int  # the lines before the first row
    separator: str
    titles: list[str]


def rows_of(lines: Iterable[str], separator: str) -> Any:
    tidy = (line.replace("\0", "") for line in lines)
    if separator == " ":
        tidy = (" ".join(line.split()) for line in tidy)
    return csv.reader(tidy, delimiter=separator, skipinitialspace=True)


def find_header(head: Sequence[str], names: Collection[str]) -> Header | None:
    """`names` are the columns expected, by which the header is told from a title above it."""
    keys = {key for name in names if not is_number(name) for key in (key_of(name), split_title(name)[0])}
    found = _listed(head, keys) or _named(head, keys)
    if any(map(is_number, names)) and (body := _body(head)):
        if found and (len(found.titles), found.separator) == (len(body.titles), body.separator):
            return found
        above = _titles(head[body.skip - 1], body.separator) if body.skip else []
        return body._replace(titles=above) if len(above) == len(body.titles) else body
    return found


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(rows_of([line], separator), [])] if len(line) < MAX_LINE else []


def _titles(line: str, separator: str) -> list[str]:
    comment = _COMMENT.match(line)
    text = line[comment.end() :] if comment else line.lstrip(" ")
    if separator == " ":
        text = re.sub(r"(?<=\S)\s{1,9}([(\[][^\s()\[\]]{1,20}[)\]])", r"\1", text)  # a unit belongs to its name
    return _cells(text, separator)


def _known(titles: Sequence[str], keys: set[str]) -> int:
    return len(keys & {key for title in titles for key in (key_of(title), split_title(title)[0])})


def _named(head: Sequence[str], keys: set[str]) -> Header | None:
    best: tuple[tuple[int, ...], Header | None] = (), None
    for number, line in enumerate(head, 1):
        for separator in _SEPARATORS if re.search("[A-Za-z]{2}|^[^0-9]*$", line) else "":
            titles = _titles(line, separator)
            # A sentence that mentions the columns has more words than their header.
            width = -len(titles) if separator == " " else sum(map(bool, titles))
            score = len(titles) > 1, _known(titles, keys), not _COMMENT.match(line), width
            if score[1] and score > best[0]:
                best = score, Header(number, separator, titles)
    found = best[1]
    if found and _COMMENT.match(head[found.skip - 1]) and (body := _body(head[found.skip :])):
        # Whoever wrote the comment may have parted the names otherwise than the logger parts the cells.
        first = _cells(head[found.skip + body.skip], found.separator)
        if len(body.titles) == len(found.titles) != len(first):
            return found._replace(separator=body.separator)
    return found


def _listed(head: Sequence[str], keys: set[str]) -> Header | None:
    comments = (_LISTED.match(line, mark.end()) for line in head if (mark := _COMMENT.match(line)))
    titles = [match[2].strip() for match in comments if match]
    body = _body(head) if _known(titles, keys) else None
    return body._replace(titles=titles) if body and len(body.titles) == len(titles) else None


def _body(head: Sequence[str]) -> Header | None:
    """By the rows alone: the separator that parts most of them alike, and the first such row that holds a number."""
    lines = [(number, line) for number, line in enumerate(head) if not NO_ROW.match(line.strip())]
    # A comma may be a decimal mark, and a space part of a date.
    for separator in "\t;|, ":
        rows = [(number, _cells(line, separator)) for number, line in lines]
        widths = sorted(len(cells) for _, cells in rows[-50:])
        if widths and (width := widths[len(widths) // 2]) > 1:
            for number, cells in rows:
                if len(cells) == width and any(re.fullmatch(r"[-+]?[\d.,:]*\d([eE][-+]?\d+)?", each) for each in cells):
                    return Header(number, separator, [""] * width)
    return None
