"""After the dive: smoothing, georeferencing, exports and the report."""
