"""Every warning and error ends in what to do. The source is read, since no set of logs would raise them all."""

import ast
import re
from collections import defaultdict
from itertools import product
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
VERBS = (
    "add|allow|anchor|ask|calibrate|change|check|choose|compare|confirm|copy|correct|cure|declare|delete|do|drop|"
    "enter|exchange|export|find|fit|fly|give|have|install|keep|lay|leave|let|list|log|look|lower|make|map|measure|"
    "moor|mount|move|name|open|pass|ping|place|put|raise|read|record|rehearse|remove|rename|repeat|replace|run|save|"
    "say|scale|see|send|set|shorten|smooth|split|stamp|state|supply|surface|survey|swap|swing|synchronise|take|"
    "treat|try|turn|type|use|write|zero"
)
# An imperative begins the sentence, or a clause of it.
ORDER = re.compile(rf"(^|[,;:…] )((or|and|then|else|otherwise|also|so|better|first) )*({VERBS})\b", re.I)
UNKNOWN = "…"


def ends_in_an_order(cure):
    return bool(ORDER.search(re.split(r"(?<=[.?]) (?=[A-Z`])", cure.strip())[-1]))


def texts(node, scopes):
    """All that an expression may give, with a mark for what only a run can tell."""
    match node:
        case ast.Constant(value=str(text)):
            return {text}
        case ast.JoinedStr(values=parts):
            return {"".join(each) for each in product(*(texts(part, scopes) for part in parts))}
        case ast.FormattedValue(value=value):
            return texts(value, scopes)
        case ast.BinOp(left, ast.Add(), right):
            return {"".join(each) for each in product(texts(left, scopes), texts(right, scopes))}
        case ast.BinOp(left, ast.Mult()):
            return texts(left, scopes) | {""}
        case ast.IfExp(body=body, orelse=orelse):
            return texts(body, scopes) | texts(orelse, scopes)
        case ast.Name(id=name):
            for scope in scopes:
                if given := [each for each in scope if each[0] == name and each[1].lineno < node.lineno]:
                    # Those since the name was last used: the branches that lead here.
                    used = [each[1].lineno for each in scope if each[0] == f"{name}?" and each[1].lineno < node.lineno]
                    latest = [each for each in given if each[1].lineno > max(used, default=0)] or given[-1:]
                    return {text for _, value in latest for text in texts(value, scopes)}
    return {UNKNOWN}


def names_in(nodes):
    """Each assignment, and with a question mark each use."""
    found = []
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            found.append((f"{node.id}?", node))
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            before = ast.copy_location(ast.Name(node.target.id), node)
            found.append((node.target.id, ast.copy_location(ast.BinOp(before, node.op, node.value), node)))
        elif isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            both = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
            pairs = zip(target.elts, value.elts, strict=False) if both else [(target, value)]
            found += [(name.id, given) for name, given in pairs if isinstance(name, ast.Name)]
    return sorted(found, key=lambda each: each[1].lineno)


def makers(trees):
    """The parameters of each class and function that takes a cure."""
    found = defaultdict(list)
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.ClassDef):
            names = [each.target.id for each in node.body if isinstance(each, ast.AnnAssign)]
        elif isinstance(node, ast.FunctionDef):
            names = [each.arg for each in node.args.args if each.arg != "self"]
        else:
            continue
        if "cure" in names:
            found[node.name].append(names)
    return found


def cures_of(trees):
    takes = makers(trees.values())
    for path, tree in trees.items():
        outer = names_in(tree.body)
        for top in (each for node in tree.body for each in (node.body if isinstance(node, ast.ClassDef) else [node])):
            for call in (node for node in ast.walk(top) if isinstance(node, ast.Call)):
                for names in takes.get(getattr(call.func, "id", None) or getattr(call.func, "attr", None), ()):
                    scopes = names_in(ast.walk(top)), outer
                    given = dict(zip(names, call.args, strict=False)) | {each.arg: each.value for each in call.keywords}
                    if "cure" in given and texts(given.get("severity"), scopes) != {"info"}:
                        yield from ((f"{path}:{call.lineno}", cure) for cure in texts(given["cure"], scopes))


def without_an_order(trees):
    # A cure that is only handed on is judged where it is written.
    judged = [(where, cure) for where, cure in cures_of(trees) if not cure or cure.strip(f"{UNKNOWN} .")]
    return judged, sorted({f"{where}: {cure}" for where, cure in judged if not ends_in_an_order(cure)})


def test_every_warning_ends_in_what_to_do():
    sources = {path.relative_to(ROOT): path.read_text("utf-8") for path in ROOT.glob("isurus_*/**/*.py")}
    trees = {path: ast.parse(text) for path, text in sources.items() if re.search("[Ff]inding|cure", text)}
    judged, failing = without_an_order(trees)
    assert len(judged) > 200
    assert not failing, "End each in an imperative; add its verb to VERBS if that is new:\n" + "\n".join(failing)


@pytest.mark.parametrize(
    ("cure", "count"), [("", 1), ("Check it. It may be loose.", 1), ("If it is loose, fit it.", 0)]
)
def test_a_cure_that_only_explains_is_caught(cure, count):
    source = f"def finding(severity, cure): ...\ndef check():\n    cure = {cure!r}\n    finding('warning', cure)"
    assert len(without_an_order({"made up": ast.parse(source)})[1]) == count
