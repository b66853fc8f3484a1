"""The simulated vehicle, its ocean and its sensors."""
