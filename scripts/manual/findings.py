"""The codes of findings. They are declared where they are made, so the source is searched for them."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import get_args

import yaml

from isurus_core.findings import Severity
from manual import ROOT, UndescribedError, table

DESCRIPTIONS = Path(__file__).with_name("findings.yaml")
_MAKERS = re.compile(r"Finding|finding|note|Cause|_Convention|on_place")
_SEVERITIES = get_args(Severity)
_PASSED_ON = re.compile(r"(\w+\.)?code|\w+\['code'\]")
_COMPUTED = {
    "f'{name}_rejected'": ("fixes_rejected", "bearings_rejected"),
    "zone.name.lower()": ("out_of_reach", "one_beacon", "baseline"),
}


def _first_arguments(tree: ast.Module) -> Iterator[tuple[str, ast.expr]]:
    for node in ast.walk(tree):
        called = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) and node.args else ""
        has_severity = called and len(node.args) > 2 and ast.unparse(node.args[1]).strip("'") in _SEVERITIES
        if has_severity or _MAKERS.fullmatch(called):
            yield called, node.args[0]


@cache
def codes_in_source() -> frozenset[str]:
    sources = [path.read_text(encoding="utf-8") for path in ROOT.glob("isurus_*/**/*.py")]
    constants = dict(re.findall(r'(?m)^([A-Z_]+) = "(\w+)"', "\n".join(sources)))
    codes = set()
    for source in (each for each in sources if "inding" in each):
        for called, argument in _first_arguments(ast.parse(source)):
            text = ast.unparse(argument)
            if re.fullmatch(r"'[a-z0-9_]+'", text) and text.strip("'") not in _SEVERITIES:
                codes.add(text.strip("'"))
            elif text in constants:
                codes.add(constants[text])
            elif text in _COMPUTED:
                codes.update(_COMPUTED[text])
            elif called == "Finding" and not _PASSED_ON.fullmatch(text):
                raise UndescribedError(f"the codes that {text} can give belong in _COMPUTED of {__file__}")
    return frozenset(codes)


def sections() -> str:
    groups = yaml.safe_load(DESCRIPTIONS.read_text(encoding="utf-8"))
    described = {name for group in groups.values() for name in group}
    if odd := described ^ codes_in_source():
        raise UndescribedError(f"{DESCRIPTIONS} and the source differ in these codes: {', '.join(sorted(odd))}")
    return "\n\n".join(
        f"## {title}\n\n" + table(("Code", "Says that"), ((f"`{name}`", words) for name, words in group.items()))
        for title, group in groups.items()
    )
