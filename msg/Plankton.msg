# The particles that a camera counted in the frames since its last message.

std_msgs/Header header  # stamp: that of the last frame
float64 volume          # m^3, imaged in those frames together
float32[] size_edges    # m, equivalent circular diameter, rising; one more than there are counts
uint32[] counts         # between each edge and the next
