"""ROS 1 and ROS 2 bags, read in one pass from front to back, so that a missing index loses nothing."""

from isurus_core.readers.bags.bag import Bag, holds_bag, read_bag
from isurus_core.readers.bags.channel import Channel, Wanted

__all__ = ["Bag", "Channel", "Wanted", "holds_bag", "read_bag"]
