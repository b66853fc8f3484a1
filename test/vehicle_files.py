"""Small files as gliders and ArduSub save them, written from the formats' descriptions."""

import struct
from datetime import datetime, timezone

import lz4.block
import numpy as np

START_S = 1_655_236_800.0  # 14 June 2022, 20:00 UTC
LATITUDE, LONGITUDE = 48.65, -123.5
DIVE_S = 1800.0  # of which the first 300 are afloat


def depth_at(time_s):
    """Exactly 0 afloat, and 100 m at the deepest."""
    return np.clip(100 - np.abs((time_s - START_S) % DIVE_S - 1050) / 7.5, 0, None)


def pitch_deg_at(time_s):
    return np.where((time_s - START_S) % DIVE_S < 1050, -26.0, 26.0)


def heading_deg_at(time_s):
    return 90 + 5 * np.sin((time_s - START_S) / 100)


def longitude_at(time_s):
    return LONGITUDE + (time_s - START_S) * 4e-6


def ddmm(degrees):
    return np.sign(degrees) * (np.abs(degrees) // 1 * 100 + np.abs(degrees) % 1 * 60)


FLIGHT = {
    "c_battpos": (4, "in"),
    "m_depth": (4, "m"),
    "m_gps_lat": (8, "lat"),
    "m_gps_lon": (8, "lon"),
    "m_gps_status": (1, "enum"),
    "m_heading": (4, "rad"),
    "m_lat": (8, "lat"),
    "m_lon": (8, "lon"),
    "m_pitch": (4, "rad"),
    "m_present_time": (8, "timestamp"),
    "m_water_vx": (4, "m/s"),
    "m_water_vy": (4, "m/s"),
}
SCIENCE = {
    "sci_flntu_chlor_units": (4, "ug/l"),
    "sci_m_disk_free": (4, "mbytes"),
    "sci_m_present_time": (8, "timestamp"),
    "sci_water_cond": (4, "s/m"),
    "sci_water_pressure": (4, "bar"),
    "sci_water_temp": (4, "degc"),
}


def sensor_list(sensors):
    lines = [f"s: T {n:4} {n:4} {size} {name} {unit}\n" for n, (name, (size, unit)) in enumerate(sensors.items())]
    return "".join([*lines, f"s: F {len(lines):4}   -1 4 u_not_logged nodim\n"]).encode()


def slocum_bytes(segment, sensors, cycles, crc, order=">", factored=True):
    tags = {
        "dbd_label": "DBD(dinkum_binary_data)file",
        "encoding_ver": 5,
        "num_ascii_tags": 11,
        "full_filename": segment,
        "mission_name": "TEST.MI",
        "fileopen_time": "Tue_Jun_14_20:00:00_2022",
        "total_num_sensors": len(sensors) + 1,
        "sensors_per_cycle": len(sensors),
        "state_bytes_per_cycle": (len(sensors) + 3) // 4,
        "sensor_list_crc": crc,
        "sensor_list_factored": int(factored),
    }
    data = ["".join(f"{key}:    {value}\n" for key, value in tags.items()).encode()]
    data += [
        b"" if factored else sensor_list(sensors),
        b"sa" + struct.pack(order + "hfd", 0x1234, 123.456, 123456789.12345),
    ]
    last = {}
    for cycle in cycles:
        states = [0 if name not in cycle else 1 if last.get(name) == cycle[name] else 2 for name in sensors]
        padded = np.reshape(states + [0] * (-len(states) % 4), (-1, 4))
        data += [b"d", bytes((padded @ [64, 16, 4, 1]).tolist())]
        for (name, (size, _)), state in zip(sensors.items(), states, strict=True):
            if state == 2:
                data.append(struct.pack(order + {1: "b", 4: "f", 8: "d"}[size], cycle[name]))
        last |= cycle
    return b"".join([*data, b"X"])


def flight_cycles(dive, start_s=START_S):
    begin_s = START_S + dive * DIVE_S
    shift_s = start_s - START_S
    # The first cycle holds every sensor's last value, however old.
    stale = {"m_gps_lat": 4700.0, "m_gps_lon": -12200.0, "m_gps_status": 0, "m_present_time": begin_s + shift_s}
    cycles = [dict.fromkeys(FLIGHT, 0) | stale]
    for step, time_s in enumerate(begin_s + np.arange(10.0, DIVE_S + 1, 10)):
        cycle = {"m_present_time": time_s + shift_s, "m_depth": float(depth_at(time_s))}
        place = float(ddmm(LATITUDE)), float(ddmm(longitude_at(time_s)))
        if step < 2:
            cycle |= {"m_gps_lat": (69696969.0, 4800.0)[step], "m_gps_lon": (69696969.0, -12300.0)[step]}
            cycle["m_gps_status"] = (2, 1)[step]
        elif step < 28:
            cycle |= {"m_gps_lat": place[0], "m_gps_lon": place[1], "m_gps_status": 0}
            cycle |= {"m_water_vx": 0.0, "m_water_vy": 0.25} if step == 5 else {}
        elif step % 30 == 2:
            cycle |= {
                "m_heading": np.radians(heading_deg_at(time_s)),
                "m_pitch": float(np.radians(pitch_deg_at(time_s))),
            }
            cycle |= {"m_lat": place[0], "m_lon": place[1]}
        cycles.append(cycle)
    return cycles


def science_cycles(dive):
    begin_s = START_S + dive * DIVE_S
    cycles = [dict.fromkeys(SCIENCE, 0) | {"sci_m_present_time": begin_s + late_s} for late_s in (0, 1)]
    for time_s in begin_s + np.arange(311.0, DIVE_S, 20):
        depth_m = float(depth_at(time_s))
        ctd = {"sci_water_cond": 3.5, "sci_water_pressure": depth_m / 9.92, "sci_water_temp": 12 - depth_m / 25}
        cycles.append({"sci_m_present_time": time_s} | ctd)
        cycles.append({"sci_m_present_time": time_s + 2, "sci_flntu_chlor_units": 1.5, "sci_m_disk_free": 9.0})
    return cycles


def compressed(data, block_bytes=512):
    blocks = [
        lz4.block.compress(data[at : at + block_bytes], store_size=False) for at in range(0, len(data), block_bytes)
    ]
    return b"".join(len(block).to_bytes(2, "big") + block for block in blocks)


def write_slocum(folder, dives=3, glider="ada", order=">", start_s=START_S):
    (folder / "cache").mkdir(parents=True, exist_ok=True)
    (folder / "cache/0A0A0A0A.CAC").write_bytes(sensor_list(FLIGHT))
    (folder / "cache/0b0b0b0b.cac").write_bytes(sensor_list(SCIENCE))
    for dive in range(dives):
        segment = f"{glider}-2022-{164 + round((start_s - START_S) / 86400)}-0-{dive}"
        flight = slocum_bytes(segment, FLIGHT, flight_cycles(dive, start_s), "0a0a0a0a", order)
        (folder / f"{segment}.sbd").write_bytes(flight)
        if start_s == START_S:
            (folder / f"{segment}.tbd").write_bytes(
                slocum_bytes(segment, SCIENCE, science_cycles(dive), "0B0B0B0B", order)
            )
    return folder


def _stamp(time_s, digits=19):
    return datetime.fromtimestamp(time_s, timezone.utc).strftime("%d/%m/%Y %H:%M:%S.%f")[:digits]


def write_seaexplorer(folder, dives=3, mission=12, declination=16, reckons=False, cell_m=0.0):
    """Each surfacing has a call from 100 to 200 s, and the row before it holds the place from its end."""
    folder.mkdir(parents=True, exist_ok=True)
    longitude = LONGITUDE - 0.01
    for dive in range(dives):
        gli = ["Timestamp;NavState;Heading;Declination;Pitch;Roll;Depth;Lat;Lon;" + "DeadReckoning;" * reckons]
        pld = ["PLD_REALTIMECLOCK;NAV_DEPTH;FLBBCD_CHL_SCALED;LEGATO_CONDUCTIVITY;LEGATO_TEMPERATURE;LEGATO_PRESSURE;"]
        for into_s in np.r_[0:101:20, 200:DIVE_S:20]:
            time_s = START_S + dive * DIVE_S + into_s
            depth_m = float(depth_at(time_s))
            afloat = into_s < 300
            fixed = afloat and into_s >= 40
            if fixed or reckons:
                longitude = longitude_at(time_s + 100 * (into_s == 100))
            state = 116 if afloat else 100 if into_s < 1050 else 117
            gli.append(
                f"{_stamp(time_s)};{state};{heading_deg_at(time_s):.2f};{declination};{pitch_deg_at(time_s):.2f};1.50;"
                f"{depth_m + cell_m:.1f};{ddmm(LATITUDE):.3f};{ddmm(longitude):.3f};" + f"{int(not fixed)};" * reckons
            )
            pld.append(
                f"{_stamp(time_s + 0.25, 23)};{depth_m:.3f};;35.0;{12 - depth_m / 25:.4f};{depth_m * 1.008:.2f};"
            )
            pld.append(f"{_stamp(time_s + 0.75, 23)};{depth_m:.3f};{'9999.00' if afloat else '0.5'};;;;")
        for kind, lines in ("gli", gli), ("pld1", pld):
            (folder / f"sea035.{mission}.{kind}.sub.{dive + 9}").write_text("\n".join(lines) + "\n")
    return folder


def write_netcdf(path, variables, form="NETCDF4", **attributes):
    """Each variable is its dimension or None, its values, and its attributes."""
    import netCDF4

    with netCDF4.Dataset(path, "w", format=form) as file:
        file.setncatts(attributes)
        for name, (dimension, values, about) in variables.items():
            values = np.asarray(values)
            if dimension and dimension not in file.dimensions:
                file.createDimension(dimension, len(values))
            fill = {"fill_value": -9999.0} if values.dtype == float else {}
            variable = file.createVariable(name, values.dtype, (dimension,) if dimension else (), **fill)
            variable.setncatts(about)
            variable[...] = np.ma.masked_invalid(values) if fill else values
    return path


def write_seaglider(folder, dives=3, glider=5):
    folder.mkdir(parents=True, exist_ok=True)
    for dive in range(dives):
        begin_s = START_S + dive * DIVE_S
        time_s = begin_s + np.arange(305.0, DIVE_S, 15)
        fix_s = begin_s + np.array([60, 280, DIVE_S + 60])
        depth_m = depth_at(time_s)
        rows = {
            "time": time_s,
            "eng_head": heading_deg_at(time_s),
            "eng_pitchAng": pitch_deg_at(time_s),
            "eng_rollAng": 0 * time_s,
            "depth": depth_m,
            "pressure": depth_m * 1.008,
            "temperature_raw": 12 - depth_m / 25,
            "conductivity_raw": 3.5 + 0 * time_s,
            "north_displacement": 0 * time_s,
            "east_displacement": 4 + 0 * time_s,
            "eng_vbdCC": 0 * time_s,
        }
        fixes = {"log_gps_time": fix_s, "log_gps_lat": [LATITUDE] * 3, "log_gps_lon": longitude_at(fix_s)}
        numbers = {"magnetic_variation": -8.8, "depth_avg_curr_north": 0.1, "depth_avg_curr_east": -0.2}
        variables = {name: ("gps_info", values, {}) for name, values in fixes.items()}
        variables |= {name: (None, value, {}) for name, value in numbers.items()}
        variables["GPS2_qc"] = "string_1", np.array([b"4" if dive == 1 else b"1"]), {}
        variables |= {name: ("sg_data_point", values, {}) for name, values in rows.items()}
        variables["aa4831_time"] = "aa4831_data_point", time_s[::2] + 1, {}
        variables["aa4831_O2"] = "aa4831_data_point", 250 + 0 * time_s[::2], {"units": "micromoles/L"}
        path = folder / f"p{glider:03}{dive + 1:04}.nc"
        write_netcdf(path, variables, "NETCDF3_CLASSIC", glider=glider, mission=1)
    return folder


def tlog_bytes(seconds=60, start_s=START_S, boat=False, east_deg_per_s=6.8e-6):
    """A vehicle 5 m down, at 0.5 m/s. Every other packet arrives 80 ms late."""
    from pymavlink.dialects.v20 import ardupilotmega as dialect

    sub, driver, other = (dialect.MAVLink(None, *source) for source in ((1, 1), (255, 220), (2, 1)))
    packets = [(0, sub, sub.heartbeat_encode(12, 3, 0, 0, 0))]
    for name, value in (b"COMPASS_DEC", 0.27), (b"BARO2_GND_PRESS", 101000.0), (b"BARO_SPEC_GRAV", 1.025):
        packets.append((0, sub, sub.param_value_encode(name, value, 9, 3, 0)))
    for tick in range(seconds * 5):
        time_s = tick / 5
        boot_ms = 700_000 + tick * 200
        late_s = time_s + 0.08 * (tick % 2)
        east = round((LONGITUDE + tick // 5 * east_deg_per_s) * 1e7)
        fix = (0, 0, 253, 0, 0, 3 * (tick >= 5), round(LATITUDE * 1e7), east, 0, 1, 1, 0, 0, 0, 0, 0, 0, 9)
        packets += [
            (late_s, sub, sub.attitude_encode(boot_ms, 0.0, 0.0, np.pi / 2 + 0.01 * np.sin(time_s), 0, 0, 0)),
            (late_s, sub, sub.scaled_pressure_encode(boot_ms, 990.0, 0, 3000)),
            (late_s, sub, sub.scaled_pressure2_encode(boot_ms, 1010 + 5 * 100.52, 0, 1250)),
            (time_s, driver, driver.gps_input_encode(*fix)),
            (
                time_s,
                driver,
                driver.vision_position_delta_encode(0, 200_000, [0] * 3, [0.1, -0.002 * (tick % 3), 0], 90),
            ),
            (time_s, driver, driver.distance_sensor_encode(0, 20, 5000, 350, 0, 1, 25, 0)),
            (time_s, driver, driver.distance_sensor_encode(0, 20, 5000, 900, 0, 2, 0, 0)),
        ]
        packets += [
            (time_s, other, other.attitude_encode(boot_ms + each, 0, 0, 3.0, 0, 0, 0)) for each in (1, 2) * boat
        ]
    return b"".join(struct.pack(">Q", round((start_s + at_s) * 1e6)) + each.pack(link) for at_s, link, each in packets)


def dataflash_bytes(seconds=60, week=0):
    """The same dive."""
    layouts = {
        "PARM": ("QNf", "TimeUS,Name,Value", "<Q16sf"),
        "ATT": ("QccC", "TimeUS,Roll,Pitch,Yaw", "<QhhH"),
        "BARO": ("QBfc", "TimeUS,I,Press,Temp", "<QBfh"),
        "GPS": ("QBBIHLL", "TimeUS,I,Status,GMS,GWk,Lat,Lng", "<QBBIHii"),
        "VISO": ("Qfffff", "TimeUS,dt,PosDX,PosDY,PosDZ,conf", "<Qfffff"),
        "RFND": ("QBCBB", "TimeUS,Instance,Dist,Stat,Orient", "<QBHBB"),
    }
    data = [
        b"\xa3\x95\x80"
        + struct.pack("<BB4s16s64s", number, 3 + struct.calcsize(code), name.encode(), types.encode(), titles.encode())
        for number, (name, (types, titles, code)) in enumerate(layouts.items())
    ]

    def add(name, *values):
        data.append(b"\xa3\x95" + bytes([list(layouts).index(name)]) + struct.pack(layouts[name][2], *values))

    for name, value in (
        (b"BARO_PRIMARY", 1),
        (b"BARO2_GND_PRESS", 101000),
        (b"BARO_SPEC_GRAV", 1.025),
        (b"GPS_TYPE", 14),
    ):
        add("PARM", 0, name, value)
    for tick in range(seconds * 5):
        time_us = 700_000_000 + tick * 200_000
        add("ATT", time_us, 0, 0, 9000 + round(57 * np.sin(tick / 5)))
        add("BARO", time_us, 0, 99000, 3000)
        add("BARO", time_us, 1, 101000 + 5 * 10052, 1250)
        add(
            "GPS", time_us, 0, 3, tick * 200, week, round(LATITUDE * 1e7), round((LONGITUDE + tick // 5 * 6.8e-6) * 1e7)
        )
        add("VISO", time_us, 0.2, 0.1, -0.002 * (tick % 3), 0, 90)
        add("RFND", time_us, 0, 350, 4, 25)
    return b"".join(data)
