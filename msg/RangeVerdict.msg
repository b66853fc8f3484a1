# What the live filter made of one LblRange.

std_msgs/Header header  # stamp: that of the range
string beacon
float64 range           # m, slant, as measured
float64 residual        # m, measured minus predicted; NaN if there was no prediction
bool accepted
string reason           # one snake_case word; later releases may add more
