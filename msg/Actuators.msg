# Commands to the vehicle, which hold until the next.

uint8 UNKNOWN=0         # an autopilot need not say what it is doing
uint8 WAITING=1         # for a first position
uint8 SURVEY=2
uint8 SURFACING=3       # for a GNSS fix
uint8 RETURNING=4       # because of the battery
uint8 FLOATING=5        # propeller stopped: the estimate is stale or too uncertain
uint8 DONE=6            # the mission is over, and a simulation ends

std_msgs/Header header  # stamp: when the command was given
float64 rudder          # rad; positive turns to starboard, so it raises the compass heading
float64 dive            # rad; positive is nose down
float64 rpm             # of the propeller; positive drives forward
uint8 phase             # one of the constants above; take any other as UNKNOWN
uint32 waypoint         # the one being steered for, counted from 0 along the whole route
