format: 1
plan:
- {north: 1900.0, east: 0.0}
cruise_speed: 1.5
undulation: {shallow: 3.0, deep: 45.0, pitch_deg: 20.0}
seabed_clearance: 8.0
battery_return: {reserve: 0.15}
origin: {latitude: 63.45, longitude: 10.35}
sound_speed: 1485.0
sound_speed_sigma: 10.0
start: {north: 0.0, east: 0.0, sigma: 1.0}
beacons:
- {id: B1, north: 250.0, east: 450.0, depth: 35.0, sigma: 1.0, turnaround: 0.05}
- {id: B2, north: 950.0, east: -450.0, depth: 35.0, sigma: 1.0, turnaround: 0.05}
- {id: B3, north: 1650.0, east: 450.0, depth: 35.0, sigma: 1.0, turnaround: 0.05}
mounts:
  lbl: {forward: 0.6, down: 0.1}
  ctd: {forward: 0.85}
  echosounder: {forward: 0.3}
  camera: {forward: 0.7}
