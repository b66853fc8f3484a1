# The live estimate of base_link. Unlike nav/odometry it is also published before the filter has a position:
# position and position_covariance are then NaN in x and y. The angles, or z, are NaN while their sensor is silent.

std_msgs/Header header          # stamp: the instant estimated; frame_id: map (east, north, up)
geometry_msgs/Point position    # m; z is minus the depth
float64 roll                    # rad, REP 103: positive is starboard down
float64 pitch                   # rad, positive is nose down
float64 yaw                     # rad, anticlockwise from true east, calibrated
float64[4] position_covariance  # m^2, of x and y, row-major
float64[2] velocity             # m/s over the ground: east, north
float64 water_speed             # m/s, forward through the water
float64[2] current              # m/s: towards east, north
float64[2] odom_position        # m, x and y in odom, which drifts and never jumps
