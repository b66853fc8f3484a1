"""Which variable holds what, by the names of OceanGliders' OG1 and the standard names of the CF conventions."""

import re

from isurus_core.formats.netcdf.file import NetcdfFile
from isurus_core.formats.netcdf.variables import dimension_of, is_time

# For each quantity, its usual names in lower case and then its standard names, the preferred one first.
_NAMES = {
    "heading_deg": ("heading glider_heading", "platform_orientation platform_yaw_angle platform_yaw"),
    "pitch_deg": ("pitch glider_pitch", "platform_pitch_angle platform_pitch_fore_up platform_pitch"),
    "roll_deg": ("roll glider_roll", "platform_roll_angle platform_roll_starboard_down platform_roll"),
    "depth": ("depth glider_depth", "depth"),
    "pressure": ("pres pressure", "sea_water_pressure sea_water_pressure_due_to_sea_water"),
    "temperature": ("temp", "sea_water_temperature"),
    "conductivity": ("cndc", "sea_water_electrical_conductivity"),
    # A plain latitude is most often interpolated between the fixes, and is none itself.
    "latitude": ("latitude_gps lat_gps gps_latitude gps_lat", ""),
    "longitude": ("longitude_gps lon_gps gps_longitude gps_lon", ""),
    "north": ("watercurrents_v wcur_y", ""),
    "east": ("watercurrents_u wcur_x", ""),
}
# Each with the sets of quantities that make it, and those that it may have too.
_STREAMS = {
    "attitude": ([["heading_deg"]], ["pitch_deg", "roll_deg"]),
    "depth": ([["depth"], ["pressure"]], []),
    "gnss": ([["latitude", "longitude"]], []),
    "ctd": ([["temperature", "conductivity", "pressure"]], []),
    "current": ([["north", "east"]], []),
}
_NO_SCIENCE = re.compile(
    r"(?i).*(_qc|qc_|flag|time|latitude|longitude|uncertainty|_index|_number|_direction).*|(lat|lon)(_.*)?|"
    r"phase|(glider_)?(depth|heading|pitch|roll)|trajectory|north|east|dive|profile(_id)?|watercurrents_.|wcur_.*"
)


class Survey:
    """The series of one file."""

    def __init__(self, file: NetcdfFile) -> None:
        self._file = file
        self._along = {name: along for name in file.variables if (along := dimension_of(file, name))}
        self._clocks = [name for name in self._along if is_time(file, name)]
        self.streams = {stream: found for stream in _STREAMS if (found := self._stream(stream))}

    @property
    def is_glider(self) -> bool:
        about = " ".join(map(self._file.attribute, ("Conventions", "platform", "platform_type", "source", "title")))
        return bool(re.search(r"(?i)\bOG-?1|glider|slocum|seaexplorer|\bEGO", about))

    def clock_of(self, name: str) -> str | None:
        """That along the same dimension. The fixes may have one of their own there."""
        clocks = [clock for clock in self._clocks if self._along[clock] == self._along[name]]
        preferred = ["time_gps", "gps_time"] * ("gps" in name.lower()) + ["time", self._along[name].lower()]
        named = (clock for each in preferred for clock in clocks if clock.lower() == each)
        return next(named, clocks[0] if clocks else None)

    def channels(self) -> dict[str, str]:
        """The further science variables, each with its clock."""
        used = {name for stream in self.streams.values() for name in stream.values()}
        names = [name for name in self._along if name not in used and not _NO_SCIENCE.fullmatch(name)]
        return {name: clock for name in names if (clock := self.clock_of(name)) and clock != name}

    def _variable(self, quantity: str) -> str | None:
        usual, standard = (each.split() for each in _NAMES[quantity])
        found = [name for each in usual for name in self._along if name.lower() == each]
        found += [
            name for each in standard for name in self._along if self._file.attribute("standard_name", name) == each
        ]
        return next((name for name in found if self.clock_of(name) and self._file.has_values(name)), None)

    def _stream(self, stream: str) -> dict[str, str] | None:
        """The variable of each of its quantities, and of its time."""
        enough, optional = _STREAMS[stream]
        for needed in enough:
            found = {quantity: name for quantity in (*needed, *optional) if (name := self._variable(quantity))}
            if set(needed) <= found.keys() and (clock := self.clock_of(found[needed[0]])):
                found = {quantity: name for quantity, name in found.items() if self._along[name] == self._along[clock]}
                if set(needed) <= found.keys():
                    return {"time": clock} | found
        return None
