# Nine minutes of inspection by a small ROV with a DVL, under a boat's USBL. It dives on the spot, stops at each
# corner, holds at two, turns on the spot, and flies one leg sideways.
platform: hovering
origin: {latitude: 40.64, longitude: -8.79}
beacons:
- {id: BOAT, moving: true, depth: 2, turnaround: 0.05, mount: {forward: -1.5, starboard: 1.2, down: 4.5}}
mounts:
  usbl: {down: -0.1}
  gnss: {down: -0.2}
  dvl: {forward: -0.15, down: 0.15}
start: {north: 0, east: 0, sigma: 2}
cruise_depth: 12
plan:
- {north: 0, east: 0}
- {north: 0, east: 40, hold: 40}
- {north: 0, east: 40, heading_deg: 180, hold: 10}
- {north: 25, east: 40, heading_deg: 90, speed: 0.25}
- {north: 25, east: 0, depth: 15}
- {north: 0, east: 0, depth: 8}
- {north: 0, east: 0, depth: 0, surface: true}

simulation:
  vehicle: rov
  truth: {speed_factor_sigma: 0.08, compass_bias_sigma_deg: 2, compass_deviation_sigma_deg: 1}
  ocean:
    seabed: {depth: 20}
    current: {north: -0.15, east: 0.05, decay_depth: 30}
  craft:
    BOAT: {motion: anchored, north: 5, east: -15, radius: 15, heading_deg: 345}
  sensors:
    usbl: {period: 2}
    dvl: {}
