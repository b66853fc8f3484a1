"""Samples put in their place: the CTD, soundings, echograms, plankton, and any other series in time."""
