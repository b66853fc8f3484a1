"""The live filter, on simulated sensors or real ones."""

import math
from pathlib import Path
from typing import Any, cast

from isurus.srv import SetPosition
from std_srvs.srv import Trigger

from isurus_core.chart import Chart
from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.messages.encode import Encoder
from isurus_core.messages.health import Health, Level
from isurus_core.messages.topics import Topic
from isurus_core.ros.lockstep import Gather, Member
from isurus_core.ros.node import IsurusNode
from isurus_core.ros.realm import Realm
from isurus_core.samples import NavInput, PositionSample
from isurus_nav.charted import mission_chart
from isurus_nav.checkpoint import Checkpoint
from isurus_nav.depth_watch import DepthWatch
from isurus_nav.input_watch import Wiring
from isurus_nav.navigator import make_navigator
from isurus_nav.nodes.frames import Frames
from isurus_nav.nodes.listener import Listener
from isurus_nav.supervisor import Supervisor

_FIX_PERIOD_S = 1.0
_BACKLOG_S, _BACKLOG_PERIOD_S = 0.3, 0.09
_STRAY_S = 0.25
_WITHOUT_ATTITUDE_S = 0.5  # after this long without one, estimates go out on a timer


class Navigation(IsurusNode):
    def __init__(self) -> None:
        super().__init__("navigation")
        self.declare_lockstep()
        self._realm = Realm(self)
        self.declare_frames("map", "odom", "base_link")
        self._checkpoint_path = self.parameter(
            "checkpoint", "", "A file that keeps the last position, from which a restarted node goes on. May be empty."
        )
        self._chart_path = self.parameter(
            "chart",
            "",
            "A raster of the seabed. If empty, it is the mission's `chart`, from the mission file's folder.",
        )
        self._chart: Chart | None = None
        self._frames = Frames(self)
        self._listener: Listener | None = None
        self._checkpoint: Checkpoint | None = None
        self._least_delay_s = math.inf
        self._delay_s = 0.0  # of the last attitude
        self._depth_is_unfit = self._was_intruded = False
        self._heard: set[Topic] = set()
        self._estimated_s = self._fixed_s = self._attitude_s = -math.inf

    def work(self) -> None:
        make_navigator(self.mission)  # loads the compiled code while the other nodes are being discovered
        self._realm.enter()
        text = self.obtain_mission()
        self._chart = self._read_chart()
        resumed = None
        if not self.lockstep:
            self.start_clock()
        if self._checkpoint_path:
            self._checkpoint = Checkpoint(Path(self._checkpoint_path).expanduser(), self.mission)
            make_navigator(self.mission)  # compiles, so that the checkpoint's age below is the one that counts
            self.pause(0.1)  # for /clock to catch up
            resumed = self._checkpoint.load(self.get_clock().now().nanoseconds / 1e9)
            if resumed:
                self.get_logger().info(f"going on from the position of {resumed[1]:.0f} s ago")
        self._supervisor = Supervisor(self.mission, resumed, self._chart)
        self.advertise(*topics.NAV_OUTPUTS, topics.NAV_ODOM, topics.TF, topics.TF_STATIC)
        if self.get_parameter("mission").value:
            self.advertise(topics.MISSION)
            self.send(topics.MISSION, Encoder.text(text))
        self.create_service(Trigger, "nav/reset", self._on_reset)
        self.create_service(SetPosition, "nav/set_position", self._on_set_position)
        if self.lockstep:
            self.every(1.0, self._each_second)
            self._work_in_lockstep()
        self._depth_watch = DepthWatch(self.mission)
        self._frames.listen(self._on_mounts)  # meanwhile, /clock catches up
        self._listener = Listener(self, self._supervisor.topics, self._on_sensor, self._frames.tree)
        self._on_mounts()
        self.every(1.0, self._each_second)
        self.every(0.1, self._go_on_without_attitude)
        self._each_second()
        self.spin()

    def _read_chart(self) -> Chart | None:
        if self._chart_path:
            return mission_chart(self.mission, Path(self._chart_path).expanduser())
        if not self.mission.chart:
            return None
        mission_path = self.get_parameter("mission").value
        if not (mission_path or Path(self.mission.chart).is_absolute()):
            raise InputError("the mission came by its topic, so its chart has no folder: give the parameter chart")
        return mission_chart(self.mission, Path(mission_path).expanduser().parent / self.mission.chart)

    def on_rewind(self) -> None:
        self._supervisor = Supervisor(self._listener.mounted() if self._listener else self.mission, chart=self._chart)

    def _work_in_lockstep(self) -> None:
        gather, member = Gather(self, self._supervisor.topics), Member(self, "navigation")
        while True:
            time_s, samples = gather.next_tick()
            if not member.ticks:
                self._frames.publish_mounts()
            for topic, sample in samples:
                self._supervisor.add_simulated(topic, cast(NavInput, sample), time_s)
            self._publish(time_s)
            member.finish_tick(self.encoder.stamp_ns(time_s))

    def _on_mounts(self) -> None:
        assert self._listener
        self._listener.forget_mounts()
        self._heard.clear()
        self._supervisor.remount(self._listener.mounted().mounts)

    def _on_sensor(self, topic: Topic, heard: NavInput | None, now_s: float, fault: str) -> None:
        if self._realm.intrusion:
            self._was_intruded = True
            return
        if self._was_intruded:  # simulated samples may have come before the simulation was seen
            self._was_intruded = False
            self.on_rewind()
        if topic not in self._heard and self._listener and heard is not None:
            self._heard.add(topic)  # its first message names its frame
            self._supervisor.remount(self._listener.mounted().mounts)
        sample = self._supervisor.add(topic, heard, now_s, fault)
        if sample is not None and not fault:
            self._depth_watch.add(sample)
        if topic is topics.IMU and sample is not None and sample.time_s > self._estimated_s:
            self._attitude_s, delay_s = now_s, now_s - sample.time_s
            # An estimate for a stray stamp in the future would hold up all those that come before it.
            is_stray, self._delay_s = delay_s < min(self._delay_s, 0.0) - _STRAY_S, delay_s
            if is_stray:
                return
            self._least_delay_s = min(self._least_delay_s, max(delay_s, 0.0))
            # A node that has fallen behind a fast IMU catches up by publishing less.
            if delay_s < self._least_delay_s + _BACKLOG_S or sample.time_s > self._estimated_s + _BACKLOG_PERIOD_S:
                self._publish(sample.time_s)

    def _go_on_without_attitude(self) -> None:
        now_s = self.now_s()
        # Behind the present, so that the stamps of a compass that comes back are later still.
        time_s = now_s - _WITHOUT_ATTITUDE_S
        if time_s > max(self._attitude_s, self._estimated_s):
            self._publish(time_s)

    def _publish(self, time_s: float) -> None:
        estimate = self._supervisor.estimate(time_s)
        self._estimated_s = time_s
        fresh = self._supervisor.without_stale(estimate, time_s)
        if self._depth_is_unfit:
            fresh = fresh._replace(depth_m=math.nan)
        for topic, data in self.encoder.navigation(estimate, fresh):
            self.send(topic, data)
        self._frames.publish(estimate)
        for verdict in self._supervisor.take_verdicts():
            self.send_sample(verdict)
        plane = self._supervisor.plane
        if plane and time_s >= self._fixed_s + _FIX_PERIOD_S - 1e-6 and math.isfinite(estimate.north_m):
            self._fixed_s = time_s
            self.send(topics.NAV_FIX, self.encoder.fix(estimate, plane))

    def _time_s(self) -> float:
        return self._estimated_s if self.lockstep else self.now_s()

    def _each_second(self) -> None:
        time_s, estimate = self._time_s(), self._supervisor.latest
        if not math.isfinite(time_s):
            return
        if self._listener:
            wiring = self._listener.wiring()
            depth = wiring[topics.PRESSURE]
            doubt = self._depth_watch.doubt(depth.name, time_s) or depth.doubt
            self._depth_is_unfit = depth.unfit or self._depth_watch.blames_depth
            wiring[topics.PRESSURE] = depth._replace(doubt=doubt, unfit=self._depth_is_unfit)
        else:
            wiring = {topic: Wiring(self.resolve_topic_name(topic.name)) for topic in self._supervisor.topics}
        healths = [*self._supervisor.health(time_s, wiring), self._frames.health(time_s)]
        if self._realm.intrusion:
            healths.append(Health("graph", Level.ERROR, f"{self._realm.intrusion}, so no sensor is believed", {}))
        self.report(time_s, healths)
        if self._checkpoint and estimate:
            try:
                self._checkpoint.save(self.encoder.stamp_ns(estimate.time_s) / 1e9, estimate)
            except OSError as error:
                self.get_logger().warning(f"cannot keep the checkpoint: {error}", throttle_duration_sec=60)

    def _on_reset(self, _: Any, response: Any) -> Any:
        self._supervisor.reset()
        response.success, response.message = True, "the position is forgotten, and will be found again"
        return response

    def _on_set_position(self, request: Any, response: Any) -> Any:
        time_s = self._time_s()
        if not (abs(request.north) <= 1e7 and abs(request.east) <= 1e7 and 0 < request.sigma <= 1e5):
            response.message = "east and north must be metres from the origin, and sigma must be above 0"
        elif not math.isfinite(time_s):
            response.message = "the simulation has not begun"
        else:
            sample = PositionSample(time_s, request.north, request.east, request.sigma)
            self._supervisor.add(topics.KNOWN_POSITION, sample, time_s)
            self.send_sample(sample)
            response.success, response.message = True, "the position is set"
        return response


main = Navigation.main
