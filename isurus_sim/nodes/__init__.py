"""The nodes of the simulator."""

from isurus_core.threads import keep_to_one_thread

keep_to_one_thread()  # here, since a node imports NumPy before its `main` runs
