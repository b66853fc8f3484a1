# An undulating section, 1,900 m north through a temperature front, with the whole payload on. The front
# changes the sound speed along the way, so a chain of beacons keeps every range short.
origin: {latitude: 63.45, longitude: 10.35}
declination_deg: 0  # its compass gives true headings
sound_speed: 1485
sound_speed_sigma: 10
start: {north: 0, east: 0, sigma: 1}
beacons:
- {id: B1, north: -50, east: 200, depth: 35, sigma: 1, turnaround: 0.05}
- {id: B2, north: 350, east: -200, depth: 35, sigma: 1, turnaround: 0.05}
- {id: B3, north: 750, east: 200, depth: 35, sigma: 1, turnaround: 0.05}
- {id: B4, north: 1150, east: -200, depth: 35, sigma: 1, turnaround: 0.05}
- {id: B5, north: 1550, east: 200, depth: 35, sigma: 1, turnaround: 0.05}
- {id: B6, north: 1950, east: -200, depth: 35, sigma: 1, turnaround: 0.05}
mounts:
  lbl: {forward: 0.6, down: 0.1}
  echosounder: {forward: 0.3}
  ctd: {forward: 0.85}
  camera: {forward: 0.7}
plan: [{north: 1900, east: 0}]
cruise_speed: 1.5
undulation: {shallow: 3, deep: 45, pitch_deg: 20}
seabed_clearance: 8
battery_return: {reserve: 0.15}

simulation:
  vehicle: survey
  ocean:
    seabed:
      depth: 72
      slope_deg: -0.3
      ridges: [{amplitude: 2, wavelength: 330, bearing_deg: 20}]
      mounds: [{north: 1380, east: 30, radius: 130, height: 24}]
    current: {north: 0.05, east: 0.2, decay_depth: 30, tides: [{north: 0.08, east: 0.03}]}
    fields:
      temperature:
        value: 12
        thermocline: {depth: 18, thickness: 6, change: -4}
        front: {north: 950, east: 0, width: 200, change: -2.5, decay_depth: 30}
      salinity:
        value: 33.2
        thermocline: {depth: 18, thickness: 12, change: 1.0}
        front: {north: 950, east: 0, width: 200, change: 0.6, decay_depth: 30}
      calanus:
        value: 20
        layers:
        - {peak: 2000, depth: 24, thickness: 4}
        - {peak: 12000, depth: 22, thickness: 5, patch: {north: 1000, east: 0, radius: 200}}
      cod:
        layers: [{peak: 0.003, height: 6, thickness: 2.5, patch: {north: 700, east: 0, radius: 220}}]
  sensors:
    lbl: {period: 4, interrogation: common, max_range: 700}
    ctd: {rate: 10, thermal_mass: 0.03}
    camera: {field: calanus}
    echosounder:
      max_range_down: 80
      max_range_up: 50
      echogram:
        scatterers: [{field: calanus, kind: copepod, length: 0.0025}, {field: cod, kind: fish, length: 0.5}]
