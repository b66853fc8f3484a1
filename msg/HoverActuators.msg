# Commands to a hovering vehicle, which hold until the next. With all at 0, every thruster is still.

std_msgs/Header header  # stamp: when the command was given
float64 forward         # from -1 to 1, as are the next three
float64 left
float64 up
float64 yaw             # positive turns to port
uint8 phase             # one of the constants of Actuators
uint32 waypoint         # the one being steered for, counted from 0 along the whole route
