"""The nodes of the simulator."""
