# The propeller's measured speed.

std_msgs/Header header  # stamp: when it was measured
float64 rpm             # revolutions per minute; positive drives the vehicle forward
