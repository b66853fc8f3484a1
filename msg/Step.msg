# In a lock-step simulation: one node has finished one tick. Messages on different topics can overtake each other,
# so it says how many there are to wait for.

std_msgs/Header header  # stamp: the tick's time
uint64 tick             # counted from 0
bool last               # the run ends with this tick
string[] topics         # relative names
uint64[] counts         # how many messages the node has published on each since the run began
