"""What the lines above a table's rows declare about them."""

import re
from collections.abc import Iterable, Iterator

_NUMBER = r"[\"']?([-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?)(?![\d,]\d)"
_NONE = r"(?:bad|fill(?:ed)?|missing|invalid|null|nan|absent|no[ _-]?(?:data|value|reading))"
_MARKED = [
    re.compile(rf"(?<![a-z]){_NONE}(?P<noun>[a-z_ ]{{0,40}}?)\s*(?:[=:]|\b(?:is|are|as|by|with)\b)\s*{_NUMBER}", re.I),
    re.compile(rf"(?<![\w.]){_NUMBER}[\"']?\s*(?:[=:]|is|means|marks|indicates|denotes|for)\s*(?:an? )?{_NONE}", re.I),
    re.compile(rf"NODATA_value\s+{_NUMBER}", re.I),
]
_ZONE = re.compile(r"time[ _]?zone\W+?\s*(.+)|(?:times?|dates?)(?: are| is)? in (.+)", re.I)


def marks_for_no_value(lines: Iterable[str]) -> Iterator[float]:
    """As in `bad_flag = -9.990e-29`, `_FillValue: -999` or `-9999 means no data`."""
    for line in lines:
        for match in (match for pattern in _MARKED for match in pattern.finditer(line[:500])):
            mark = float(match[match.re.groups])
            noun = (match.groupdict().get("noun") or "").strip("_ ").lower()
            # In "missing samples: 12" the number is a count.
            if mark < 0 or re.match("99|1e", match[match.re.groups], re.I) or noun in ("flag", "value", "mark", "code"):
                yield mark


def stated_zone(lines: Iterable[str]) -> str:
    return next((match[1] or match[2] for line in lines if (match := _ZONE.search(line[:500]))), "").strip(" ,;\t")
