"""Locates beacons from a boat's pings and GNSS."""
