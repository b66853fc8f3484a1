"""What every node builds on. With the `nodes` packages, this is all that imports ROS."""
