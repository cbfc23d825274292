"""The programs of cases.h, each in a process of its own."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest
from harness.compilers import client_for
from harness.product import QUICK_START, SOURCE_DIR, Outcome, Product, execute


class Case(NamedTuple):
    name: str
    rules: str
    routine: str  # empty for correct code
    argument: str
    needs: str
    file: str
    line: str


def cases_for(shim: Product, backend: str) -> list[Case]:
    listing = execute([shim.program("check_cases")]).stdout
    cases = [Case(*line.split("\t")) for line in listing.splitlines()]
    assert cases
    return [case for case in cases if case.needs != ("cpu" if backend == "cublas" else "gpu")]


def run_all(shim: Product, backend: str, cases: list[Case], level: str) -> list[Outcome]:
    program = client_for(backend, shim.program("check_cases"))

    def run(case: Case) -> Outcome:
        own = Product(shim.build, shim.scratch / case.name)
        own.scratch.mkdir()
        return own.run(
            program, case.name, options=["--check", level], backend=backend, env=QUICK_START
        )

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(run, cases))


def is_at_the_call(case: Case, frame: dict) -> bool:
    if (Path(frame["file"]).name, frame["function"]) != (Path(case.file).name, case.name):
        return False
    source = next(SOURCE_DIR.glob(f"tests/*/{Path(case.file).name}")).read_text().splitlines()
    return re.search(rf"{case.routine}\w*\(", source[frame["line"] - 1]) is not None


def is_named(case: Case, outcome: Outcome) -> bool:
    survived = outcome.status == 0 and (case.needs == "gpu" or outcome.stdout.endswith("sync=0\n"))
    return (
        survived
        and {each["rule"] for each in outcome.findings} == {case.rules}
        and all(each["routine"].removesuffix("_v2") == case.routine for each in outcome.findings)
        and any(
            each["argument"] in case.argument.split("|") and is_at_the_call(case, each["stack"][0])
            for each in outcome.findings
        )
    )


def is_silent(case: Case, outcome: Outcome) -> bool:
    if case.name == "c_repeats_one_column" and outcome.findings:
        # NVIDIA lists a wrong result for this legal call, in some versions.
        [note] = outcome.findings
        is_listed = note["rule"] == "known-bug" and "5845724" in note["message"]
        is_right = (outcome.status, outcome.stdout) == (0, "status=0 sync=0\n")
        return is_listed and is_right and note["severity"] == "note"
    return outcome == Outcome(0, "status=0 sync=0\n", "", [])


def expect_all(cases: list[Case], outcomes: list[Outcome], holds):
    failures = [
        f"{case.name}: exit {outcome.status}, {outcome.stdout}{outcome.stderr}"
        for case, outcome in zip(cases, outcomes, strict=True)
        if not holds(case, outcome)
    ]
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("level", ["memory", "deep"])
def test_each_mistake_is_named_at_its_line_and_none_crashes(shim, backend, level):
    cases = [case for case in cases_for(shim, backend) if case.routine]
    cases = [case for case in cases if level == "deep" or case.needs != "deep"]
    expect_all(cases, run_all(shim, backend, cases, level), is_named)


@pytest.mark.parametrize("level", ["memory", "deep"])
def test_correct_code_draws_nothing(shim, backend, level):
    cases = [case for case in cases_for(shim, backend) if not case.routine]
    expect_all(cases, run_all(shim, backend, cases, level), is_silent)


def test_every_rule_has_a_report_and_a_silent_twin_that_need_no_gpu(shim):
    table = (SOURCE_DIR / "src/findings/rules.inc").read_text()
    rules = set(re.findall(r'^RULE\(\w+, \w+, "([^"]+)"', table, re.MULTILINE))
    rules -= {"wrong-result", "reduced-precision"}  # it takes the faulty library of tests/verifying
    rules -= {"non-finite-spread"}  # it takes an earlier finding; see test_nan_story.py
    rules -= {"no-kernel-image"}  # tests/doctor/test_missing_code.py builds its libraries
    listings = [execute([shim.program(name)]).stdout for name in ("check_cases", "watch_cases")]
    cases = [Case(*line.split("\t")) for line in "".join(listings).splitlines()]
    cases = [case for case in cases if case.needs != "gpu"]

    def tested(suite: str, mistakes: bool) -> set[str]:
        """A GoogleTest counts if it is named `suite.rule_name` or `suite.rule_name_when_...`."""
        command = [shim.program("unit_tests"), "--gtest_list_tests", f"--gtest_filter={suite}.*"]
        names = re.findall(r"^  (\w+)", execute(command).stdout, re.MULTILINE)
        return {name.split("_when_")[0].replace("_", "-") for name in names} | {
            rule for case in cases if bool(case.routine) == mistakes for rule in case.rules.split()
        }

    assert tested("RuleReports", mistakes=True) == rules
    assert tested("RuleIsSilent", mistakes=False) == rules
