"""The graph that runs in real time: on a vehicle, on a bench, or wholly simulated."""

from pathlib import Path

from isurus_core.errors import InputError
from isurus_core.mission import Mission, load_mission
from isurus_nav.instruments import make_link
from isurus_nav.sources import SENSORS, instrument_keys, sensors_of
from isurus_tools.graph.rows import Argument, NodeRow, Parameters
from isurus_tools.graph.table import (
    NAMESPACE,
    OUT,
    SEED,
    Arguments,
    Graph,
    charted,
    flag,
    next_command,
    number,
    out_folder,
    watchers,
    whole_number,
    with_own_clock,
)

_EMULATED = ("sim", "wire")  # ports that the simulator provides: with our driver on them, and without


def _source(sensor: str, arguments: Arguments, mission: Mission) -> str:
    if arguments[sensor]:
        return arguments[sensor]
    if arguments["scenario"]:
        return "sim"
    fitted = [name for name, keys in mission.instruments.items() if keys.port and sensor in sensors_of(keys)]
    if len(fitted) > 1:
        raise InputError(f"{' and '.join(fitted)} each give the {sensor}: choose one, as in {sensor}:={fitted[0]}")
    return fitted[0] if fitted else "outside"


def _hil(arguments: Arguments) -> list[NodeRow]:
    from isurus_sim.scenario import load_scenario

    scenario = arguments["scenario"]
    if bool(scenario) == bool(arguments["mission"]):
        raise InputError("give either scenario, for a simulated vehicle, or mission, for a real one")
    simulated = load_scenario(scenario) if scenario else None
    mission = simulated.mission if simulated else load_mission(Path(arguments["mission"]).expanduser())
    if mission.declination_deg == "auto" and not mission.origin:
        raise InputError("declination_deg is auto, which live navigation can compute only from an origin")
    out = out_folder(arguments, scenario or arguments["mission"])

    sources = {sensor: _source(sensor, arguments, mission) for sensor in SENSORS}
    remappings = {SENSORS[sensor].name: source for sensor, source in sources.items() if source.startswith("/")}
    serial: dict[tuple[str, str], list[str]] = {}
    for sensor, source in sources.items():
        instrument, _, port = source.partition(":")
        if not scenario and (source == "sim" or port in _EMULATED):
            raise InputError(f"{sensor} is {source}, which needs a scenario")
        if source not in ("sim", "outside") and not source.startswith("/"):
            serial.setdefault((instrument, port), []).append(sensor)

    speed = number(arguments, "speed")
    if speed != 1 and not (speed and scenario and all(port in _EMULATED for _, port in serial)):
        raise InputError(f"speed is {arguments['speed']}: it must be above 0, and 1 if there is any real instrument")
    clock: Parameters = {"use_sim_time": speed != 1 or flag(arguments, "use_sim_time")}
    if flag(arguments, "hardware") and not scenario:
        raise InputError("hardware joins a simulation to real nodes, and so needs a scenario")
    joined: Parameters = {"hardware": flag(arguments, "hardware")}
    realm: Parameters = {**clock, **joined, "simulated": bool(scenario)}
    common: Parameters = {**realm, "mission": arguments["mission"]}
    ours = ",".join(sensor for sensor, source in sources.items() if source != "outside" and source[0] != "/")
    hearing: Parameters = {**common, "ours": ours}

    checkpoint = str(out / "checkpoint.json")
    nodes = [
        NodeRow(
            "isurus_nav",
            "navigation",
            "navigation",
            {**hearing, "checkpoint": checkpoint, **charted(simulated, out)},
            remappings,
            ends_graph=False,
            respawn=True,
        ),
        NodeRow(
            "isurus_nav",
            "logger",
            "logger",
            {**hearing, "out": str(out), "go_on": True},
            remappings,
            ends_graph=False,
            respawn=True,
            farewell=next_command(out, bool(scenario)),
        ),
    ]
    autopilot = arguments["autopilot"] or ("ours" if scenario else "theirs")
    if autopilot not in ("standby", "ours", "theirs"):
        raise InputError(f"autopilot is {autopilot}: it can be standby, ours or theirs")
    if autopilot != "theirs":
        orders = {**hearing, "autostart": autopilot == "ours" and bool(scenario), "needs": "logger,watchdog"}
        orders["checkpoint"] = str(out / "autopilot.json")
        if simulated and speed != 1:  # each tick waits for its command
            orders["rate"] = min(max(1 / simulated.simulation.step, 1.0), 1000.0)
        nodes.append(
            NodeRow("isurus_nav", "autopilot", "autopilot", orders, remappings, ends_graph=False, respawn=True)
        )

    # Another autopilot may command a simulated vehicle once in a while, since commands hold until the next.
    guarding: Parameters = {"timeout": 0.0 if scenario and autopilot == "theirs" else 1.0}
    watched: Parameters = {"watch": ",".join(node.name for node in nodes)}
    nodes.append(
        NodeRow("isurus_nav", "watchdog", "watchdog", {**realm, **guarding, **watched}, ends_graph=False, respawn=True)
    )

    terminals = []
    for (instrument, port), sensors in serial.items():
        name, keys = f"{instrument}_{sensors[0]}", instrument_keys(mission, instrument, sensors)
        make_link(keys, mission, port)  # opens nothing, but finds a fault that would make the node restart for ever
        if port in _EMULATED:
            terminals.append(f"{name}={'+'.join([instrument, *sensors])}")
        if port != "wire":
            device = str(out / "ports" / name) if port == "sim" else port
            parameters = {**common, "instrument": instrument, "port": device, "sensors": ",".join(sensors)}
            nodes.append(NodeRow("isurus_nav", "driver", name, parameters, ends_graph=False, respawn=True))

    world: Parameters = {"mission": arguments["mission"]}
    if scenario:
        world = {"scenario": scenario, "seed": whole_number(arguments, "seed")}
        left_out = ",".join(sensor for sensor, source in sources.items() if source != "sim")
        wiring: Parameters = {"out": str(out), "leave_out": left_out, "ports": ",".join(terminals)}
        nodes.append(NodeRow("isurus_sim", "sensors", "sensors", {**world, **joined, **wiring}))
        pace: Parameters = {"speed": speed, "publish_clock": clock["use_sim_time"]}
        start: Parameters = {"out": str(out), "wait_for": ",".join(node.name for node in nodes)}
        nodes.append(NodeRow("isurus_sim", "dynamics", "dynamics", {**world, **joined, **pace, **start}))
    if flag(arguments, "rviz"):
        view = NodeRow("isurus_sim", "view", "view", world, remappings)
        nodes += watchers(arguments, simulated or mission, out, view, bool(clock["use_sim_time"]))
    if arguments["clock"] not in ("", "own"):
        raise InputError(
            f"clock is {arguments['clock']}: it can only be own, since at speed 1 all share the wall clock"
        )
    return with_own_clock(nodes, arguments["namespace"]) if arguments["clock"] else nodes


HIL = Graph(
    (
        Argument("mission", "", "The mission file of a real vehicle. Give this or scenario."),
        Argument("scenario", "", "A scenario file or a built-in name, for a simulated vehicle."),
        *(
            Argument(
                sensor,
                "",
                f"sim; outside, for another node's {topic.name}; a /topic; or INSTRUMENT[:PORT], where PORT may be sim "
                "or wire. The default is sim with a scenario, else the mission's instrument, else outside.",
            )
            for sensor, topic in SENSORS.items()
        ),
        Argument(
            "autopilot",
            "",
            "ours; theirs; or standby, with which ours waits for autopilot/start in a simulation too. "
            "The default is ours with a scenario, else theirs.",
        ),
        Argument("hardware", "false", "Let a simulation run beside real nodes, and command the topic actuators."),
        SEED,
        Argument("speed", "1", "At most this many times real time, if no instrument is real."),
        Argument("use_sim_time", "false", "Take the time from /clock, as when a bag is played."),
        OUT,
        Argument("rviz", "false", "Watch in RViz."),
        NAMESPACE,
        Argument("clock", "", "own keeps simulated time on NAMESPACE/clock. The default is /clock."),
    ),
    _hil,
)
