"""Units as vehicles spell them, in the spelling that CF asks for."""

_SPELLINGS = {
    "1": ("1", "nodim", "counts", "count", "psu", "enum", "bool"),
    "percent": ("%", "percent"),
    "degree_C": ("degc", "deg c", "°c", "celsius", "degrees_celsius", "degree_celsius", "degree_c"),
    "degree": ("deg", "degree", "degrees"),
    "rad": ("rad", "radians"),
    "m": ("m", "meters", "metres"),
    "s": ("s", "sec", "seconds"),
    "m s-1": ("m/s", "m s-1"),
    "cm s-1": ("cm/s", "cm s-1"),
    "m-1": ("1/m", "m-1", "m^-1"),
    "bar": ("bar",),
    "dbar": ("dbar", "decibar"),
    "Hz": ("hz",),
    "V": ("v", "volt", "volts"),
    "ug l-1": ("ug/l", "µg/l", "ug l-1"),
    "mg l-1": ("mg/l", "mg l-1"),
    "ml l-1": ("ml/l", "ml l-1"),
    "mg m-3": ("mg/m^3", "mg/m3", "mg m-3"),
    "kg m-3": ("kg/m^3", "kg/m3", "kg m-3"),
    "umol l-1": ("umol/l", "µmol/l", "umol l-1", "micromoles/l"),
    "umol kg-1": ("umol/kg", "µmol/kg", "umol kg-1", "micromoles/kg"),
    "ppb": ("ppb",),
}
_CF = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings}


def unit_attributes(logged: str) -> dict[str, str]:
    """One that is not known for certain is not given as `units`: a Slocum's `uM` would be read as micrometres."""
    known = _CF.get(logged.strip().lower())
    return ({"units": known} if known else {}) | ({"units_as_logged": logged} if logged.strip() else {})
