"""Every topic that a vehicle's graph carries. Names are relative to its namespace, unless they begin with a slash."""

from typing import NamedTuple


class Topic(NamedTuple):
    name: str
    type: str
    frame: str = ""
    latched: bool = False

    def resolve(self, namespace: str) -> str:
        return self.name if self.name.startswith("/") else "/" + prefixed(namespace, self.name)


def prefixed(namespace: str, name: str) -> str:
    """A frame's or topic's name under a namespace, without a leading slash."""
    return f"{namespace.strip('/')}/{name}".lstrip("/")


def simulated(commands: Topic) -> Topic:
    """Where no driver of a real propeller listens."""
    return commands._replace(name=f"sim/{commands.name}")


IMU = Topic("imu/data", "sensor_msgs/msg/Imu", "imu_link")  #: The attitude. Only the orientation is used.
PROPELLER = Topic("propeller", "isurus/msg/Propeller", "base_link")  #: The propeller's rpm.
#: The depth cell's absolute pressure, in Pa.
PRESSURE = Topic("pressure", "sensor_msgs/msg/FluidPressure", "pressure_link")
#: The velocity over the ground, in the DVL's axes.
DVL = Topic("dvl/twist", "geometry_msgs/msg/TwistWithCovarianceStamped", "dvl_link")
#: The vehicle's GNSS fix. Our NMEA driver marks its covariance `APPROXIMATED`, since that comes from the HDOP.
GNSS = Topic("gnss/fix", "sensor_msgs/msg/NavSatFix", "gnss_link")
LBL = Topic("lbl/range", "isurus/msg/LblRange", "lbl_link")  #: A range, stamped with the time of its ping.
USBL = Topic("usbl/reply", "isurus/msg/Usbl", "usbl_link")  #: A USBL's range and bearing.
#: A finished acoustic fix, at any depth, in `map`. It may be a `NavSatFix` instead.
FIX = Topic("usbl/fix", "geometry_msgs/msg/PoseWithCovarianceStamped", "map")
#: Where a moving beacon is. It may be a `NavSatFix` instead.
BEACON_STATE = Topic("beacons/state", "isurus/msg/BeaconState", "map")
THRUST = Topic("thrust", "isurus/msg/Thrust", "base_link")  #: A hovering vehicle's thrust commands.
#: Each call of `nav/set_position`, for the bag.
KNOWN_POSITION = Topic("known_position", "geometry_msgs/msg/PoseWithCovarianceStamped", "map")

CTD = Topic("ctd", "isurus/msg/Ctd", "ctd_link")  #: Temperature, conductivity and pressure.
#: The range to the seabed, or +Inf without an echo.
ALTITUDE = Topic("altimeter/down", "sensor_msgs/msg/Range", "beam_down_link")
HEADROOM = Topic("altimeter/up", "sensor_msgs/msg/Range", "beam_up_link")  #: The range to the surface.
ECHOGRAM = Topic("echogram", "isurus/msg/Echogram")  #: The echoes of either altimeter, in its frame.
PLANKTON = Topic("plankton", "isurus/msg/Plankton", "camera_link")  #: A camera's counts.
#: Several batteries may share it, each with its `location`.
BATTERY = Topic("battery", "sensor_msgs/msg/BatteryState", "base_link")
LEAK = Topic("leak", "std_msgs/msg/Bool")  #: True while the hull leaks.

#: The live estimate, for each attitude, even before there is a position.
NAV_STATE = Topic("nav/state", "isurus/msg/NavState", "map")
NAV_ODOMETRY = Topic("nav/odometry", "nav_msgs/msg/Odometry", "map")  #: The live estimate in `map`.
#: The same in `odom`, where it never jumps and needs no position. It is not recorded, since `nav/state` holds it.
NAV_ODOM = Topic("nav/odom", "nav_msgs/msg/Odometry", "odom")
#: The live estimate at 1 Hz, once the origin is known. The altitude is minus the depth, with a sigma of 30 m for the
#: unknown geoid.
NAV_FIX = Topic("nav/fix", "sensor_msgs/msg/NavSatFix", "base_link")
VERDICT = Topic("nav/range_verdict", "isurus/msg/RangeVerdict", "lbl_link")  #: Whether each range was used, and why.
#: The autopilot's commands. The watchdog sends only stops, in the frame `watchdog`.
ACTUATORS = Topic("actuators", "isurus/msg/Actuators", "base_link")
SIM_ACTUATORS = simulated(ACTUATORS)  #: The same in a simulation, whose bag calls it `actuators`.
#: The commands of a hovering vehicle, which are likewise under `sim/` in a simulation.
HOVER_ACTUATORS = Topic("hover_actuators", "isurus/msg/HoverActuators", "base_link")
#: The commands of a glider, likewise.
GLIDER_ACTUATORS = Topic("glider_actuators", "isurus/msg/GliderActuators", "base_link")
HANDLED = Topic("sim/handled", "std_msgs/msg/Bool")  #: A simulated crew carries the vehicle, or drives it astern.
#: The simulated vehicle's true state, which no estimator reads.
TRUTH = Topic("truth/state", "isurus/msg/VehicleState", "map")
TRUTH_ODOMETRY = Topic("truth/odometry", "nav_msgs/msg/Odometry", "map")  #: Its true pose and velocity.

#: The smoothed track, thinned for display.
SMOOTHED_PATH = Topic("smoother/path", "nav_msgs/msg/Path", "map", latched=True)
#: The real-time track, likewise.
REALTIME_PATH = Topic("smoother/realtime_path", "nav_msgs/msg/Path", "map", latched=True)
TRACK = Topic("smoother/track", "isurus/msg/Track", "map", latched=True)  #: The smoothed poses with their covariances.
ELLIPSES = Topic("smoother/ellipses", "visualization_msgs/msg/MarkerArray", "map", latched=True)  #: The 95 % ellipses.
#: The beacons, as the smoother found them.
BEACONS = Topic("smoother/beacons", "visualization_msgs/msg/MarkerArray", "map", latched=True)
#: The chart under the smoothed track.
CHART = Topic("smoother/chart", "visualization_msgs/msg/MarkerArray", "map", latched=True)
#: The track, coloured by its 95 % radius.
UNCERTAINTY = Topic("smoother/uncertainty", "visualization_msgs/msg/MarkerArray", "map", latched=True)
#: A marker that flies the track over and over.
REPLAY = Topic("smoother/replay", "visualization_msgs/msg/MarkerArray", "map")
#: Where the autopilot has been sent.
GOAL = Topic("autopilot/goal", "visualization_msgs/msg/MarkerArray", "map", latched=True)
#: One waypoint for the autopilot, as RViz sends it.
CLICKED_GOAL = Topic("goal_pose", "geometry_msgs/msg/PoseStamped", "map")
#: The site and the plan, for RViz.
VIEW_WORLD = Topic("view/world", "visualization_msgs/msg/MarkerArray", "map", latched=True)
#: The vehicle and its trail, for RViz.
VIEW_VEHICLE = Topic("view/vehicle", "visualization_msgs/msg/MarkerArray", "map")

VIEWED_FRAME = "view/base_link"  # the vehicle as it is drawn, which in a simulation is the true one

MISSION = Topic("mission", "std_msgs/msg/String", latched=True)  #: The mission file's text.
TF = Topic("/tf", "tf2_msgs/msg/TFMessage")  #: The moving frames.
TF_STATIC = Topic("/tf_static", "tf2_msgs/msg/TFMessage", latched=True)  #: The instruments' mounts.
DIAGNOSTICS = Topic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")  #: Each node's health, at 1 Hz.
CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock")  #: The simulated time.

# In the name of a topic that is likely not the vehicle's own.
ANOTHER_CRAFT = r"(^|[/_])(boat|ship|buoy|escort|topside|beacons?)\d*($|[/_])"

NAV_OUTPUTS = (NAV_STATE, NAV_ODOMETRY, NAV_FIX, VERDICT, KNOWN_POSITION)
TRUTHS = (TRUTH, TRUTH_ODOMETRY)
SMOOTHER_OUTPUTS = (SMOOTHED_PATH, REALTIME_PATH, TRACK, ELLIPSES, BEACONS)
