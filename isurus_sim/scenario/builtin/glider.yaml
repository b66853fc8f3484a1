# Three hours of a glider's yos between 5 and 90 m, round two corners. It surfaces each hour and at each waypoint, where
# the wind blows it along and it logs no attitude. The current is sheared, and turns with the tide.
platform: glider
origin: {latitude: 40.64, longitude: -9.2}
start: {north: 0, east: 0, sigma: 2}
plan:
- {north: 0, east: -1000, surface: true}
- {north: -1400, east: -1100}
undulation: {shallow: 5, deep: 90}
mounts:
  gnss: {forward: -0.8, down: -0.3}
  ctd: {forward: 0.1}

simulation:
  vehicle: glider
  truth: {speed_factor_sigma: 0.08, compass_bias_sigma_deg: 2, compass_deviation_sigma_deg: 1}
  ocean:
    seabed: {depth: 140}
    current:
      north: -0.15
      east: 0.04
      decay_depth: 70
      tides: [{north: -0.04, east: 0.06, phase_deg: 90}]
    wind: {north: -5, east: 4}
    fields:
      temperature: {value: 17, gradient: -0.01, thermocline: {depth: 30, thickness: 15, change: -3.5}}
      salinity: {value: 35.6, gradient: 0.003}
  sensors:
    compass: {noise_deg: 1, tilt_noise_deg: 0.3}
    depth: {noise: 0.05, resolution: 0.01}
    gnss: {rate: 0.2, noise: 1.5, slow_error: 2, acquisition: 20}
    ctd: {rate: 0.5}
