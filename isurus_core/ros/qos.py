"""The qualities of service that the nodes use."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Reliable publishers serve both kinds of subscriber, and best-effort subscribers hear both kinds of publisher.
LIVE_OUT = QoSProfile(depth=100)
LIVE_IN = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
NEWEST_IN = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_BY_MANY = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# Transient-local, so that a subscription which discovery matches late has still missed nothing.
LOCKSTEP = QoSProfile(depth=2000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
