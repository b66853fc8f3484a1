"""The full method, causally: a bank of Kalman filters that differ in which measurements they believe."""
