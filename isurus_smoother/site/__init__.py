"""Several dives of one site: the seabed that they sounded, the checks between them, and the one map."""
