import math
import random
from collections import Counter
from functools import reduce

import pynmea2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isurus_core.errors import InputError
from isurus_core.mission import dump_mission, parse_mission
from isurus_core.mission.hardware import MicroModemKeys, NmeaKeys, Sbe49Keys, Tcm2Keys
from isurus_core.payload import AltitudeSample
from isurus_core.samples import AttitudeSample, GnssSample, RangeKind
from isurus_core.vehicle import DopFix
from isurus_nav.instruments import make_link, make_protocol
from isurus_nav.instruments.protocol import BadLineError

MISSION = parse_mission("""
beacons:
- {id: A, north: 0, east: 0, turnaround: 0.05}
- {id: B, north: 0, east: 500, turnaround: 0.05}
""")


def framed(body):
    return f"${body}*{reduce(lambda total, each: total ^ ord(each), body, 0):02X}"


def degrees(sample):
    return pytest.approx([math.degrees(angle) for angle in sample[1:]])


def pinging(mission=MISSION, setting="50", **keys):
    modem = make_protocol(MicroModemKeys(**keys), mission)
    modem.command(0.0)
    modem.parse(framed(f"CACFG,TAT,{setting}"), 0.1)
    return modem, modem.command(10.0)


def test_the_modem_is_not_pinged_until_it_confirms_its_turnaround():
    modem = make_protocol(MicroModemKeys(), MISSION)
    assert [modem.command(now_s) for now_s in (0.0, 0.5, 1.0)] == [
        b"$CCCFG,TAT,50*06\r\n",
        b"",
        b"$CCCFG,TAT,50*06\r\n",
    ]
    assert "not confirmed" in modem.problem


def test_the_pings_are_those_of_other_drivers():
    assert pinging(timeout=1.383)[1] == b"$CCPDT,1,1,0,0,1383,1,1,0,0*65\r\n"
    narrow = pinging(reply_hz=(25000, 27000), pulse_ms=3, timeout=2.0)[1]
    assert narrow == b"$CCPNT,26000,3,3,2000,25000,27000,0,0,1*63\r\n"


@pytest.mark.parametrize(
    ("line", "ranges_m"),
    [
        ("$SNTTA,0.3333,0.4667,,,120000.00*5E", {"A": 500, "B": 700}),
        ("$SNTTA,,0.4667,,,120002.00*42", {"B": 700}),
        ("$SNTTA,,,,,120004.00*59", {}),
    ],
)
def test_replies_are_matched_by_position_and_stamped_with_the_ping(line, ranges_m):
    modem, _ = pinging()
    modem.parse(framed("SNPDT,1,1,0,0,1800,1,1,0,0"), 10.02)
    ranges = modem.parse(line, 11.0)
    assert {each.beacon: (each.value - 0.05) / 2 * 1500 for each in ranges} == pytest.approx(ranges_m, abs=0.1)
    assert all((each.time_s, each.kind) == (10.02, RangeKind.TWO_WAY_TIME) for each in ranges)
    assert (modem.problem, modem.command(11.9), modem.command(12.0)[:6]) == ("", b"", b"$CCPDT")


def test_a_modem_that_keeps_another_turnaround_is_named_and_biases_nothing():
    modem, _ = pinging(setting="20")
    (heard,) = modem.parse(framed("SNTTA,0.3483,,,,120000.00"), 11.0)
    assert (heard.value - 0.05) / 2 * 1500 == pytest.approx(500, abs=0.1)
    assert "20 ms, but the mission has 50 ms for A" in modem.problem


def test_a_modem_that_reboots_or_stops_answering_is_set_up_again():
    modem, _ = pinging()
    modem.parse(framed("CAREV,120000,INIT,2.0.27690"), 10.5)
    assert modem.command(10.6).startswith(b"$CCCFG")
    modem, _ = pinging()
    sent = [modem.command(10 + tenths / 10)[:6] for tenths in range(100)]
    assert [each for each in sent if each][:3] == [b"$CCPDT", b"$CCPDT", b"$CCCFG"]


def test_more_than_four_beacons_are_pinged_in_turn():
    mission = parse_mission("beacons:\n" + "".join(f"- {{id: B{n}, north: {n}, east: 0}}\n" for n in range(6)))
    with pytest.raises(InputError, match="hears 4 beacons"):
        make_protocol(MicroModemKeys(), mission)
    modem, _ = pinging(mission, "0", reply_hz=tuple(range(21000, 27000, 1000)))
    assert [each.beacon for each in modem.parse(framed("SNTTA,0.1,,,0.2,0"), 11.0)] == ["B0", "B3"]
    assert b",25000,26000,0,0,1*" in modem.command(12.0)
    assert [each.beacon for each in modem.parse(framed("SNTTA,,0.1,,,0"), 13.0)] == ["B5"]


def test_tcm2_words():
    compass = make_protocol(Tcm2Keys(), MISSION)
    assert degrees(compass.parse("$C328.3P28.4R-12.4X55.11Y12.33Z-18.43T22.3E001*29", 0)[0]) == [328.3, 28.4, -12.4]
    assert "distortion" in compass.problem
    assert degrees(compass.parse("$C90.0P-2.5R1.0*7D", 0)[0]) == [90, -2.5, 1]
    assert compass.problem == ""
    assert degrees(compass.parse("$HCHDM,182.3,M*21", 0)[0]) == [182.3, 0, 0]
    assert compass.parse(framed("C10.0P50.0R0.0E002"), 0) == []
    assert compass.parse(":", 0) is None
    with pytest.raises(BadLineError, match="degrees"):
        compass.parse(framed("C0160P12R-3"), 0)  # mils


def test_a_silent_instrument_is_woken_and_a_streaming_one_is_left_alone():
    compass = make_protocol(Tcm2Keys(), MISSION)
    assert [compass.command(0.0), compass.command(1.0)] == [b"go\r", b""]
    compass.parse("$C90.0P-2.5R1.0*7D", 2.5)
    assert [compass.command(4.0), compass.command(6.0)] == [b"", b"go\r"]


@pytest.mark.parametrize(
    "line", ["23.7658, 0.00019, 0.062", " 23.7658,  0.00019,    0.062,   0.0125, 1492.967", "3385C40F42FE0186DE"]
)
def test_sbe49_scans(line):
    ctd = make_protocol(Sbe49Keys(), MISSION)
    assert ctd.parse(line, 5.0)[0] == pytest.approx((5.0, 23.7658, 0.00019, 0.062))
    ctd.restart()
    assert ctd.parse("3.7658, 0.00019, 0.062", 5.0) is None
    with pytest.raises(BadLineError):
        ctd.parse("23.7658, 0.0019, 0.062", 5.0)


def test_nmea_sentences():
    nmea = make_protocol(NmeaKeys(), MISSION)
    assert nmea.parse("$YXXDR,A,-2.5,D,PTCH,A,1.0,D,ROLL*76", 0) == []
    assert degrees(nmea.parse("$HCHDG,92.1,,,2.1,W*02", 0)[0]) == [90, -2.5, 1]
    assert degrees(nmea.parse("$HEHDT,90.0,T*16", 10)[0]) == [90, 0, 0]
    assert nmea.parse("$HCHDG,92.1,,,2.1,W*02", 11) is None
    assert nmea.parse("$SDDPT,12.3,0.0,100.0*64", 1) == [AltitudeSample(1, 12.3)]
    fix = "GPGGA,120000.00,4038.4000,N,00846.8000,W,1,08,1.0,0.2,M,53.0,M,,"
    assert nmea.parse(framed(fix), 1)[0] == pytest.approx((1, 40.64, -8.78, 1.5))
    assert math.isnan(nmea.parse(framed(fix.replace("W,1", "W,6")), 1)[0].latitude_deg)


def test_a_declination_in_the_mission_is_not_applied_twice():
    nmea = make_protocol(NmeaKeys(), parse_mission("declination_deg: -2.1"))
    assert degrees(nmea.parse("$HCHDG,92.1,,,2.1,W*02", 0)[0]) == [92.1, 0, 0]
    assert degrees(nmea.parse("$HEHDT,90.0,T*16", 10)[0]) == [92.1, 0, 0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("merrimac", {AttitudeSample: 447, DopFix: 47, AltitudeSample: 48}),  # twice, DBT comes with no DPT before it
        ("nbp1406_gyro", {AttitudeSample: 500}),
        ("nbp1406_seapath", {AttitudeSample: 100, DopFix: 100}),
        ("plaka", {AltitudeSample: 125}),  # its headings are all empty
    ],
)
def test_every_line_of_a_real_log_is_parsed_or_ignored(shared_data, name, expected):
    lines = [line for line in (shared_data / "nmea" / f"{name}.log").read_text().splitlines() if line.strip()]
    link, kinds = make_link(NmeaKeys(), MISSION, "loop://"), Counter()
    for number, line in enumerate(lines):
        for reading in link.feed(f"{line}\r\n".encode(), number / 20):
            kinds[type(reading)] += 1
            theirs = pynmea2.parse(line[line.index("$") :])
            if isinstance(reading, GnssSample):
                assert reading[1:3] == pytest.approx((theirs.latitude, theirs.longitude), abs=1e-10)
            elif isinstance(reading, AttitudeSample):
                true_deg = float(theirs.heading) + float(getattr(theirs, "variation", 0))
                assert math.degrees(reading.heading_rad) == pytest.approx(true_deg)
    garbled = sum(line.count("$") > 1 for line in lines)  # one talker of merrimac's runs its sentences together
    assert link.counts["bad"] == garbled, link.last_bad_line
    assert link.counts["parsed"] + link.counts["ignored"] == len(lines) - garbled
    assert kinds == expected


SOUND = [
    (Tcm2Keys(), "C328.3P28.4R-12.4X55.11T22.3E001"),
    (MicroModemKeys(), "SNTTA,0.3333,0.4667,,,120000.00"),
    (MicroModemKeys(), "CACFG,TAT,50"),
    (NmeaKeys(), "GPGGA,120000.00,4038.4000,N,00846.8000,W,1,08,1.0,0.2,M,53.0,M,,"),
    (NmeaKeys(), "HCHDG,92.1,1.0,E,2.1,W"),
    (NmeaKeys(), "YXXDR,A,-2.5,D,PTCH,A,1.0,D,ROLL"),
    (NmeaKeys(), "SDDPT,12.3,0.0,100.0"),
]


def ready_link(keys):
    link = make_link(keys, MISSION, "loop://")
    if isinstance(keys, MicroModemKeys):
        link.protocol = pinging()[0]
    return link


@pytest.mark.parametrize(("keys", "body"), SOUND)
def test_a_flipped_bit_never_changes_a_reading(keys, body):
    line = framed(body).encode()
    sound = ready_link(keys).feed(line + b"\r\n", 11.0)
    for at in range(len(line)):
        for bit in range(8):
            garbled = line[:at] + bytes([line[at] ^ 1 << bit]) + line[at + 1 :]
            assert repr(ready_link(keys).feed(garbled + b"\r\n", 11.0)) in ("[]", repr(sound))


@pytest.mark.parametrize(("keys", "body"), [*SOUND, (Sbe49Keys(), "23.7658, 0.00019, 0.062")])
@given(st.integers(0, 60), st.integers(0, 6), st.text(",.-+0159eEnaifNSW _", max_size=5))
def test_any_fields_give_possible_readings_or_are_counted(keys, body, at, removed, typed):
    body = body[:at] + typed + body[at + removed :]
    link = ready_link(keys)
    for reading in link.feed(f"{body if isinstance(keys, Sbe49Keys) else framed(body)}\r\n".encode(), 11.0):
        assert not any(abs(value) > 12000 for value in reading if isinstance(value, float))
        assert not isinstance(reading, AttitudeSample) or 0 <= reading.heading_rad <= math.tau
    assert link.counts.total() == 1


@given(st.binary(max_size=3000), st.integers(0, 1000))
def test_a_word_after_noise_is_read_however_the_bytes_are_split(noise, seed):
    link, draw = ready_link(Tcm2Keys()), random.Random(seed)
    data, readings = noise + b"\r\n" + b"$C90.0P-2.5R1.0*7D\r\n" * 3, []
    while data:
        size = draw.randint(1, 40)
        readings += link.feed(data[:size], 1.0)
        data = data[size:]
    assert [degrees(each) == [90, -2.5, 1] for each in readings] == [True] * 3
    assert readings[0].time_s < readings[1].time_s < readings[2].time_s


def test_instruments_in_the_mission_file():
    mission = parse_mission("instruments: {gps: {driver: nmea, port: /dev/ttyS1, gives: [gnss]}, ctd: {driver: sbe49}}")
    assert parse_mission(dump_mission(mission)) == mission
    with pytest.raises(InputError, match="has no port"):
        make_link(mission.instruments["ctd"], mission)
    with pytest.raises(InputError, match="is not a port"):
        make_link(mission.instruments["ctd"], mission, "nonsense://here")
    with pytest.raises(InputError, match=r"unknown key instruments\.ctd\.bud; the nearest known key is baud"):
        parse_mission("instruments: {ctd: {driver: sbe49, bud: 9600}}")


def test_nmeas_other_sentences_count_once_and_hdm_gets_the_variation():
    nmea = make_protocol(NmeaKeys(), MISSION)
    rmc = framed("GPRMC,120000,A,4038.4000,N,00846.8000,W,0.1,0.0,201126,2.1,W,A")
    gns = framed("GNGNS,120000.00,4038.4000,N,00846.8000,W,AN,08,2.0,0.2,53.0,,")
    assert degrees(nmea.parse(framed("HCHDM,92.1,M"), 0)[0]) == [92.1, 0, 0] and "magnetic" in nmea.problem
    assert nmea.parse(rmc, 0)[0][1:3] == pytest.approx((40.64, -8.78))
    assert degrees(nmea.parse(framed("HCHDM,92.1,M"), 1)[0]) == [90, 0, 0] and not nmea.problem
    assert nmea.parse(gns, 1)[0][1:] == pytest.approx((40.64, -8.78, 3.0)) and nmea.parse(rmc, 1) is None
    assert math.isnan(nmea.parse(framed("GPRMC,120000,A,4038.4,N,00846.8,W,0.1,0.0,201126,,,E"), 9)[0].latitude_deg)
    assert degrees(nmea.parse(framed("HETHS,77.5,A"), 9)[0]) == [77.5, 0, 0]
    assert nmea.parse(framed("HETHS,77.5,V"), 9) == []
    assert nmea.parse(framed("SDDBT,10.0,f,,M,,F"), 9) == [AltitudeSample(9, pytest.approx(3.048))]
