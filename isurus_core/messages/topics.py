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


IMU = Topic("imu/data", "sensor_msgs/msg/Imu", "imu_link")
PROPELLER = Topic("propeller", "isurus/msg/Propeller", "base_link")
PRESSURE = Topic("pressure", "sensor_msgs/msg/FluidPressure", "pressure_link")
DVL = Topic("dvl/twist", "geometry_msgs/msg/TwistWithCovarianceStamped", "dvl_link")
GNSS = Topic("gnss/fix", "sensor_msgs/msg/NavSatFix", "gnss_link")
LBL = Topic("lbl/range", "isurus/msg/LblRange", "lbl_link")
USBL = Topic("usbl/reply", "isurus/msg/Usbl", "usbl_link")
FIX = Topic("usbl/fix", "geometry_msgs/msg/PoseWithCovarianceStamped", "map")
BEACON_STATE = Topic("beacons/state", "isurus/msg/BeaconState", "map")
THRUST = Topic("thrust", "isurus/msg/Thrust", "base_link")
KNOWN_POSITION = Topic("known_position", "geometry_msgs/msg/PoseWithCovarianceStamped", "map")

CTD = Topic("ctd", "isurus/msg/Ctd", "ctd_link")
ALTITUDE = Topic("altimeter/down", "sensor_msgs/msg/Range", "beam_down_link")
HEADROOM = Topic("altimeter/up", "sensor_msgs/msg/Range", "beam_up_link")
ECHOGRAM = Topic("echogram", "isurus/msg/Echogram")  # in the frame of either altimeter
PLANKTON = Topic("plankton", "isurus/msg/Plankton", "camera_link")
BATTERY = Topic("battery", "sensor_msgs/msg/BatteryState", "base_link")
LEAK = Topic("leak", "std_msgs/msg/Bool")

NAV_STATE = Topic("nav/state", "isurus/msg/NavState", "map")
NAV_ODOMETRY = Topic("nav/odometry", "nav_msgs/msg/Odometry", "map")
NAV_ODOM = Topic("nav/odom", "nav_msgs/msg/Odometry", "odom")  # not recorded: nav/state holds it
NAV_FIX = Topic("nav/fix", "sensor_msgs/msg/NavSatFix", "base_link")
VERDICT = Topic("nav/range_verdict", "isurus/msg/RangeVerdict", "lbl_link")
ACTUATORS = Topic("actuators", "isurus/msg/Actuators", "base_link")
SIM_ACTUATORS = simulated(ACTUATORS)
HOVER_ACTUATORS = Topic("hover_actuators", "isurus/msg/HoverActuators", "base_link")
GLIDER_ACTUATORS = Topic("glider_actuators", "isurus/msg/GliderActuators", "base_link")
HANDLED = Topic("sim/handled", "std_msgs/msg/Bool")
TRUTH = Topic("truth/state", "isurus/msg/VehicleState", "map")
TRUTH_ODOMETRY = Topic("truth/odometry", "nav_msgs/msg/Odometry", "map")

SMOOTHED_PATH = Topic("smoother/path", "nav_msgs/msg/Path", "map", latched=True)
REALTIME_PATH = Topic("smoother/realtime_path", "nav_msgs/msg/Path", "map", latched=True)
TRACK = Topic("smoother/track", "isurus/msg/Track", "map", latched=True)
ELLIPSES = Topic("smoother/ellipses", "visualization_msgs/msg/MarkerArray", "map", latched=True)
BEACONS = Topic("smoother/beacons", "visualization_msgs/msg/MarkerArray", "map", latched=True)
CHART = Topic("smoother/chart", "visualization_msgs/msg/MarkerArray", "map", latched=True)
UNCERTAINTY = Topic("smoother/uncertainty", "visualization_msgs/msg/MarkerArray", "map", latched=True)
REPLAY = Topic("smoother/replay", "visualization_msgs/msg/MarkerArray", "map")
GOAL = Topic("autopilot/goal", "visualization_msgs/msg/MarkerArray", "map", latched=True)
CLICKED_GOAL = Topic("goal_pose", "geometry_msgs/msg/PoseStamped", "map")
VIEW_WORLD = Topic("view/world", "visualization_msgs/msg/MarkerArray", "map", latched=True)
VIEW_VEHICLE = Topic("view/vehicle", "visualization_msgs/msg/MarkerArray", "map")

VIEWED_FRAME = "view/base_link"  # the vehicle as it is drawn, which in a simulation is the true one

MISSION = Topic("mission", "std_msgs/msg/String", latched=True)  # the mission file's text
TF = Topic("/tf", "tf2_msgs/msg/TFMessage")
TF_STATIC = Topic("/tf_static", "tf2_msgs/msg/TFMessage", latched=True)
DIAGNOSTICS = Topic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock")

# In the name of a topic that is likely not the vehicle's own.
ANOTHER_CRAFT = r"(^|[/_])(boat|ship|buoy|escort|topside|beacons?)\d*($|[/_])"

NAV_OUTPUTS = (NAV_STATE, NAV_ODOMETRY, NAV_FIX, VERDICT, KNOWN_POSITION)
TRUTHS = (TRUTH, TRUTH_ODOMETRY)
SMOOTHER_OUTPUTS = (SMOOTHED_PATH, REALTIME_PATH, TRACK, ELLIPSES, BEACONS)
