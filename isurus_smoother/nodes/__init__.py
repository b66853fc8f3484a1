"""The node that shows a smoothed recording."""

from isurus_core.threads import keep_to_one_thread

keep_to_one_thread()  # here, since a node imports NumPy before its `main` runs
