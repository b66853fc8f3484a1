"""The topics of the ROS graph, and the arguments of its launch files."""

from collections import defaultdict

from isurus_core.messages import topics as declared
from manual import UndescribedError, code, table
from manual.comments import descriptions


def topics() -> str:
    rows = []
    for name, topic in vars(declared).items():
        if isinstance(topic, declared.Topic):
            if not (words := descriptions(declared)[name]):
                raise UndescribedError(f"the topic {topic.name} needs a comment that begins with #:")
            kind = topic.type.replace("/msg/", "/")
            frame = topic.frame and f"`{topic.frame}`"
            rows.append((f"`{topic.name}`", f"`{kind}`", frame, words + " It is latched." * topic.latched))
    return table(("Topic", "Type", "Frame", "Carries"), rows)


def launch_arguments(name: str) -> str:
    # These import ROS 2, which the other tables do without.
    from isurus_tools.graph.hil import HIL, SENSORS
    from isurus_tools.graph.table import SMOOTH, SURVEY

    alike = defaultdict(list)
    for key, default, words in {"survey": SURVEY, "smooth": SMOOTH, "hil": HIL}[name].arguments:
        shown = words.replace(SENSORS[key].name, "usual topic") if key in SENSORS else words
        alike["needed" if default is None else code([default] if default else []), shown].append(key)
    return table(("Argument", "Default", "Meaning"), ((code(keys), *rest) for rest, keys in alike.items()))
