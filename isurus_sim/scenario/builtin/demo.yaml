# Six minutes: four short lines inside three beacons.
origin: {latitude: 40.64, longitude: -8.79}
sound_speed_sigma: 2
start: {north: 0, east: -20, sigma: 1}
beacons:
- {id: B1, north: -150, east: -100, depth: 12, sigma: 0.3, turnaround: 0.05}
- {id: B2, north: -150, east: 180, depth: 13, sigma: 0.3, turnaround: 0.05}
- {id: B3, north: 110, east: 40, depth: 11, sigma: 0.3, turnaround: 0.05}
lawnmower: {north: 0, east: 0, bearing_deg: 90, length: 70, width: 60, spacing: 20}
cruise_depth: 4

simulation:
  vehicle: isurus
  ocean:
    seabed: {depth: 15}
    current: {north: -0.2, east: 0.05}
  sensors:
    lbl: {outliers: 0.03}
