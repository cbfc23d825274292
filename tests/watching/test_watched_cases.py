"""The programs of scenes.h on the CPU stand-in, the fake driver and a GPU."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from checks.test_cases import Case, expect_all, is_named
from harness.compilers import client_for, compiler, toolkit
from harness.product import Outcome, Product, execute

SILENT = Outcome(0, "status=0 sync=0\n", "", [])
ON_HOST, ON_A_GPU = ("any", "cpu"), ("any", "cuda")
ON_FAKE_DRIVER = (*ON_HOST, "cuda", "driver", "two-gpus")

# In these the shim cannot follow all that the program does, and may say so in one message.
PARTLY_UNCHECKED = {
    "host_function_may_wait_for_anything",
    "stream_waits_for_a_value",
    "unknown_function_writes",
    "unknown_function_waits",
    "edge_is_added_after_the_capture",
    "disabled_node_uses_no_memory",
    "new_graph_has_the_address_of_a_conditional_body",
}


def cases_that_need(shim, *needs: str) -> list[Case]:
    listing = execute([shim.program("watch_cases")]).stdout
    cases = [Case(*line.split("\t")) for line in listing.splitlines()]
    chosen = [case for case in cases if case.needs in needs]
    assert chosen
    return chosen


def run(shim, name: str, on: str, *options: str, times: int = 1, gpus: int = 1) -> Outcome:
    """`on` is a back end, or one of fake_runtime.c's ways to the fake driver."""
    own = Product(shim.build, shim.scratch / " ".join([name, *options]))
    own.scratch.mkdir()
    if on in ("host", "cublas"):
        program = client_for(on, shim.program("watch_cases"))
        env = {"WAY": "table"} if on == "cublas" else {}
        return own.run(program, name, times, options=options, backend=on, env=env)
    env = {"WAY": on, "FAKE_GPUS": gpus, "LD_LIBRARY_PATH": shim.build / "tests/lib/watching"}
    return own.run(
        shim.program("watch_cases_on_fake_driver"), name, times, options=options, env=env
    )


def gpus_for(case: Case) -> int:
    return 2 if case.needs == "two-gpus" else 1


def is_judged_rightly(case: Case, outcome: Outcome) -> bool:
    if case.name == "hooks_were_bypassed":
        return (outcome.status, outcome.findings) == (
            0,
            [],
        ) and "bypass the shim" in outcome.stderr
    if case.name in PARTLY_UNCHECKED and outcome.stderr.count("cublas-shim:") == 1:
        outcome = replace(outcome, stderr="")
    return is_named(case, outcome) if case.routine else outcome == SILENT


def expect(shim, cases: list[Case], on: str, *options: str, holds=is_judged_rightly):
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(
            pool.map(lambda case: run(shim, case.name, on, *options, gpus=gpus_for(case)), cases)
        )
    expect_all(cases, outcomes, holds)


def test_with_the_default_checks(shim, backend):
    needs = ON_HOST if backend == "host" else ON_A_GPU
    expect(shim, cases_that_need(shim, *needs), backend)


def test_with_deep_checks(shim, backend):
    needs = ["deep", *ON_HOST] if backend == "host" else ["deep"]
    expect(shim, cases_that_need(shim, *needs), backend, "--check", "deep")


@pytest.mark.parametrize("way", ["table", "dlsym", "linked"])
def test_each_way_to_the_driver_is_watched(shim, way):
    expect(shim, cases_that_need(shim, *ON_FAKE_DRIVER), way)


@pytest.mark.parametrize("on", ["host", "table"])
def test_the_fast_and_the_full_path_find_the_same(shim, on):
    """Each case runs three times in its process, since a site's first call takes the full path."""

    def observe(case: Case, fast_path: str) -> tuple:
        outcome = run(
            shim, case.name, on, "--stats", "--fast-path", fast_path, times=3, gpus=gpus_for(case)
        )
        assert (outcome.status, bool(outcome.findings)) == (0, bool(case.routine)), case.name
        sites = {
            repr([each[key] for key in ("rule", "argument", "stack", "related")])
            for each in outcome.findings
        }
        tally = re.findall(r"\d+ errors? and \d+ warnings?", outcome.stderr)
        slow_calls = int(re.search(r"(\d+) calls? took the full path", outcome.stderr)[1])
        return (outcome.stdout, sites, tally), slow_calls

    cases = cases_that_need(shim, *(ON_HOST if on == "host" else ON_FAKE_DRIVER))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda case: (observe(case, "on"), observe(case, "off")), cases))
    for case, ((fast, _), (full, _)) in zip(cases, results, strict=True):
        assert fast == full, case.name
    assert sum(some < every for (_, some), (_, every) in results) > len(cases) / 2


def test_a_per_thread_default_stream_orders_no_other(shim):
    outcome = run(shim, "blocking_stream_follows_the_default_one", "per-thread")
    assert [each["rule"] for each in outcome.findings] == ["stream-race"]


@pytest.mark.parametrize("on", ["host", "table"])
def test_watch_off_is_silent(shim, on):
    rules = ("stream-race", "kernel-race", "reused-block", "missed-capture", "unwritten-input")
    cases = cases_that_need(shim, *(ON_HOST if on == "host" else ON_FAKE_DRIVER))
    cases = [case for case in cases if case.routine and case.rules in rules]
    expect(shim, cases, on, "--watch", "off", holds=lambda _, outcome: outcome == SILENT)


@pytest.mark.parametrize("on", ["host", "table"])
def test_a_race_shows_its_other_side(shim, on):
    name = "result_fetched_on_another_stream"
    (finding,) = run(shim, name, on).findings
    source = Path(__file__).with_name("order_cases.c").read_text().splitlines()
    frames = [frame for other in finding["related"] for frame in other["stack"]]
    lines = [source[frame["line"] - 1] for frame in frames if frame.get("function") == name]
    assert any("cudaMemcpyAsync(" in line for line in lines)


def test_a_pools_backtrace_starts_in_the_program(shim):
    name = "block_is_back_in_its_pool"
    outcome = run(shim, name, "host")
    (finding,) = outcome.findings
    assert {other["stack"][0]["function"] for other in finding["related"]} == {name, "pooled"}
    assert f"  freed, at {name} (" in outcome.stderr


def test_a_process_without_a_driver_finds_none_of_its_functions(shim):
    script = "import ctypes; print(hasattr(ctypes.CDLL(None), 'cuLaunchKernel'))"
    assert shim.run(sys.executable, "-c", script).stdout == "False\n"


@pytest.mark.gpu
@pytest.mark.unsanitized("nvcc crashes with it preloaded")
def test_a_static_runtime_with_per_thread_streams_draws_nothing(shim):
    nvcc, program = compiler(str(toolkit() / "bin/nvcc")), shim.scratch / "program"
    source = Path(__file__).with_name("per_thread.cu")
    built = execute([nvcc, "--default-stream", "per-thread", source, "-lcublas", "-o", program])
    assert built.status == 0, built.stderr
    assert shim.run(program) == execute([program]) == Outcome(0, "126 189\n", "", [])


@pytest.mark.parametrize("on", ["host", "table"])
@pytest.mark.parametrize("name", ["operand_is_freed", "scalar_is_freed"])
def test_freed_memory_is_not_guessed_at(shim, name, on):
    (finding,) = run(shim, name, on).findings
    assert finding["message"].endswith(" has been freed.") and "?" not in finding["hint"]
    assert [each["label"] for each in finding["related"]] == ["freed", "allocated"]
