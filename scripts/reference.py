"""Writes the manual's reference tables from the declarations. test/test_manual.py fails while they are out of date.

A page asks for a table with a line such as `<!-- generated: mission_keys beacons -->`, and ends it with `<!-- end -->`.
"""

import re
from collections.abc import Callable

from manual import ROOT, commands, findings, graph, keys, simulation, streams

BLOCK = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
TABLES: dict[str, Callable[..., str]] = {
    "coefficients": simulation.coefficients,
    "commands": commands.sections,
    "faults": simulation.faults,
    "findings": findings.sections,
    "launch_arguments": graph.launch_arguments,
    "mission_keys": keys.of_mission,
    "platform_defaults": simulation.platform_defaults,
    "scenario_keys": keys.of_scenario,
    "scenarios": simulation.scenarios,
    "stream_columns": streams.columns,
    "stream_topics": streams.topics,
    "topics": graph.topics,
}


def up_to_date(page: str) -> str:
    def filled(block: re.Match[str]) -> str:
        name, *arguments = block[2].split()
        return f"{block[1]}\n{TABLES[name](*arguments)}\n\n{block[3]}"

    return BLOCK.sub(filled, page)


if __name__ == "__main__":
    for path in sorted((ROOT / "docs").glob("*.md")):
        path.write_text(up_to_date(path.read_text(encoding="utf-8")), encoding="utf-8")
