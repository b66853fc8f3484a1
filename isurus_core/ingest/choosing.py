"""Which topic gives each stream."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence

from isurus_core.findings import Finding, Severity
from isurus_core.formats.bags import Channel
from isurus_core.messages import topics
from isurus_core.mission import Mission
from isurus_core.mission.reading import Input, Inputs
from isurus_core.streams import KINDS, LOGGED, STREAMS
from isurus_core.streams.standard import BARE, NEVER

Rank = tuple[int, int]


def given_for(inputs: Inputs, stream: str) -> Input:
    return getattr(inputs, stream) if stream in KINDS else Input()


def is_wanted(mission: Mission, stream: str) -> bool:
    """Other vehicles than hovering ones have topics and tables named `thrust` too."""
    platforms = STREAMS[stream].platforms
    return given_for(mission.inputs, stream).use and (not platforms or mission.platform in platforms)


def is_named(topic: str, name: str) -> bool:
    """A name without a leading slash matches under any namespace."""
    return topic == name or (not name.startswith("/") and topic.endswith("/" + name))


def is_mission(topic: str, message_type: str) -> bool:
    return message_type == topics.MISSION.type and is_named(topic, topics.MISSION.name)


def is_within(topic: str, namespace: str | None) -> bool:
    return topic.startswith(f"/{namespace.strip('/')}/") if namespace and namespace.strip("/") else True


def rank(inputs: Inputs, stream: str, topic: str, message_type: str) -> Rank | None:
    """How likely a topic is for a stream: lowest is best, and None is never."""
    given = given_for(inputs, stream)
    standard = STREAMS[stream].standard_for(topic, message_type)
    if not given.use or given.file or not (is_within(topic, inputs.namespace) or topic == given.topic):
        return None
    if given.topic:
        return (0, 0) if is_named(topic, given.topic) else None
    rivals = (given_for(inputs, rival) for rival in STREAMS[stream].rivals)
    if any(rival.topic and is_named(topic, rival.topic) for rival in rivals):
        return None
    order = [*STREAMS[stream].standards, None].index(standard)
    likelihood = standard.rank(topic) if standard else None
    if standard and standard.outranks_ours and likelihood is not None:
        return 0, order
    # Our logger records a remapped sensor under our name for it, whatever its type.
    if is_named(topic, STREAMS[stream].topic.name) and not NEVER.search(topic):
        ours = message_type == STREAMS[stream].topic.type
        if (ours and not re.search(standard.not_if, topic) if standard else False) or (given.fields and not ours):
            return 0, order
        if standard and not ours and likelihood is None and standard.under_our_name:
            return BARE, order
    return None if likelihood is None else (likelihood, order)


def likeliest(inputs: Inputs, stream: str, offered: Iterable[tuple[str, str]]) -> tuple[list[str], Rank | None]:
    """Of topics with their types, the names of those that share the best rank."""
    ranks = [(found, topic) for topic, kind in offered if (found := rank(inputs, stream, topic, kind)) is not None]
    best = min(ranks)[0] if ranks else None
    return sorted({topic for found, topic in ranks if found == best}), best


def choose(
    inputs: Inputs, stream: str, channels: Sequence[Channel], passed_over: Collection[str], findings: list[Finding]
) -> list[Channel]:
    """One topic, as a channel for each type that it had. Those `passed_over` were found to be something else."""
    given = given_for(inputs, stream)
    filled = [channel for channel in channels if len(channel) and channel.topic not in passed_over]
    best, best_rank = likeliest(inputs, stream, [(channel.topic, channel.type) for channel in filled])
    cure = f"Name the right one as inputs.{stream}.topic in the mission file"
    if len(best) > 1:
        message = f"several topics could be the {stream}: {', '.join(best)}"
        severity = "warning" if best_rank and best_rank[0] == BARE else gravity(stream)
        if stream in LOGGED:
            findings.append(
                Finding("ambiguous_topic", severity, message, f"{cure}, with its whole path.", stream=stream)
            )
        return []
    if not best and given.topic and given.use:
        names = sorted({channel.topic for channel in filled if is_within(channel.topic, inputs.namespace)})
        nearest = difflib.get_close_matches(given.topic, names, cutoff=0)
        where = f" under {inputs.namespace}" if inputs.namespace and not given.topic.startswith("/") else ""
        message = f"the bag has no messages on {given.topic}{where}"
        message += f"; the nearest are {', '.join(nearest)}" if nearest else ""
        findings.append(
            Finding("missing_topic", gravity(stream), message, f"{cure}{or_leave_out(stream)}.", stream=stream)
        )
    chosen = [channel for channel in filled if [channel.topic] == best]
    if not chosen:
        findings += _of_another_type(inputs, stream, filled)
    elif twins := [
        each.topic for each in filled if each.topic != best[0] and _is_outranked(inputs, stream, each, chosen[0])
    ]:
        message = f"{best[0]} is taken for the {stream}, and not {', '.join(twins)}, whose type does not state its axes"
        findings.append(Finding("topic_chosen", "info", message, f"{cure}, if that is wrong.", stream=stream))
    elif best_rank and best_rank[0] > 0 and STREAMS[stream].navigates:
        others = {
            each.topic
            for each in filled
            if not re.search("/(truth|nav|smoother)/", each.topic)
            and not any(rank(inputs, rival, each.topic, each.type) for rival in STREAMS[stream].rivals)
            and ((each.type == chosen[0].type and best_rank[0] < BARE) or rank(inputs, stream, each.topic, each.type))
        } - set(best)
        if others:
            message = f"{best[0]} is taken for the {stream}, and not {', '.join(sorted(others))}"
            findings.append(Finding("topic_chosen", "warning", message, f"{cure}, even if it is this one."))
        elif best_rank[0] == BARE:
            message = f"{best[0]} holds bare numbers, and is taken for the {stream} by its name"
            cure = f"If that is wrong, name another as inputs.{stream}.topic, or give its unit under fields."
            findings.append(Finding("topic_chosen", "info", message, cure))
    return chosen


def _is_outranked(inputs: Inputs, stream: str, channel: Channel, chosen: Channel) -> bool:
    standard = STREAMS[stream].standard_for(chosen.topic, chosen.type)
    return bool(standard and standard.outranks_ours and rank(inputs, stream, channel.topic, channel.type))


def _of_another_type(inputs: Inputs, stream: str, channels: Sequence[Channel]) -> list[Finding]:
    given = given_for(inputs, stream)
    ours = STREAMS[stream].topic
    if not STREAMS[stream].navigates or stream not in KINDS or given.topic or given.file or not given.use:
        return []
    blanks = ", ".join(f"{name}: FIELD" for name in KINDS[stream].enough[0])
    return [
        Finding(
            "unreadable_topic",
            "warning",
            f"{channel.topic} is a {channel.type} and not a {ours.type}, and is not read",
            f"Map it under inputs, as in {stream}: {{topic: {channel.topic}, fields: {{{blanks}}}}}.",
        )
        for channel in channels
        if is_named(channel.topic, ours.name)
        and channel.type != ours.type
        and is_within(channel.topic, inputs.namespace)
    ]


def gravity(stream: str) -> Severity:
    return "error" if STREAMS[stream].navigates else "warning"


def or_leave_out(stream: str) -> str:
    """The end of a cure. To leave the attitude out would only lead to the next error."""
    if STREAMS[stream].essential:
        return ""
    other = STREAMS[stream].stand_in and f" if there is a {STREAMS[stream].stand_in}"
    return f", or set inputs.{stream}.use to false{other}"
