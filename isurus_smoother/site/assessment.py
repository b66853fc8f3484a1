"""Whether a site's map can be handed over, what is wrong with it, and what to fly next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from isurus_core.findings import Finding, gravest_first
from isurus_smoother.report.page import metres, percent
from isurus_smoother.results.verdict import State
from isurus_smoother.site.crossings import agreement, involving
from isurus_smoother.site.product import DISAGREES, NO_SOUNDINGS, NOT_BELIEVED, Product

LEAST_CHECKS = 5
_MOST_IN_GAPS = 0.05  # of the area
_LEAST_STEP_M = 0.1
_TIDE_LIKE_M = 0.1  # a level that changes by so much within a dive is no draft
WHY_UNMAPPED = {
    NO_SOUNDINGS: "it has no soundings with a place and a depth",
    NOT_BELIEVED: "its stated uncertainty cannot be believed",
    DISAGREES: "it disagrees with the other dives where it crosses them, and they agree with each other",
}


@dataclass(frozen=True)
class Assessment:
    state: State
    headline: str
    reasons: tuple[str, ...]
    findings: tuple[Finding, ...]
    to_do: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return self.state in ("usable", "unchecked")


def assess(made: Product, more: Sequence[Finding] = ()) -> Assessment:
    findings = gravest_first(
        [*made.site.findings, *_unmapped(made), *_levels(made), *_crossings(made), *_shoals(made), *more]
    )
    return Assessment(*_state(made), tuple(_reasons(made)), tuple(findings), tuple(_to_do(made)))


def _state(made: Product) -> tuple[State, str]:
    site = made.site
    verdicts = [dive.after.verdict for dive in site.dives]
    at = f"at {max((verdict.accuracy_m for verdict in verdicts), default=0):g} m"
    if not verdicts:
        return "not_usable", "Not usable: no log could be smoothed"
    if any(finding.undermines for finding in site.findings):
        return "not_usable", "Not usable: the adjustment cannot be believed"
    if made.widened_by > 1:
        return "not_usable", "Not usable: the lines disagree where they cross"
    spoilt = {index for index, why in made.unmapped.items() if why != NO_SOUNDINGS}
    if all(verdict.state == "not_usable" or index in spoilt for index, verdict in enumerate(verdicts)):
        return "not_usable", f"Not usable {at}" if len(spoilt) < len(verdicts) else "Not usable: no dive is believed"
    short = [dive.name for index, dive in enumerate(site.dives) if index in spoilt or not dive.after.verdict.passed]
    if short := [*short, *site.left_out]:
        return "in_part", f"Usable in part {at}: {_named(short)} {'fall' if len(short) > 1 else 'falls'} short"
    if not made.seabed:
        return "unchecked", f"The tracks are usable {at}, but there is no map"
    if sum(gap.area_m2 for gap in made.coverage.gaps) > _MOST_IN_GAPS * made.coverage.area_m2:
        return "in_part", f"Usable in part {at}: the map has gaps"
    if not site.datum:
        return "in_part", f"Usable in part {at}: the depths are on no datum"
    if made.levels.knots_s:
        return "in_part", f"Usable in part {at}: the dives differ in level"
    if made.checks.sum() < LEAST_CHECKS:
        return "unchecked", f"Usable {at}, but unchecked"
    return "usable", f"Usable {at}"


def _reasons(made: Product) -> Iterator[str]:
    site = made.site
    passes_at_m = [dive.after.verdict.passes_at_m for dive in site.dives]
    if passes_at_m and all(passes_at_m) and not all(dive.after.verdict.passed for dive in site.dives):
        yield f"Every dive would pass at an accuracy of {max(each or 0 for each in passes_at_m):g} m."
    if not made.seabed:
        yield "There is no map, since no dive has soundings that can be used."
        return
    yield (
        f"The map is made of {len(site.dives) - len(made.unmapped)} of the {len(site.dives) + len(site.left_out)} "
        f"dives. Half of its depths are known to {metres(float(np.nanmedian(made.seabed.uncertainty_95_m)))} or "
        f"better, at 95 % confidence. They are below {made.datum}."
    )
    checked = agreement(made.crossings, made.checks)
    if checked["count"] < LEAST_CHECKS:
        yield "Too few crossings were left out of the fit to check the map."
    else:
        yield (
            f"At {checked['count']:,} crossings that the fit did not use, the depths differ by {metres(checked['rms'])}"
            f" RMS, and {percent(checked['within_95'])} are within their uncertainty."
            + (" That is before the dives were levelled." if made.levels.knots_s else "")
        )
    if placed := [dive.name for index, dive in enumerate(site.dives) if dive.placed_by and index not in made.unmapped]:
        yield f"The seabed placed {_named(placed)}, whose crossings with the dives that sounded it are no check."
    yield order_sentence(made)


def order_sentence(made: Product) -> str:
    if not made.site.datum:
        return "No order of IHO S-44 applies, since the depths are not reduced for the tide."
    if not made.order:
        return "The soundings' uncertainty meets no order of IHO S-44."
    return (
        f"The soundings' uncertainty is within the limits of {made.order.name} of IHO S-44. "
        "A single beam makes no feature search, so no survey with one is above Order 1b."
    )


def _unmapped(made: Product) -> Iterator[Finding]:
    cures = {NO_SOUNDINGS: "A map needs the altimeter's ranges, and a tide table must cover the dive."}
    for index, why in made.unmapped.items():
        message = f"The dive {made.site.dives[index].name} is not in the map, since {WHY_UNMAPPED[why]}."
        yield Finding("dive_not_mapped", "warning", message, cures.get(why, "Read its own report, or fly it again."))


def _levels(made: Product) -> Iterator[Finding]:
    levels, site = made.levels, made.site
    own = {site.dives[index].name: excess_m for index, excess_m in enumerate(levels.excess_m) if len(excess_m)}
    if not own:
        return
    means_m = {name: float(excess_m.mean()) for name, excess_m in own.items()}
    deep, shallow = max(means_m, key=lambda name: means_m[name]), min(means_m, key=lambda name: means_m[name])
    step_m, change_m = means_m[deep] - means_m[shallow], max(float(np.ptp(each)) for each in own.values())
    seen = []
    if step_m >= _LEAST_STEP_M:
        seen.append(f"the dive {deep} reads {metres(step_m)} deeper than {shallow}")
    if change_m >= _TIDE_LIKE_M:
        seen.append(f"the level changes by up to {metres(change_m)} within a dive")
    said = " and ".join(seen)
    doubt_m = 1.96 * max(float(each.max(initial=0)) for each in levels.sigma_m)
    done = f"The dives were levelled to their mean, and the map allows for up to {metres(doubt_m)} that may be left."
    size_m = max(step_m, change_m)
    if not site.datum:
        looks = f"As the tide would make it, {said}. " if seen else ""
        message = f"There is no tide table, so all depths may be off a chart's by the tide's range. {looks}{done}"
        yield Finding("tide_not_given", "warning", message, "Give the tide with `--tide`.", size=size_m)
    elif change_m >= _TIDE_LIKE_M:
        cure = "Check that the tide table is for this place, in UTC and in metres."
        message = f"Some of the tide seems to be left in the soundings: {said}. {done}"
        yield Finding("step_like_tide", "warning", message, cure, size=size_m)
    elif seen:
        cure = "Check the mounts of the depth cell and the altimeter, the cell's zero, and the tide table's times."
        message = f"There is a steady step, as from a wrong draft, or a wrong tide in short dives: {said}. {done}"
        yield Finding("step_like_draft", "warning", message, cure, size=size_m)


def _crossings(made: Product) -> Iterator[Finding]:
    if made.widened_by > 1:
        message = (
            "Where lines cross, their depths differ by more than their uncertainty allows, and no one dive is to "
            f"blame. The map's uncertainty is widened {made.widened_by:.1f} times."
        )
        cure = "Look for a dive that is out of place, or a wrong mount of the altimeter, in `crossings.csv`."
        yield Finding("crossings_disagree", "warning", message, cure, True, size=made.widened_by)


def _shoals(made: Product) -> Iterator[Finding]:
    if shoals := made.levels.shoals:
        message = (
            f"In {len(shoals)} place{'s' * (len(shoals) > 1)} the echo rose sheer from the seabed, by up to "
            f"{metres(shoals[0].rise_m)}, and no other pass saw that. It may be fish, or a wreck or a rock. The map "
            "shows the seabed round it, with an uncertainty that takes in the rise."
        )
        cure = "Fly over it again: `to_fly.geojson` says where."
        yield Finding("shoal_unconfirmed", "warning", message, cure, size=shoals[0].rise_m)


def _to_do(made: Product) -> Iterator[str]:
    site = made.site
    if site.left_out:
        yield f"Mend the log of {_named(list(site.left_out))}, or fly it again."
    uncertain = []
    for index, dive in enumerate(site.dives):
        verdict = dive.after.verdict
        again = [str(judged.line.number) for judged in verdict.lines if judged.to_fly_again]
        if not dive.after.believed or made.unmapped.get(index) == DISAGREES:
            yield f"Fly {dive.name} again, unless its own report shows a cause that can be mended."
        elif dive.after.only_uncertain:
            uncertain.append(dive.name)
        elif again:
            yield f"Fly line{'s' * (len(again) > 1)} {_named(again, 12)} of {dive.name} again."
        elif verdict.state == "not_usable":
            yield f"Fly {dive.name} again."
    if uncertain:
        cure = "locate the beacons with isurus survey-in before you lift them" if site.beacons else "surface more often"
        yield f"Flying {_named(uncertain)} again in the same way would not reach the accuracy: {cure}."
    if gaps := made.coverage.gaps:
        yield f"Fly a line through {f'each of the {len(gaps)} gaps' if len(gaps) > 1 else 'the gap'}."
    if shoals := made.levels.shoals:
        yield f"Fly again over the {f'{len(shoals)} shoals' if len(shoals) > 1 else 'shoal'} that only one pass saw."
    unchecked = [
        dive.name
        for index, dive in enumerate(site.dives)
        if not (index in made.unmapped or dive.placed_by or (made.checks & involving(made.crossings, [index])).any())
    ]
    if unchecked:
        yield (
            f"No crossing checks {_named(unchecked)}. Fly a line across, placed by beacons or GNSS"
            + (", and adjust it without the chart." if site.chart else ".")
        )


def _named(names: Sequence[str], most: int = 4) -> str:
    names = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
