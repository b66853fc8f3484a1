"""The seabed as an aid, for the live filter, the smoother and the plan alike. A place is north + i east."""
