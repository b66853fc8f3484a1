"""Mission keys that say how good the instruments are. Each is one sigma; the defaults are of cheap ones."""

from pydantic import Field

from isurus_core.mission.section import Section


class CompassQuality(Section):
    #: The heading's constant error. A smaller value also says that the heading wanders and lags less.
    bias_deg: float = Field(3.0, ge=0, le=180)
    #: Each of the four terms of the error that changes with the heading. Without it, each is half the bias.
    deviation_deg: float | None = Field(None, ge=0, le=90)


class DvlQuality(Section):
    scale: float = Field(0.02, ge=0, le=1)  #: Its scale error, as a share of the speed.
    yaw_deg: float = Field(1.0, ge=0, le=180)  #: Its misalignment with the compass.
    noise: float = Field(0.015, gt=0, le=10)  #: A first guess at the noise of its mean over one second.


class GnssQuality(Section):
    sigma: float = Field(1.5, gt=0, le=1000)  #: The error of a fix that states none.
    bias: float = Field(0.7, ge=0, le=100)  #: The error that outlasts a surfacing, as a share of a fix's sigma.
    bias_time: float = Field(1800.0, ge=1, le=1e7)  #: The correlation time of that error.


class FixQuality(Section):
    #: The error of a fix that states none. If the fixes scatter by more, that is used.
    sigma: float = Field(1.5, gt=0, le=1000)
    bias: float = Field(0.7, ge=0, le=100)  #: The error that lasts as long as the GNSS's, as a share of that sigma.
    latency: float = Field(1.0, ge=0, le=60)  #: The constant error of their stamps.


class UsblQuality(Section):
    bearing_deg: float = Field(2.0, gt=0, le=90)  #: A first guess at the noise of one bearing.
    #: The error of the head's yaw, with the steady error of its craft's compass. Its pitch and roll get half as much.
    alignment_deg: float = Field(4.0, ge=0, le=180)
    compass_deg: float = Field(1.0, ge=0, le=90)  #: A first guess at the slow error of that compass.


class ClockQuality(Section):
    """The vehicle's clock against the beacons', for one-way times."""

    offset: float = Field(0.01, ge=0, le=10)  #: Its offset from the beacons' clocks.
    drift_ppm: float = Field(2.0, ge=0, le=1000)  #: Its drift.


class Quality(Section):
    compass: CompassQuality = CompassQuality()  #: The compass.
    dvl: DvlQuality = DvlQuality()  #: The DVL.
    gnss: GnssQuality = GnssQuality()  #: The vehicle's GNSS.
    fixes: FixQuality = FixQuality()  #: Acoustic fixes.
    usbl: UsblQuality = UsblQuality()  #: A USBL's bearings.
    clock: ClockQuality = ClockQuality()  #: The vehicle's clock, for one-way times.
