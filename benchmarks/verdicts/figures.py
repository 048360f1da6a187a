"""The measured figures, each beside its requirement."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from .cases import COVERAGE_PERCENT, COVERAGE_ROWS, Case
from .scoring import Run, Score, Share, Verdict
from .tools import Photofinish


class Result(Enum):
    MET = "met"
    NOT_MET = "NOT met"
    TOO_FEW_ROWS = "too few rows"
    NO_RIVAL = "rival not run"
    NOT_JUDGED = ""


@dataclass(frozen=True)
class Figure:
    label: str
    measured: str
    required: str = ""
    result: Result = Result.NOT_JUDGED


def of_case(case: Case, runs: Sequence[Run]) -> Iterator[Figure]:
    ours = Score([run for run in runs if run.tool == Photofinish.name])
    rival = Score([run for run in runs if run.tool != Photofinish.name])
    required = case.required

    yield _judged("Rows measured", ours.measured, "all", ours.is_complete)
    if required.lockstep:
        yield _judged("Rows measured in lockstep", ours.in_lockstep, "all", ours.in_lockstep.at_least(100))
    if ours.found.total:
        yield _found(ours, required.found_percent, required.found_percent_aim)
    yield _limited("False flags", ours.false_flags, required.false_flags, ours)
    if required.flagged_runs is not None:
        yield _limited("Runs with any flag", ours.flagged_runs, required.flagged_runs, ours)
    yield _inconclusive(ours, required.inconclusive_percent)
    yield _time(ours, rival, required.share_of_rivals_time)
    if case.reports_builds:
        yield Figure("The same without the builds", _seconds(ours.mean_seconds_without_builds))
    if required.floors is not None:
        yield from _against_the_floor(ours, required.floors, required.floor)
    if required.decided_percent is not None:
        percent = required.decided_percent
        yield _judged("Rows decided", ours.decided, f"{percent}% or more", ours.decided.at_least(percent))
    if required.named_first_percent is not None:
        first, in_three = (Share.of([one.names_cause(among) for one in ours.verdicts]) for among in (1, 3))
        percent = required.named_first_percent
        yield _judged("The slowed function is named first", first, f"{percent}% or more", first.at_least(percent))
        yield _judged("It is among the first three", in_three, "all", in_three.at_least(100))
    if ours.unreached.count:
        yield Figure("Rows proved unreached", str(ours.unreached))
    if rival.runs:
        name = rival.runs[0].tool
        yield _judged(f"{name}: rows measured", rival.measured, "all", rival.is_complete)
        yield Figure(f"{name}: changes found", str(rival.found))
        yield Figure(f"{name}: false flags", str(rival.false_flags))
        yield Figure(f"{name}: mean time of a run", _seconds(rival.mean_seconds))
        if case.reports_builds:
            yield Figure(f"{name}: the same without the builds", _seconds(rival.mean_seconds_without_builds))


def of_coverage(cases: Sequence[Case], runs: Sequence[Run]) -> Iterator[Figure]:
    def verdicts(native: bool) -> list[Verdict]:
        names = {case.name for case in cases if case.counts_for_coverage and (case.harness == "native") == native}
        score = Score([run for run in runs if run.case in names and run.tool == Photofinish.name])
        # An unreached row has a proof in the place of an interval.
        return [verdict for verdict in score.verdicts if not verdict.row.get("unreached")]

    def covered(verdicts: Sequence[Verdict]) -> Share:
        return Share.of([verdict.interval_holds_truth for verdict in verdicts])

    python = verdicts(native=False)
    if python:
        share = covered(python)
        result = _result(share.at_least(COVERAGE_PERCENT)) if share.total >= COVERAGE_ROWS else Result.TOO_FEW_ROWS
        yield Figure("pytest rows", str(share), f"{COVERAGE_PERCENT}% or more, of {COVERAGE_ROWS} or more", result)
    for label, part in (
        ("Changed pytest rows", [verdict for verdict in python if verdict.is_changed]),
        ("Unchanged pytest rows", [verdict for verdict in python if not verdict.is_changed]),
        ("Native rows", verdicts(native=True)),
    ):
        if part:
            yield Figure(label, str(covered(part)))


def _found(score: Score, percent: int | None, aim: int | None) -> Figure:
    label = "Changes found"
    if percent is None:
        return Figure(label, str(score.found), f"aim: {aim}%" if aim else "")
    return _judged(
        label, score.found, "all" if percent == 100 else f"{percent}% or more", score.found.at_least(percent)
    )


def _limited(label: str, share: Share, limit: int | None, score: Score) -> Figure:
    if limit is None:
        return Figure(label, str(share))
    # A row that is missing could have been over the limit.
    return _judged(label, share, f"at most {limit}" if limit else "none", score.is_complete and share.count <= limit)


def _inconclusive(score: Score, percent: int | None) -> Figure:
    label, share = "Inconclusive rows", score.inconclusive
    if percent is None:
        return Figure(label, str(share))
    return _judged(label, share, f"at most {percent}%", score.is_complete and share.at_most(percent))


def _time(ours: Score, rival: Score, share: float | None) -> Figure:
    label = "Mean time of a run"
    if share is None:
        return Figure(label, _seconds(ours.mean_seconds))
    mine, theirs = ours.mean_seconds, rival.mean_seconds
    result = (
        _result(mine is not None and theirs is not None and mine <= share * theirs) if rival.runs else Result.NO_RIVAL
    )
    return Figure(label, _seconds(mine), f"at most {share:.0%} of the rival's", result)


def _against_the_floor(score: Score, most: float, meaning: str) -> Iterator[Figure]:
    times = [(run.comparison.seconds, run.floor_seconds) for run in score.runs if run.comparison and run.floor_seconds]
    floor = sum(floor for _, floor in times) / max(len(times), 1)
    worst = max((seconds / floor for seconds, floor in times), default=float("inf"))
    yield Figure(f"The floor: {meaning}", f"{floor:.1f} s")
    is_met = score.is_complete and worst <= most
    yield Figure("The longest run, over its floor", f"{worst:.2f}", f"at most {most:g}", _result(is_met))


def _seconds(seconds: float | None) -> str:
    return "incomplete" if seconds is None else f"{seconds:.1f} s"


def _judged(label: str, share: Share, required: str, is_met: bool) -> Figure:
    return Figure(label, str(share), required, _result(is_met))


def _result(is_met: bool) -> Result:
    return Result.MET if is_met else Result.NOT_MET
