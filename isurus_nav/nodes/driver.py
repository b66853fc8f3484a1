"""One serial instrument."""

import math

from isurus_core.messages.encode import Encoder
from isurus_core.messages.health import Health, Level
from isurus_core.ros.node import IsurusNode
from isurus_core.ros.realm import Realm
from isurus_nav.instruments import Link, make_link
from isurus_nav.sources import SENSORS, instrument_keys, sensors_of

_POLL_PERIOD_S = 0.005
_BAD_LINE_WARNS_S = 10.0


class Driver(IsurusNode):
    def __init__(self) -> None:
        super().__init__("driver")
        self._realm = Realm(self)
        self._instrument = self.parameter(
            "instrument", "", "One of the mission's instruments, or a driver: micromodem, tcm2, nmea or sbe49."
        )
        self._port = self.parameter("port", "", "A device or a pyserial URL, if it is not the one in the mission.")
        self._sensors = self.names("sensors", "What is taken from it, between commas. If empty, all that it gives.")
        self._link: Link | None = None
        self._bad_lines, self._bad_line_s = 0, -math.inf

    def work(self) -> None:
        self._realm.enter()
        self.obtain_mission()
        keys = instrument_keys(self.mission, self._instrument, self._sensors)
        link = self._link = make_link(keys, self.mission, self._port)
        self.advertise(*(SENSORS[name] for name in sensors_of(keys)))
        self.start_clock()
        self.every(_POLL_PERIOD_S, lambda: self._poll(link))
        self.every(1.0, lambda: self._diagnose(link))
        self.spin()

    def close(self) -> None:
        if self._link:
            self._link.close()

    def set_epoch(self, epoch_ns: int) -> None:
        # Without the mission's mounts, since the readings are in the instrument's own axes already.
        self.encoder = Encoder(epoch_ns, self.get_namespace())

    def _poll(self, link: Link) -> None:
        for reading in link.poll(self.now_s()):
            self.send_sample(reading)

    def _diagnose(self, link: Link) -> None:
        now_s = self.now_s()
        if link.counts["bad"] > self._bad_lines:
            self._bad_lines, self._bad_line_s = link.counts["bad"], now_s
        if link.problem:
            level, message = Level.WARN if link.connected else Level.ERROR, link.problem
        elif now_s - self._bad_line_s < _BAD_LINE_WARNS_S:
            level, message = Level.WARN, f"a bad line was passed over: {link.last_bad_line}"
        else:
            level, message = Level.OK, "connected"
        self.report(now_s, [Health("link", level, message, {"port": link.port, **link.counts})])


main = Driver.main
