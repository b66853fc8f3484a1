# A whole dive's estimate of base_link, thinned for display. The files of `isurus smooth` hold every pose.

std_msgs/Header header    # stamp: that of the last pose; frame_id: map (east, north, up)
string method             # the estimator, as `isurus smooth --method` names it
float64 origin_latitude   # degrees, WGS 84, where map touches the ellipsoid; NaN if unknown
float64 origin_longitude
geometry_msgs/PoseWithCovarianceStamped[] poses  # only the covariance of x and y is estimated; the rest is 0
