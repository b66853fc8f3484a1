"""The echogram as a NetCDF file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.io import netcdf_file

from isurus_core.payload import Echogram, EchogramSample
from isurus_core.streams import arrays_of


def write_echogram(path: Path, pings: Iterable[EchogramSample], start_s: float) -> None:
    """`sv_down` and `sv_up`, each over its own times and ranges. `start_s` is the Unix time of `time_s` 0."""
    with netcdf_file(path, "w", version=2) as file:
        file.Conventions, file.title = "CF-1.8", "Echogram simulated by Isurus"

        def add(name: str, dimensions: tuple[str, ...], values: np.ndarray, units: str, long_name: str) -> None:
            if dimensions == (name,):
                file.createDimension(name, len(values))
            variable = file.createVariable(name, values.dtype, dimensions)
            variable[:] = values
            variable.units, variable.long_name = units, long_name

        for name, beam in arrays_of(pings).items():
            assert isinstance(beam, Echogram)
            time, span, sv = (name.replace("echogram", word) for word in ("time", "range", "sv"))
            if "frequency" not in file.dimensions:
                add("frequency", ("frequency",), beam.frequencies_hz[0], "Hz", "acoustic frequency")
            add(time, (time,), start_s + beam.time_s, "seconds since 1970-01-01 00:00:00", "time of the ping")
            add(span, (span,), (np.arange(beam.sv_db.shape[2]) + 0.5) * beam.bin_m[0], "m", "range along the beam")
            add(sv, (time, "frequency", span), beam.sv_db, "dB", "volume backscattering strength, re 1/m")
