"""Topics, message definitions, their conversion to and from samples, and the bag writer. None of it needs ROS."""
