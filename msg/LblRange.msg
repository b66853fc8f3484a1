# One beacon's answer to one ping, published when it arrives. No answer, no message.

uint8 TWO_WAY_TIME=0    # s, from the ping to the answer's arrival, the beacon's turnaround included
uint8 ONE_WAY_TIME=1    # s, from the beacon to the vehicle, between synchronised clocks
uint8 RANGE=2           # m, slant, computed with the mission's sound speed; it holds at the stamp

std_msgs/Header header  # stamp: when the ping was sent (by the beacon, if one-way); frame_id: our transducer
string beacon           # the id in the mission file
uint8 kind              # one of the constants above; any other is rejected with a reason
float64 value           # in the kind's unit
float64 sigma           # one standard deviation, in the kind's unit; 0 or NaN if unknown
                        # For a moving beacon it includes the error of beacon_position.

bool has_beacon_position             # false for a beacon that stays where the mission puts it
geometry_msgs/Point beacon_position  # m, in map (east, north, up), when the beacon answered
