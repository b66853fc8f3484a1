import signal

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from isurus.msg import Actuators
from ros_graph import bag_messages, rms_errors_m, running, scenario_file, seconds, statuses, values
from std_srvs.srv import Trigger

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_tools.graph.hil import HIL

SHORT = {
    "lawnmower.length": 40,
    "lawnmower.width": 20,
    "simulation.sensors.lbl.interrogation": "common",
    "simulation.sensors.lbl.period": 2,
}


def test_a_mission_through_the_ports_is_as_accurate_as_a_direct_one(tmp_path):
    payload = {
        "simulation.sensors.ctd": {},
        "simulation.ocean.fields": {"temperature": {"value": 14}, "salinity": {"value": 35}},
    }
    scenario = scenario_file(tmp_path, "demo", SHORT | payload)
    (tmp_path / "direct").mkdir()
    record(load_scenario(scenario), 1, tmp_path / "direct")
    wired = {"compass": "tcm2:sim", "lbl": "micromodem:sim", "gnss": "nmea:sim", "ctd": "sbe49:sim"}
    with running(HIL.nodes(scenario=scenario, out=tmp_path / "run", speed=5, **wired), tmp_path) as graph:
        assert set(graph.wait().values()) == {0}
        assert "the vehicle completed" in graph.output

    messages = bag_messages(tmp_path / "run/bag")
    for driver, topic in ("tcm2_compass", "/imu/data"), ("nmea_gnss", "/gnss/fix"), ("sbe49_ctd", "/ctd"):
        counts = values(statuses(messages["/diagnostics"], driver)["link"])
        assert counts["bad"] == "0"
        assert int(counts["parsed"]) >= 0.8 * len(messages[topic]) > 0
    # The drivers take a second of the wall clock to connect, which at this speed is several of the dive.
    direct, through_ports = (rms_errors_m(tmp_path / name, after_s=30) for name in ("direct", "run"))
    print("live and smoothed RMS, direct", direct, "and through the ports", through_ports)
    assert (np.array(through_ports) <= 1.2 * np.array(direct)).all()


def test_a_mission_survives_an_unplugged_port_a_garbled_line_and_a_killed_navigator(tmp_path):
    # At this speed the restart takes most of a minute, in which a shallower vehicle would surface and need an order.
    changes = {"cruise_depth": 13, "failsafe.resume_within": 300}
    # DDS announces a node every 3 s, and a busy one misses some. So 25 s of the wall clock are left after the restart.
    scenario = scenario_file(tmp_path, "demo", SHORT | changes | {"lawnmower.width": 80})
    rows = HIL.nodes(scenario=scenario, out=tmp_path / "run", speed=8, compass="tcm2:sim", lbl="micromodem:sim")
    with running(rows, tmp_path) as graph:
        probe = graph.probe
        commands, diagnostics = probe.collect(topics.SIM_ACTUATORS), probe.collect(topics.DIAGNOSTICS)
        graph.until(lambda: sum(command.phase == Actuators.SURVEY for command in commands[-500:]) == 500)

        assert probe.call(Trigger, "ports/micromodem_lbl/unplug").success
        graph.until(lambda: "is not connected" in statuses(diagnostics, "micromodem_lbl")["link"].message)
        assert probe.call(Trigger, "ports/micromodem_lbl/plug").success
        assert probe.call(Trigger, "ports/tcm2_compass/garble").success
        graph.until(lambda: statuses(diagnostics, "micromodem_lbl")["link"].level == DiagnosticStatus.OK)
        probe.pause(1.5)

        graph.running["navigation"].send_signal(signal.SIGKILL)
        graph.until(lambda: commands[-1].phase == Actuators.FLOATING)
        assert commands[-1].rpm == 0
        graph.start("navigation")
        assert set(graph.wait().values()) == {0}
        assert "going on from the position" in graph.output
        assert "the vehicle completed" in graph.output

    messages = bag_messages(tmp_path / "run/bag")
    modem, compass = (statuses(messages["/diagnostics"], name)["link"] for name in ("micromodem_lbl", "tcm2_compass"))
    assert int(values(modem)["connections"]) >= 2
    heard = values(statuses(messages["/diagnostics"], "navigation")["lbl/range"])
    assert heard["messages"] != "0", "the restarted node was never matched with the modem's driver"
    assert values(compass)["bad"] == "1"
    # Neither a fix nor the restart moves odom faster than the vehicle can go.
    odom = np.array([(seconds(m), *m.odom_position) for m in messages["/nav/state"]])
    steps = np.diff(odom, axis=0)
    assert steps[:, 0].min() > 0 and steps[:, 0].max() > 2
    assert (np.hypot(steps[:, 1], steps[:, 2]) < 2.5 * steps[:, 0] + 0.05).all()
    # Until DDS has brought it the ranges, the restarted node can only reckon.
    live_m, smoothed_m = rms_errors_m(tmp_path / "run", after_s=odom[-1, 0] - odom[0, 0] - 45)
    print("live and smoothed RMS", live_m, smoothed_m)
    assert live_m < 1 and smoothed_m < 0.5
    assert rms_errors_m(tmp_path / "run")[1] < 1  # the smoother bridges the restart too


def test_with_nothing_simulated_only_navigation_logger_watchdog_and_the_missions_drivers_run(tmp_path):
    mission = tmp_path / "mission.yaml"
    mission.write_text("sound_speed: 1490")
    rows = HIL.nodes(mission=mission, out=tmp_path / "run", depth="/bar30/pressure")
    assert [(row.name, row.remappings) for row in rows] == [
        *((name, {"pressure": "/bar30/pressure"}) for name in ("navigation", "logger")),
        ("watchdog", {}),
    ]
    mission.write_text("instruments: {mast: {driver: nmea, port: 'loop://'}}")
    rows = HIL.nodes(mission=mission, out=tmp_path / "run", compass="tcm2:/dev/ttyUSB0")
    drivers = {row.name: (row.parameters["port"], row.parameters["sensors"]) for row in rows[3:]}
    assert drivers == {"tcm2_compass": ("/dev/ttyUSB0", "compass"), "mast_gnss": ("", "gnss,altimeter")}


def test_a_usbl_and_its_boat_can_be_another_nodes(tmp_path):
    rows = HIL.nodes(scenario="usbl", out=tmp_path / "run", usbl="/seatrac/reply", beacons="outside")
    rows = {row.name: row for row in rows}
    assert rows["navigation"].remappings == rows["logger"].remappings == {"usbl/reply": "/seatrac/reply"}
    assert rows["sensors"].parameters["leave_out"] == "beacons,usbl"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"scenario": ""}, "either scenario"),
        ({"compass": "tmc2:sim"}, "'tmc2' is neither"),
        ({"depth": "tcm2:sim"}, "tcm2 gives no depth"),
        ({"compass": "tcm2"}, "has no port"),
        ({"compass": "tcm2:/dev/ttyUSB0", "speed": 5}, "1 if there is any real"),
        ({"autopilot": "mine"}, "standby, ours or theirs"),
    ],
)
def test_a_wrong_wiring_is_refused(tmp_path, given, cause):
    with pytest.raises(InputError, match=cause):
        HIL.nodes(**{"scenario": "demo", "out": tmp_path / "run"} | given)
