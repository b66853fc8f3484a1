"""Dives that help each other, and the seabed as an aid."""
