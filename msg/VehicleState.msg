# The true state of a simulated vehicle's base_link. No estimator reads it.

std_msgs/Header header        # frame_id: map (east, north, up)
geometry_msgs/Point position  # m; z is minus the depth
float64 roll                  # rad, REP 103: positive is starboard down
float64 pitch                 # rad, positive is nose down
float64 yaw                   # rad, anticlockwise from true east
geometry_msgs/Twist twist     # m/s over the ground and rad/s, in base_link (forward, left, up)
float64[2] current            # m/s at the vehicle: towards east, north
float64 rpm                   # as the propeller turns and the fins stand; the signs are those of Actuators
float64 rudder                # rad
float64 dive                  # rad
float64 power                 # W, propulsion and hotel load
float64 energy_used_wh        # Wh, since the start
