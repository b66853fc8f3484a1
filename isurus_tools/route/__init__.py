"""`isurus route`: from an area drawn on a map to a mission that surveys it."""
