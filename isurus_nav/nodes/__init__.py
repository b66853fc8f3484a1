"""The nodes that run on a vehicle."""
