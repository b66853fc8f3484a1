"""Finds the source of each stream in an opened log, and puts them all on one clock."""

from collections.abc import Iterable

from isurus_core.findings import Finding
from isurus_core.formats.bags import steps
from isurus_core.formats.format import log_folder
from isurus_core.formats.series import MissingColumnError
from isurus_core.ingest import choosing, clocks, continuity, dating, edits, from_tables, from_topics, stamps
from isurus_core.ingest.opening import Opened
from isurus_core.ingest.source import Source
from isurus_core.ingest.transforms import FrameTree
from isurus_core.messages.topics import NAV_STATE
from isurus_core.mission import Mission
from isurus_core.mission.reading import Input
from isurus_core.streams import KINDS, STREAMS
from isurus_core.streams.declaration import Fault


def sources_of(opened: Opened, streams: Iterable[str], findings: list[Finding]) -> dict[str, Source]:
    """Another format's series gives a stream that no topic does."""
    sources = {}
    mission = opened.mission
    tree = from_topics.frame_tree(opened.bag.channels if opened.bag else [], mission.inputs)
    for name in streams:
        if not choosing.is_wanted(mission, name):
            continue
        STREAMS[name].check(choosing.given_for(mission.inputs, name))
        if not (source := _source(opened, name, tree, findings)):
            continue
        if source.drop(source.raw["fault"] == Fault.NOT_SELECTED, "not_selected") and not len(source.raw["fault"]):
            message = f"inputs.{name}.where selects nothing of {source.label}"
            findings.append(source.finding("nothing_selected", choosing.gravity(name), message, "Correct its values."))
        else:
            sources[name] = source
    return sources


def _source(opened: Opened, name: str, tree: FrameTree, findings: list[Finding]) -> Source | None:
    mission = opened.mission
    passed_over = set(opened.passed_over[name])
    given = choosing.given_for(mission.inputs, name)
    while opened.bag:
        of_choice: list[Finding] = []
        channels = choosing.choose(mission.inputs, name, opened.bag.channels, passed_over, of_choice)
        source = from_topics.read_stream(channels, name, mission, tree, findings) if channels else None
        if source and not source.raw and not given.topic:
            passed_over.add(source.label)
            continue
        findings += of_choice
        if channels:
            return source if source and source.raw else None
        break
    found = from_tables.find_series(opened.formats, name, given) if name in KINDS else None
    if found is None or found[1].file in passed_over:
        return None
    try:
        return from_tables.read_series(*found, name, mission, tree, findings)
    except MissingColumnError as error:
        if KINDS[name].usual or given != Input():
            raise
        # A lab's `beacons.csv` may well be its list of moorings.
        file = str(found[1].file)
        cure = f"If it is something else, set inputs.{name}.use to false."
        message = f"{file} is not read: {error.naming(log_folder(opened.path) / file)}"
        findings.append(Finding("unreadable_table", "warning", message, cure, stream=name, source=file))
        return None


def mend_steps_forward(opened: Opened) -> None:
    """The bag is read once more for this, but only if all its topics fall silent together."""
    if not (opened.bag and (silences := steps.silences(opened.bag.channels))):
        return
    witnesses = opened.with_topics(continuity.WATCHED, NAV_STATE.name)
    assert witnesses.bag
    sources = sources_of(witnesses, continuity.WATCHED, [])
    live = next((each for each in witnesses.bag.channels if each.type == NAV_STATE.type and each.layout), None)
    streams = {name: source.raw for name, source in sources.items() if "received" in source.raw}
    series = list(continuity.series_of(streams, from_topics.values_of(live) if live else None))
    found = [silence for silence in silences if continuity.no_time_passed(silence, series)]
    opened.bag.findings.extend(steps.mend_steps_forward(opened.bag.channels, found))


def settle_clocks(sources: dict[str, Source], mission: Mission, findings: list[Finding]) -> None:
    corrected = {name for name, source in sources.items() if edits.clock_edit(mission, name, source.label)}
    dating.carry_on(sources, mission, corrected, findings)
    stamps.fill_stamps(sources, corrected, findings)
    clocks.mend_clock(sources, findings)
    for source in sources.values():
        clocks.put_in_order(source, findings)
    edits.correct_clocks(sources, mission, findings)
