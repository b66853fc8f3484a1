"""The files in a log's folder that nothing reads."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from isurus_core.findings import Finding
from isurus_core.formats.format import log_folder
from isurus_core.ingest.choosing import given_for, is_wanted
from isurus_core.mission import Mission
from isurus_core.output import written_by_isurus
from isurus_core.streams import KINDS, LOGGED

# What the simulator and the nodes keep beside a recording of ours.
_BESIDE_OURS = ("truth.csv", "scenario.yaml", "echogram.nc", "checkpoint.json", "ports")


def unread_files(
    log: Path, mission: Mission, labels: Mapping[str, str], also_read: Iterable[Path], own: bool
) -> list[Finding]:
    """Of a log that is named by one file of a bag, only those that look like its tables count."""
    folder = log_folder(log)
    files = (given_for(mission.inputs, name).file or label for name, label in labels.items() if label[0] != "/")
    read = {path.resolve() for path in (*also_read, *(folder / name for name in files))}
    read |= {parent for path in read for parent in path.parents}
    known = written_by_isurus(folder) | set(_BESIDE_OURS if own else ())
    findings = []
    others = []
    for path in sorted(folder.iterdir()):
        hidden = path.name.startswith((".", "~$")) or path.name.lower() in ("thumbs.db", "desktop.ini")
        if hidden or path.name in known or path.resolve() in read:
            continue
        if path.is_dir() and (written_by_isurus(path) or all(each.name[0] == "." for each in path.iterdir())):
            continue
        name = path.name.lower()
        stream = next((each for each, kind in KINDS.items() if name.startswith((each, *kind.other_names))), None)
        if stream and stream in LOGGED and path.is_file() and is_wanted(mission, stream):
            why = f"the {stream} comes from {labels[stream]}" if stream in labels else f"the log has no {stream}"
            cure = f"If it holds the {stream}, name it as inputs.{stream}.file; a table is text or .xlsx."
            findings.append(Finding("unread_file", "warning", f"{path.name} is not read, and {why}", cure))
        elif log.is_dir() and name not in ("mission.yaml", "mission.yml"):
            others.append(path.name + "/" * path.is_dir())
    if others:
        more = f", and {len(others) - 20:,} more" if len(others) > 20 else ""
        message = f"the folder holds files that are not read: {', '.join(others[:20])}{more}"
        cure = "If one holds a sensor's data, name it under inputs. To add positions to its rows, use --georeference."
        findings.append(Finding("unread_file", "info", message, cure))
    return findings
