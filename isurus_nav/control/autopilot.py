"""Mission control: the operator's orders, the failsafes' responses, and so what the vehicle does at each instant."""

import math
from collections.abc import Callable, Iterable, Iterator

from isurus_core.messages.commands import COMMANDS
from isurus_core.mission import Mission
from isurus_core.mission.control import WAIVABLE, Waypoint
from isurus_core.mission.platforms import as_flown
from isurus_core.samples import GnssSample, NavEstimate
from isurus_core.vehicle import Command, Phase
from isurus_nav.control.batteries import BATTERY
from isurus_nav.control.breach import Breach, Response
from isurus_nav.control.course import Course, Progress
from isurus_nav.control.fence import Point
from isurus_nav.control.guard import Guard, PilotInput
from isurus_nav.control.helm import BENCH_S, Efforts
from isurus_nav.control.platforms import PLATFORMS
from isurus_nav.control.state import Mode, State
from isurus_nav.control.surfacing import AFLOAT_M, SurfaceCalls

_RESUME_SHARE = 0.8  # of the largest uncertainty, so that the failsafe does not chatter
SURFACE_SHARE = 0.6  # of it, at which a vehicle with GNSS comes up for a fix
_MAX_STEP_S = 1.0
_STALLED_S = 2.0  # without a command, after which the propeller is taken to have been stopped
_BRIEF_S = 5.0  # nobody gets to a vehicle so soon after its propeller has stopped
_OUT_OF_REACH_M = 1.0
_FLOATS_S = 2.0, 60.0  # the least and the most time from a failsafe's stop to the mission's end
_STOPPED = Mode.STANDBY, Mode.ABORTED, Mode.FINISHED


class Refused(Exception):
    """An order that cannot be obeyed, with the reason."""


class Autopilot:
    """It steers on the navigation estimate, and knows nothing else of where the vehicle is.

    It stands by, unless `state` says otherwise. Each order returns a sentence for the operator, or raises `Refused`.
    """

    def __init__(self, mission: Mission, state: State | None = None, simulated: bool = False) -> None:
        mission = as_flown(mission)
        self._commands = COMMANDS[mission.platform]
        self._mission, self._failsafe, self._simulated = mission, mission.failsafe, simulated
        self._waypoints = len(mission.route)
        self.state = state or State(Mode.STANDBY)
        self.course, self.guard = Course(mission, self.state.progress), Guard(mission, self.state)
        # The pre-dive checks that only a node can make: those that fail, each by its name and with the reason.
        self.further_objections: Callable[[], Iterable[tuple[str, str]]] = tuple
        self.awaited = ""  # why the propeller is still, though no order has stopped it
        self._helm, self._calls = PLATFORMS[mission.platform].helm(mission), SurfaceCalls(mission.surfacing)
        self._phase = Phase.WAITING
        self._estimate: NavEstimate | None = None
        self._now_s = self._bench_s = self._gave_up_s = -math.inf
        self._waited_s = 0.0
        self._stalled = self.state.stalled_s > 0

    @classmethod
    def of_simulation(cls, mission: Mission) -> "Autopilot":
        """One that needs no order."""
        return cls(mission, State(Mode.ARMED), simulated=True)

    def start(self) -> str:
        state = self.state
        self._require_fitness()
        if state.mode == Mode.FINISHED and not self.course.diverted:
            state.progress = Progress(state.progress.began_m)
            self.course = Course(self._mission, state.progress)
        if state.mode not in (Mode.RUNNING, Mode.PAUSED):
            state.elapsed_s, state.breach = None, None
            self._waited_s = 0.0 if self._simulated else self._failsafe.wait
            self.guard.limits.reset()
            if not self.course.diverted:
                state.progress.last = False
        self._run()
        if self._estimate and not self._is_certain(self._estimate):
            return f"started: {self._helm.searching} at the surface, to find a position"
        return f"started: {self.destination}; the depth limit is {self.guard.limits.depth_m:g} m"

    def pause(self) -> str:
        self._bench_s = -math.inf
        if self.state.mode == Mode.ARMED:
            self.state.mode = Mode.STANDBY
        if self.state.mode != Mode.RUNNING:
            return f"the propeller is stopped: {self.state.mode}"
        self.state.mode = Mode.PAUSED
        return "paused: the propeller is stopped until resume"

    def resume(self) -> str:
        if self.state.mode not in (Mode.PAUSED, Mode.RUNNING):
            raise Refused(f"the autopilot is not paused but {self.state.mode}, which only start undoes")
        self._require_fitness()
        self._run()
        return f"resumed: {self.destination}"

    def abort(self) -> str:
        self.state.mode, self._bench_s = Mode.ABORTED, -math.inf
        self.course.divert([], homing=False, last=False)
        return "aborted: the propeller is stopped until start"

    def bench_test(self) -> str:
        if self.state.mode not in _STOPPED or self.is_on_bench:
            doing = "testing already" if self.is_on_bench else f"{self.state.mode}: abort first"
            raise Refused(f"the autopilot is {doing}")
        for check, reason in self.further_objections():
            if check not in WAIVABLE:
                raise Refused(reason)
        self._bench_s = self._now_s
        return f"{self._helm.on_bench}, for {BENCH_S:g} s"

    def go(self, waypoints: list[Waypoint], home: bool = False, last: bool = False) -> None:
        """Leaves the route for these. A stopped vehicle keeps them for its start."""
        breach = self.state.breach
        if breach and self.state.mode in (Mode.RUNNING, Mode.PAUSED):
            raise Refused(f"a failsafe has the vehicle, since {breach.reason}: abort that first")
        if not waypoints and not home:
            raise Refused("the goal has no waypoint, and does not ask for home")
        if reason := self.guard.limits.refusal_of_goal(waypoints, self._home_m):
            raise Refused(reason)
        if self.state.mode == Mode.RUNNING and self.course.done:  # it would set the propeller going
            self._require_fitness()
        self.course.divert(waypoints, home, last or self.state.mode == Mode.FINISHED)
        self.state.allowed_s = None

    def cancel(self) -> None:
        self.course.divert([], homing=False, last=False)
        self.state.allowed_s = None

    def take_over(self, breach: Breach) -> None:
        """Responds as a failsafe asks, unless one as grave has acted already."""
        state, before = self.state, self.state.breach
        if state.mode not in (Mode.RUNNING, Mode.PAUSED):
            return
        if before and breach.name in ("headway", "max_off_route"):
            breach = Breach(breach.name, f"{breach.reason} on its way home")
        if before and not breach.response.outranks(before.response):
            return
        state.breach = breach._replace(reason=f"{before.reason}, and then {breach.reason}") if before else breach
        driven = self._phase in (Phase.SURVEY, Phase.SURFACING, Phase.RETURNING) and not self.course.done
        if breach.response == Response.STOP or not (driven and state.mode == Mode.RUNNING and self._estimate):
            self._give_up()
        elif breach.response == Response.HOME:
            speed_mps = min(self.guard.batteries.home_speed_mps(self._estimate), 10.0)
            self.course.divert([], homing=True, last=True, home_speed_mps=speed_mps)

    @property
    def is_on_bench(self) -> bool:
        return self._now_s - self._bench_s < BENCH_S

    @property
    def destination(self) -> str:
        progress = self.course.progress
        if progress.detour:
            point = progress.detour[0]
            return f"going to the operator's waypoint at north {point.north:.0f}, east {point.east:.0f}"
        if progress.homing:
            return "going home"
        return "waiting for a goal" if self.course.done else f"going to waypoint {progress.index} of {self._waypoints}"

    def objections(self) -> list[str]:
        """Why an order to start would be refused."""
        return [
            reason + f" (to dive without this check, name {check} in failsafe.waive)" * (check in WAIVABLE)
            for check, reason in (*self._own_objections(), *self.further_objections())
            if check not in self._failsafe.waive
        ]

    def add(self, time_s: float, sample: PilotInput) -> None:
        """`time_s` is when it was heard."""
        self.guard.add(time_s, sample)
        if isinstance(sample, GnssSample) and math.isfinite(sample.latitude_deg):
            self._calls.fix(time_s)

    def command(self, time_s: float, estimate: NavEstimate | None) -> Command:
        """`estimate` is the latest that there is, however old."""
        state = self.state
        passed_s = max(time_s - self._now_s, 0.0) if math.isfinite(self._now_s) else 0.0
        if estimate and abs(time_s - estimate.time_s) > self._failsafe.stale_after:
            estimate = None
        estimate = estimate and self._helm.completed(estimate)
        self._now_s, self._estimate = time_s, estimate
        if estimate:
            self.guard.water.add_depth(time_s, estimate.depth_m)
        if state.elapsed_s is not None:
            state.elapsed_s += passed_s
        if state.mode == Mode.ARMED:
            self._start_by_itself(passed_s)
        if state.mode in (Mode.RUNNING, Mode.PAUSED) and (breach := self.guard.at_any_time(time_s, estimate)):
            self.take_over(breach)
        if state.mode == Mode.RUNNING and (driven := self._drive(passed_s)):
            return self._commands.of(time_s, driven, self._phase, self._waypoint_number)
        if state.mode != Mode.RUNNING:
            self.course.interrupt()
            self._rest()
        # With the propeller stopped, the vehicle's spare buoyancy brings it up.
        self._helm.reset()
        self.guard.rest()
        efforts = self._helm.bench(time_s - self._bench_s) if self.is_on_bench else self._helm.resting
        return self._commands.of(time_s, efforts, self._phase, self._waypoint_number)

    def _own_objections(self) -> Iterator[tuple[str, str]]:
        estimate, progress = self._estimate, self.state.progress
        yield from self.guard.objections(self._now_s, progress.homing and not progress.detour, self._simulated)
        may_search = progress.began_m is None and (self._simulated or "search" in self._failsafe.model_fields_set)
        if fault := self._fault_of(estimate, needs_position=not may_search):
            yield "estimate", fault
        elif estimate and estimate.depth_m > self.guard.limits.depth_m:
            yield "estimate", f"the depth reads {estimate.depth_m:.0f} m, which is past its limit"
        elif not self._simulated and (reason := self.guard.limits.doubt_of_plan(self._home_m)):
            yield "plan", reason
        elif progress.detour and (reason := self.guard.limits.refusal_of_goal(progress.detour, self._home_m)):
            yield "plan", f"the goal's {reason}"

    def _require_fitness(self) -> None:
        if objections := self.objections():
            raise Refused(f"not fit to dive: {'; '.join(objections)}")

    def _run(self) -> None:
        state = self.state
        state.mode, state.stalled_s, state.allowed_s = Mode.RUNNING, 0.0, None
        state.elapsed_s = state.elapsed_s or 0.0
        self._stalled, self._bench_s, self.awaited = False, -math.inf, ""

    def _start_by_itself(self, passed_s: float) -> None:
        if self.guard.is_handled(self._now_s) or not (self._simulated or self.guard.water.is_wet(self._now_s)):
            self.awaited = "nothing shows yet that the vehicle is in the water"
            return
        try:
            self.start()
        except Refused as refusal:
            self.awaited = str(refusal)
            self._waited_s += passed_s * (not self._fault_of(self._estimate, needs_position=False))  # time has begun
            if self._simulated and self._waited_s > self._failsafe.resume_within:  # nobody will put it right
                self.state.breach = Breach("checks", f"the vehicle was {refusal}")
                self._give_up()

    def _drive(self, passed_s: float) -> Efforts | None:
        """None if the vehicle is to rest."""
        state, estimate = self.state, self._estimate
        begun = state.progress.began_m is not None
        self.awaited = self._fault_of(estimate, needs_position=begun)
        if self.awaited or self._stalled or passed_s > _STALLED_S:
            self._stall(passed_s)
            if self.awaited or state.mode != Mode.RUNNING:
                return None
        assert estimate
        step_s = min(passed_s, _MAX_STEP_S)
        if not begun and not self._is_certain(estimate):
            return self._search(estimate, step_s)
        was_done = self.course.done
        is_called_up = self.course.advance(estimate) or self._needs_a_fix(estimate)
        is_at_an_end = not begun or (self.course.done and not was_done)
        if is_called_up or (is_at_an_end and self._helm.takes_fixes_at_both_ends):
            self._calls.begin()
        self._calls.update(self._now_s, estimate.depth_m)
        if self.course.done:
            self._arrive(passed_s)
            return None
        state.stalled_s = max(state.stalled_s - step_s, 0.0)
        self._waited_s = 0.0
        return self._fly(estimate, step_s)

    def _stall(self, passed_s: float) -> None:
        """A stop that nobody ordered. The vehicle goes on by itself only if nobody can have got hold of it."""
        state, estimate = self.state, self._estimate
        state.stalled_s += passed_s
        in_reach = estimate is not None and estimate.depth_m < _OUT_OF_REACH_M
        cause = self.awaited or "the autopilot was not running"
        if state.stalled_s > (
            min(_BRIEF_S, self._failsafe.resume_within) if in_reach else self._failsafe.resume_within
        ):
            self.take_over(Breach("stalled", f"the propeller was stopped for {state.stalled_s:.0f} s: {cause}"))
        self._stalled, self._phase = bool(self.awaited), Phase.FLOATING
        self.guard.rest()

    def _fly(self, estimate: NavEstimate, step_s: float) -> Efforts | None:
        course, state = self.course, self.state
        here_m = estimate.north_m, estimate.east_m
        if state.allowed_s is None:
            state.allowed_s = self.guard.limits.allowance_s(here_m, course.remaining)
        state.allowed_s -= step_s
        returning = state.progress.homing and not state.progress.detour
        climbing = bool(state.breach and state.breach.response == Response.CLIMB)
        surfacing = climbing or (self._calls.active and not returning)
        self._phase = Phase.RETURNING if returning else Phase.SURFACING if surfacing else Phase.SURVEY
        speed_mps = course.follower.waypoint.speed or self._mission.cruise_speed
        floor_m = self.guard.floor_m(self._now_s, estimate, speed_mps)
        home_m = course.home_m if returning else None
        asked = self._helm.steering(estimate, course.follower, floor_m, surfacing, home_m, step_s)
        for breach in self.guard.under_way(self._now_s, estimate, asked, course):
            self.take_over(breach)
        if climbing and estimate.depth_m < AFLOAT_M:
            self._give_up()
        if state.mode != Mode.RUNNING:
            return None
        return self._helm.efforts(estimate, asked, self.guard.trial_pitch_rad, step_s)

    def _arrive(self, passed_s: float) -> None:
        """There is nowhere left to go."""
        state = self.state
        self._waited_s += passed_s
        if self._calls.active and not state.progress.last:
            self._phase = Phase.SURFACING
        elif self._waypoints or state.progress.last:
            state.mode = Mode.FINISHED
        elif self._waited_s > self._failsafe.resume_within + self._failsafe.wait:
            state.mode = Mode.STANDBY  # so that a click in RViz cannot start a vehicle that has been forgotten
        else:
            self._phase = Phase.WAITING

    def _search(self, estimate: NavEstimate, step_s: float) -> Efforts | None:
        """Without GNSS, ranges may fix a position only once the vehicle moves. So it circles."""
        self._waited_s += step_s
        searched_s = self._waited_s - self._failsafe.wait
        self._phase, self.awaited = Phase.WAITING, "looking for a position"
        late = self.guard.limits.duration(self.state.elapsed_s or 0.0, None)
        if late or searched_s >= self._failsafe.search:
            self.take_over(
                late or Breach("position", f"no position was found in {searched_s:.0f} s of {self._helm.searching}")
            )
            return None
        return self._helm.search(estimate, step_s) if searched_s >= 0 else None

    def _give_up(self) -> None:
        self.abort()
        self._gave_up_s, self._phase = self._now_s, Phase.FLOATING

    def _rest(self) -> None:
        state, depth_m = self.state, self._estimate.depth_m if self._estimate else math.nan
        if state.mode in (Mode.STANDBY, Mode.ARMED):
            self._phase = Phase.WAITING
        elif state.mode == Mode.FINISHED:
            self._phase = Phase.DONE
            state.breach = state.breach or self.guard.stuck_below(self._now_s, depth_m)
        elif state.mode == Mode.PAUSED or not state.breach:
            self._phase = Phase.FLOATING
        elif self._phase != Phase.DONE:
            least_s, most_s = _FLOATS_S
            ended = self._now_s - self._gave_up_s > (least_s if depth_m < AFLOAT_M else most_s)
            self._phase = Phase.DONE if ended else Phase.FLOATING

    def _fault_of(self, estimate: NavEstimate | None, needs_position: bool) -> str:
        """Why the estimate cannot be steered on, or ""."""
        if estimate is None:
            return "no estimate comes from the navigation node"
        if not math.isfinite(estimate.heading_rad + estimate.pitch_rad + estimate.roll_rad):
            return "the attitude is not known"
        if not math.isfinite(estimate.depth_m):
            return "the depth is not known, or is in doubt"
        if not needs_position or self._is_certain(estimate):
            return ""
        if math.isfinite(estimate.north_m + estimate.east_m):
            return "the position is less certain than failsafe.max_sigma allows"
        return "there is no position: wait for GNSS or the beacons, or give one with nav/set_position"

    def _is_certain(self, estimate: NavEstimate) -> bool:
        limit_m = self._failsafe.max_sigma * (_RESUME_SHARE if self._stalled else 1.0)
        return _major_m2(estimate) <= limit_m * limit_m and math.isfinite(estimate.north_m + estimate.east_m)

    def _needs_a_fix(self, estimate: NavEstimate) -> bool:
        has_gnss = math.isfinite(self.guard.fixed_s)
        return has_gnss and _major_m2(estimate) > (SURFACE_SHARE * self._failsafe.max_sigma) ** 2

    @property
    def _home_m(self) -> Point:
        """Before the start it is where the vehicle is, or else the origin."""
        estimate = self._estimate
        placed = estimate and math.isfinite(estimate.north_m + estimate.east_m)
        return self.course.home_m or ((estimate.north_m, estimate.east_m) if estimate and placed else (0.0, 0.0))

    @property
    def _waypoint_number(self) -> int:
        breach = self.state.breach
        return self._waypoints if breach and breach.name == BATTERY else self.state.progress.index


def _major_m2(estimate: NavEstimate) -> float:
    north_m2, east_m2 = estimate.var_north_m2, estimate.var_east_m2
    return (north_m2 + east_m2) / 2 + math.hypot((north_m2 - east_m2) / 2, estimate.cov_north_east_m2)
