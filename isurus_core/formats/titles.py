"""The titles of columns, as people spell them."""

import re
from functools import lru_cache

from isurus_core.streams.units import base_unit

_SYNONYMS = {
    spelling: key
    for key, spellings in {
        "time": "timestamp datetime",
        "latitude": "lat",
        "longitude": "lon long",
        "northsouth": "ns latns latdir lathem lathemi lathemisphere latitudehemisphere latitudedirection",
        "eastwest": "ew lonew londir lonhem lonhemi lonhemisphere longitudehemisphere longitudedirection",
        "easting": "utme utmeast utmeasting utmx",
        "northing": "utmn utmnorth utmnorthing utmy",
        "zone": "utmzone",
        "valid": "validity",
    }.items()
    for spelling in spellings.split()
}


def key_of(text: str) -> str:
    key = re.sub(r"[\W_]+", "", text.lower())
    return _SYNONYMS.get(key, key)


@lru_cache(maxsize=4096)
def split_title(title: str) -> tuple[str, str | None, bool]:
    """`Depth (ft)` or `depth_ft` as the name's key, the unit, and whether that was in brackets."""
    if match := re.fullmatch(r"([^(\[]+)[(\[](.+)[)\]]", title):
        return key_of(match[1]), match[2].strip(), True
    if match := re.fullmatch(r"(.*\w)[,_ ]+((?:UTC|GMT) ?[-+][\d:.]+)", title[:200], re.IGNORECASE):
        return key_of(match[1]), match[2], True
    if (match := re.fullmatch(r"(.*\w)[_ ]([^_ ]+)", title[:200])) and base_unit(match[2]):
        return key_of(match[1]), match[2], False
    return key_of(title), None, False


def is_number(name: str) -> bool:
    """Of a column, in place of its name."""
    return bool(re.fullmatch("[0-9]{1,6}", name))
