# In a lock-step simulation: how far one node has come. Messages on different topics can overtake each other, so it
# says how many there are to wait for.

std_msgs/Header header  # stamp: the time of the last tick finished
uint64 ticks            # how many it has finished
bool last               # it will publish nothing more
string[] topics         # relative names
uint64[] counts         # how many messages it has published on each since the run began
