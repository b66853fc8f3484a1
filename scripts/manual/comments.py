"""A comment that begins with `#:` describes, for the manual, what is declared on its line or just below it."""

import ast
import inspect
from functools import cache
from types import ModuleType

MARK = "#: "


def _described(lines: list[str], node: ast.stmt | ast.expr) -> str:
    parts = [lines[node.end_lineno - 1].partition(MARK)[2]]
    for line in reversed(lines[: node.lineno - 1]):
        if not line.lstrip().startswith(MARK):
            break
        parts.insert(0, line.partition(MARK)[2])
    return " ".join(parts).strip()


def _declared(node: ast.AST, prefix: str, lines: list[str]) -> dict[str, str]:
    found = {}
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            found |= _declared(child, f"{child.name}.", lines)
        elif isinstance(child, ast.AnnAssign | ast.Assign):
            target = child.target if isinstance(child, ast.AnnAssign) else child.targets[0]
            found[prefix + ast.unparse(target)] = _described(lines, child)
            for inner in ast.walk(child):
                for key in inner.keys if isinstance(inner, ast.Dict) else ():
                    if isinstance(key, ast.Constant) and (words := _described(lines, key)):
                        found[repr(key.value)] = words
    return found


@cache
def descriptions(module: ModuleType) -> dict[str, str]:
    """By `NAME`, by `Class.field`, and by the `'key'` of a dictionary."""
    source = inspect.getsource(module)
    return _declared(ast.parse(source), "", source.splitlines())
