# Commands to a buoyancy glider, which hold until the next. With all at 0, it floats up.

std_msgs/Header header  # stamp: when the command was given
float64 rudder          # rad; positive turns to starboard, so it raises the compass heading
float64 ballast         # from 0, the most buoyant, through 0.5, neutral, to 1, the heaviest
float64 trim            # the sliding mass, from -1, aft, to 1, forward, which puts the nose down
uint8 phase             # one of the constants of Actuators
uint32 waypoint         # the one being steered for, counted from 0 along the whole route
