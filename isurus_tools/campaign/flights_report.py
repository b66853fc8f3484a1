"""The report on a campaign of simulated flights."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import bdtr

from isurus_core.arrays import Floats
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, ORANGE, PALETTE, RED, Chart, Trace
from isurus_smoother.report.page import Banner, Block, Cell, Fact, Section, Table, Tone, metres, percent, write_page
from isurus_smoother.report.wording import finding_name, in_words
from isurus_tools.campaign.grid import Variant
from isurus_tools.campaign.journal import Row

TERM = "coverage_"  # before the name of a calibrated term
_WORST, _MOST_FAILURES = 10, 100
_BAD_LUCK = 0.002  # the chance that an honest term is marked; small, since there are some twenty
_HONEST = 0.9, 0.99  # the shares of the time for which a 95 % ellipse may hold the truth
_ENOUGH_RUNS = 20
_ALWAYS = ("not_revealed", "declination")  # notes that nearly every dive has
_RUNS = "Runs at or below this (%)"
_LOG_AXIS = {"type": "log", "exponentformat": "none", "minorloglabels": "complete"}


def write_campaign_report(path: Path, name: str, variants: Sequence[Variant], rows: Sequence[Row]) -> None:
    scored = [row for row in rows if "error" not in row]
    groups: dict[int, list[Row]] = {variant.number: [] for variant in variants}
    for row in rows:
        groups[row["variant"]].append(row)
    worst = sorted(scored, key=lambda row: -row["rms"])[:_WORST]
    faulty = [row for row in rows if "error" in row or row["mishap"]]
    misleading = [row for row in scored if misleads(row)]
    sections = [
        _variants_section(variants, groups) if len(variants) > 1 else None,
        _error_section(variants, groups, scored),
        _coverage_section(scored),
        _calibration_section(scored),
        _faults_section(rows),
        _runs_section("Worst runs", worst, variants),
        _runs_section("Called usable, but wrong", misleading[:_MOST_FAILURES], variants) if misleading else None,
        _runs_section("Failures", faulty[:_MOST_FAILURES], variants) if faulty else None,
    ]
    subtitle = f"seeds 1 to {rows[-1]['seed']:,}{f' of {len(variants)} variants' if len(variants) > 1 else ''}"
    write_page(path, f"Campaign: {name}", f"{subtitle} · {rows[0]['method']} method", banner(rows), sections)


def banner(rows: Sequence[Row]) -> Banner:
    rms_m, coverage = column(rows, "rms"), column(rows, "coverage")
    failed, mishaps = sum("error" in row for row in rows), sum(row.get("mishap", False) for row in rows)
    live, narrow = column(rows, "live_coverage"), [name for name in term_columns(rows) if _is_too_narrow(rows, name)]
    sentences = [
        f"The stated uncertainty was {_honesty(coverage)}: the truth lay inside the smoothed track's 95 % ellipse"
        f" {percent(_mean(coverage))} of the time."
    ]
    if len(live):
        sentences.append(
            f"In real time it was {_honesty(live)}: the truth lay inside {percent(_mean(live))} of the time."
        )
    if len(coverage) < _ENOUGH_RUNS:
        sentences.append(f"With so few runs that may be luck: fly {_ENOUGH_RUNS} or more to be sure.")
    if narrow:
        sentences.append(
            f"The stated sigmas of these calibrated terms were too small: {', '.join(map(_term_words, narrow))}."
        )
    if misled := sum(map(misleads, rows)):
        sentences.append(
            f"{misled:,} of {len(rows):,} runs were called usable with the truth mostly outside the ellipse."
        )
    if failed:
        sentences.append(f"{failed:,} of {len(rows):,} runs gave no result, and are not in these figures.")
    if mishaps:
        sentences.append(f"{mishaps:,} of {len(rows):,} missions did not end as planned.")
    too_small = _mean(coverage) < _HONEST[0] or _mean(live) < _HONEST[0]
    doubtful = failed or mishaps or misled > 0.02 * len(rows) or too_small or narrow
    tone: Tone = "bad" if _mean(coverage) < 0.8 else "caution" if doubtful else "good"
    facts = [
        Fact(metres(_quantile(rms_m, 0.95)), "RMS, 95th percentile"),
        Fact(metres(_quantile(rms_m, 1)), "RMS, worst run"),
        Fact(metres(_quantile(column(rows, "worst"), 1)), "largest error"),
        Fact(metres(_quantile(column(rows, "live_rms"), 0.5)), "real time RMS, median"),
        Fact(metres(_quantile(column(rows, "live_worst"), 1)), "largest in real time"),
        Fact(percent(_mean(live)), "real time coverage"),
    ]
    count = f"{len(rms_m):,} run{'s' * (len(rms_m) > 1)}"
    return Banner(tone, f"Median error {metres(_quantile(rms_m, 0.5))} RMS over {count}", sentences, facts)


def _honesty(coverage: Floats) -> str:
    held = _mean(coverage)
    return "too small" if held < _HONEST[0] else "honest" if held <= _HONEST[1] else "larger than it needed to be"


def _is_too_narrow(rows: Sequence[Row], term: str) -> bool:
    held = column(rows, term)
    return bool(bdtr(round(held.sum()), len(held), 0.95) < _BAD_LUCK)


def _term_words(term: str) -> str:
    return term.removeprefix(TERM).replace("_", " ").replace("dvl", "DVL").replace("usbl", "USBL")


def misleads(row: Row) -> bool:
    """Whether the run was called usable, wholly or in part, with the truth outside its ellipse most of the time."""
    return "error" not in row and row["level"] != "bad" and row["coverage"] < 0.5


def term_columns(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row if name.startswith(TERM)))


def column(rows: Sequence[Row], name: str) -> Floats:
    """Of the runs that have it."""
    values = np.array([row.get(name, np.nan) for row in rows], float)
    return values[np.isfinite(values)]


def _quantile(values: Floats, share: float) -> float:
    return float(np.quantile(values, share)) if len(values) else np.nan


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else np.nan


def _variants_section(variants: Sequence[Variant], groups: dict[int, list[Row]]) -> Section:
    header = [
        "Variant",
        "RMS, median",
        "95th percentile",
        "Worst",
        "Coverage",
        "Real time RMS",
        "Its coverage",
        "Failed",
    ]
    table = []
    for variant in variants:
        rows = groups[variant.number]
        table.append(
            [
                f"{variant.number}: {variant.name}",
                *(metres(_quantile(column(rows, "rms"), share)) for share in (0.5, 0.95, 1)),
                percent(_mean(column(rows, "coverage"))),
                metres(_quantile(column(rows, "live_rms"), 0.5)),
                percent(_mean(column(rows, "live_coverage"))),
                str(sum("error" in row for row in rows)),
            ]
        )
    return Section("Variants", [Table(header, table)])


def _cumulative(label: str, values: Floats, colour: str) -> Trace:
    shares = np.linspace(0, 100, len(values) + 1)
    return charts.line(label, np.repeat(np.sort(values), 2), np.repeat(shares, 2)[1:-1], colour, most=2000)


def _error_section(variants: Sequence[Variant], groups: dict[int, list[Row]], scored: Sequence[Row]) -> Section:
    def chart(title: str, traces: list[Trace], half: bool) -> Chart:
        return Chart(title, traces, "m", _RUNS, x_axis=_LOG_AXIS, half=half)

    blocks: list[Block] = []
    for title, name in (("RMS error of a run", "rms"), ("Largest error of a run", "worst")):
        live = _cumulative("Real time", column(scored, f"live_{name}"), ORANGE)
        blocks.append(chart(title, [_cumulative("Smoothed", column(scored, name), BLUE), live], half=True))
    if 1 < len(variants) <= len(PALETTE):
        each = [
            _cumulative(f"{variant.number}: {variant.name}", column(groups[variant.number], "rms"), colour)
            for variant, colour in zip(variants, PALETTE, strict=False)
        ]
        blocks.append(chart("Smoothed RMS error, by variant", each, half=False))
    return Section(
        "Error", [*blocks, "Errors are horizontal, against the truth. Real time leaves out the first 2 min."]
    )


def _coverage_section(scored: Sequence[Row]) -> Section:
    shares = [
        _cumulative("Smoothed", 100 * column(scored, "coverage"), BLUE),
        _cumulative("Real time", 100 * column(scored, "live_coverage"), ORANGE),
    ]
    caption = "Much of a run's error lasts for the whole run, so single runs scatter widely about 95 %."
    stated_m, rms_m = (np.array([row[name] for row in scored]) for name in ("uncertainty_95", "rms"))
    ends_m = np.array([0, 1.05 * stated_m.max()])
    against = [
        charts.points("Runs", stated_m, rms_m, BLUE, size=6),
        # For a round ellipse the 95 % radius is 1.73 times the RMS error.
        charts.line("If as stated", ends_m, ends_m / 1.73, RED, dash="dash"),
    ]
    return Section(
        "Coverage",
        [
            Chart("Time inside the 95 % ellipse", shares, "% of a run", _RUNS, caption, {"range": [0, 101]}, half=True),
            Chart("True error against stated", against, "Median 95 % radius (m)", "RMS error (m)", half=True),
        ],
    )


def _calibration_section(scored: Sequence[Row]) -> Section | None:
    table: list[list[str | Cell]] = []
    for name in term_columns(scored):
        held, words = column(scored, name), _term_words(name)
        share = Cell(percent(held.mean()), "bad" if _is_too_narrow(scored, name) else "plain")
        table.append([words[0].upper() + words[1:], share, f"{len(held):,}"])
    caption = (
        "How often the 95 % interval of each calibrated term held its true value. A red figure is too low to be bad"
        " luck. The terms of the hull's model have no true value in the simulator, and are left out."
    )
    return Section("Calibration", [Table(["Term", "Coverage", "Runs"], table), caption]) if table else None


def _faults_section(rows: Sequence[Row]) -> Section:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        for kind in row["kinds"] or [""]:
            groups[kind].append(row)
    table = []
    for kind, group in sorted(groups.items()):
        codes = Counter(code for row in group for code in row.get("findings", "").split() if code not in _ALWAYS)
        table.append(
            [
                in_words(kind) if kind else "None",
                f"{len(group):,}",
                metres(_quantile(column(group, "rms"), 0.5)),
                percent(_mean(column(group, "coverage"))),
                f"{sum(row.get('level', 'bad') != 'bad' for row in group):,}",
                f"{sum(map(misleads, group)):,}",
                "; ".join(f"{finding_name(code)} ({count:,})" for code, count in codes.most_common(4)) or "none",
            ]
        )
    header = ["Fault", "Runs", "RMS, median", "Coverage", "Called usable", "But wrong", "Commonest findings"]
    caption = (
        "A run with two faults counts under both. It is wrong if it was called usable, wholly or in part, while the"
        " truth lay outside its 95 % ellipse more than half of the time."
    )
    return Section("Faults and verdicts", [Table(header, table), caption])


def _runs_section(title: str, rows: Sequence[Row], variants: Sequence[Variant]) -> Section:
    faulty = any(row["faults"] for row in rows)
    table: list[list[str | Cell]] = [
        [
            str(row["seed"]),
            *[str(row["variant"])] * (len(variants) > 1),
            metres(row.get("rms", np.nan)),
            metres(row.get("worst", np.nan)),
            percent(row.get("coverage", np.nan)),
            *[row["faults"]] * faulty,
            row.get("verdict", ""),
            row.get("error") or row["outcome"],
            Cell(repeat_command(row, variants[row["variant"] - 1]), code=True),
        ]
        for row in rows
    ]
    header = ["Seed", *["Variant"] * (len(variants) > 1), "RMS", "Largest", "Coverage", *["Faults"] * faulty]
    header += ["Verdict", "Ending", "To repeat it, from this folder"]
    return Section(title, [Table(header, table)])


def repeat_command(row: Row, variant: Variant) -> str:
    run = f"run-{variant.number}-{row['seed']}"
    accuracy = f" --accuracy {row['accuracy']:g}" if row["accuracy"] else ""
    return (
        f"isurus simulate {variant.file} --seed {row['seed']} --out {run}"
        f" && isurus smooth {run}/bag --method {row['method']}{accuracy} --truth {run}/truth.csv --out {run}"
    )
