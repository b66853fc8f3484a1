# One scan of a CTD, without correction for lag. A channel that is missing is NaN.

std_msgs/Header header  # stamp: when the scan was taken
float64 temperature     # degrees Celsius, in situ, ITS-90
float64 conductivity    # S/m
float64 pressure_dbar   # dbar, of the sea alone: 0 in air
