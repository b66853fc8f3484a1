"""A CTD whose channels lag by different times, so that salinity spikes in a thermocline."""

from collections.abc import Sequence

from isurus_core import seawater
from isurus_core.payload import CtdSample
from isurus_core.vehicle import TruthSample
from isurus_sim.schema.sensors import CtdKeys
from isurus_sim.sensors.parts import IN_AIR_M, Lag, Run, Sensor


class Ctd(Sensor):
    def __init__(self, run: Run, keys: CtdKeys) -> None:
        super().__init__(run, "ctd", keys, keys.rate, run.scenario.mounts.ctd)
        self._keys, self._ocean = keys, run.world.ocean
        lags_s = keys.temperature_lag, keys.conductivity_lag, keys.pressure_lag, keys.thermal_mass_lag
        self._temperature, self._conductivity, self._pressure, self._wall = (Lag(lag, self.step_s) for lag in lags_s)
        self._bias = self.noise.normal(keys.temperature_bias), self.noise.normal(keys.conductivity_bias)
        self._lagged = (0.0, 0.0, 0.0)

    def follow(self, truth: TruthSample) -> None:
        here = self.position_ned_m(truth)
        salinity, temperature_c, pressure_dbar = self._ocean.water(*here, truth.time_s)
        temperature_c = float(temperature_c)
        conductivity = float(seawater.conductivity_s_per_m(max(salinity, 0.0), temperature_c, pressure_dbar))
        # The cell's wall keeps the temperature of earlier water, and passes a share of it on.
        unsettled_c = temperature_c - self._wall.follow(temperature_c)
        conductivity -= self._keys.thermal_mass * 0.1 * (1 + 0.006 * (temperature_c - 20)) * unsettled_c
        self._lagged = (
            self._temperature.follow(temperature_c),
            self._conductivity.follow(conductivity if here[2] > IN_AIR_M else 0.0),
            self._pressure.follow(float(pressure_dbar)),
        )

    def measure(self, truth: TruthSample) -> Sequence[CtdSample]:
        keys, read = self._keys, self.noise.reading
        temperature_c, conductivity, pressure_dbar = self._lagged
        sample = CtdSample(
            truth.time_s,
            read(temperature_c + self._bias[0], keys.temperature_noise, keys.temperature_resolution),
            read(conductivity + self._bias[1], keys.conductivity_noise, keys.conductivity_resolution),
            read(pressure_dbar, keys.pressure_noise, keys.pressure_resolution),
        )
        return (sample,)
