"""The `isurus` command, and studies that need both simulator and smoother."""
