"""The scans of --check deep and --capture=hash, on a GPU and on a simulated one."""

import json
import signal
import sys

import numpy as np
import pytest
from harness.trace_reader import read_trace
from reading.scenes import Subcommands

DEEP = ["--check", "deep"]
OVERFLOW = (
    "y holds inf at element 1 (counting from 0) after the call, although every input was finite."
    " The largest magnitudes were: 3e+38 in A, 1 in x."
)
ANYWHERE = pytest.mark.parametrize(
    "place", ["simulated", pytest.param("gpu", marks=pytest.mark.gpu)]
)


@pytest.fixture
def place():
    return "simulated"


@pytest.fixture
def play(shim, place):
    def played(*scene, options=DEEP, status=0):
        env = {"LD_LIBRARY_PATH": shim.build / "tests/lib/watching"} if place != "gpu" else {}
        outcome = shim.run(
            sys.executable,
            "-m",
            "scanning.scenes",
            *scene,
            options=options,
            env=env,
            cwd=shim.scratch,
        )
        assert outcome.status == status, outcome.stderr[-3000:]
        return outcome

    return played


@pytest.fixture
def hashing(shim):
    return ["--trace", shim.scratch / "run.trace", "--capture=hash"]


def found(outcome):
    return [(each["rule"], each["message"]) for each in outcome.findings]


@ANYWHERE
def test_checksums_and_statistics_of_each_type_and_storage(play, hashing):
    outcome = play("checksums", options=hashing)
    assert outcome.stderr == ""
    calls = [call for call in read_trace(hashing[1]).calls if call.contents]
    for line, call in zip(outcome.stdout.splitlines(), calls, strict=True):
        name, digest, statistics = json.loads(line)
        (kept,) = (each for each in call.contents if each.name == name and not each.is_after)
        assert list(kept.elements.digest) == digest, call
        assert kept.statistics == pytest.approx(statistics, rel=1e-10), call
        assert call.contents[-1].is_after


def test_a_checksum_takes_no_wait(play, hashing):
    assert "returned, 0 waits" in play("until_a_synchronisation", options=hashing).stderr
    (call,) = read_trace(hashing[1]).named("cublasSgemv_v2")
    assert [each.name for each in call.contents] == ["A", "x", "y"]


@ANYWHERE
@pytest.mark.parametrize(("alpha", "beta", "inputs"), [(1, 1, "A x y"), (1, 0, "A x"), (0, 2, "y")])
def test_no_checksum_of_what_a_zero_on_the_device_leaves_unread(play, hashing, alpha, beta, inputs):
    play("with_factors_on_the_device", alpha, beta, options=hashing)
    (call,) = read_trace(hashing[1]).named("cublasSgemv_v2")
    read = [each.name for each in call.contents if not each.is_after]
    assert read == ["alpha", "beta", *inputs.split()]


@ANYWHERE
@pytest.mark.parametrize(
    ("scene", "copies", "inputs"),
    [
        ("rows_of_a_tall_matrix", 3, [np.arange(50)[:, None] * 20_000 + np.arange(3)]),
        (
            "batch_in_one_allocation",
            6,
            [np.arange(2000).reshape(-1, 4)[::-1], np.tile(np.arange(4), 500)],
        ),
    ],
)
def test_a_capture_takes_one_copy_for_each_operand(shim, play, place, scene, copies, inputs):
    path = shim.scratch / "run.trace"
    outcome = play(scene, options=["--trace", path, "--capture"])
    (call,) = (each for each in read_trace(path).calls if each.contents)
    kept = [each.elements.data for each in call.contents[: len(inputs)]]
    assert kept == [each.astype(np.float32).tobytes() for each in inputs]
    # The simulated GPU counts two waits for a copy: its own, and the synchronisation after it.
    assert place == "gpu" or f"returned, {2 * copies} waits" in outcome.stderr


def test_a_kill_keeps_the_call_and_diff_misses_its_checksums(shim, play, hashing):
    play("killed", options=hashing)
    report = json.loads(shim.subcommand("diff", "--json", hashing[1], hashing[1]).stdout)
    assert report["pairs"] == 1
    assert report["not_compared"][0].startswith("The operands of 1 of 1 calls")


def test_a_finding_comes_by_the_next_synchronisation_and_names_its_call(shim, play):
    path = shim.scratch / "run.trace"
    outcome = play("until_a_synchronisation", options=[*DEEP, "--trace", path])
    assert found(outcome) == [("non-finite-result", OVERFLOW)]
    places = [
        outcome.stderr.index(each) for each in ("returned, 0 waits", OVERFLOW, "synchronised")
    ]
    assert places == sorted(places)
    (finding,) = outcome.findings
    assert (finding["routine"], finding["mark"]) == ("cublasSgemv_v2", "first")
    assert "gemv" in [frame["function"] for frame in finding["stack"]]
    assert "non-finite-result" in json.dumps(Subcommands(shim).summary(path))
    dumped = json.loads(shim.subcommand("dump", "--json", "--filter", "Sgemv", path).stdout)
    assert [each["message"] for each in dumped["findings"]] == [OVERFLOW]
    assert OVERFLOW in shim.subcommand("export", path).stdout


@ANYWHERE
@pytest.mark.parametrize("watch", ["on", "off"])
def test_a_finding_comes_at_the_exit_and_fails_the_job(play, watch):
    options = [*DEEP, "--watch", watch, "--error-exitcode", "9"]
    outcome = play("until_the_exit", options=options, status=9)
    assert found(outcome) == [("non-finite-result", OVERFLOW)]


@ANYWHERE
def test_a_call_that_waits_is_judged_after_the_calls_before_it(play):
    rules = [rule for rule, _ in found(play("spread_to_a_call_that_waits"))]
    assert rules == ["non-finite-result", "non-finite-spread"]


@ANYWHERE
def test_answers_are_used_again(play):
    outcome = play("after_more_scans_than_answers")
    assert found(outcome) == [("non-finite-result", OVERFLOW)]
    assert "unchecked" not in outcome.stderr


def test_scans_that_never_ran_are_owned_up_to(play):
    assert play("never_run").stderr.count("ended with 1 scan still queued on the GPU") == 1


@ANYWHERE
def test_abort_stops_in_the_call(play):
    options = [*DEEP, "--on-error", "abort"]
    outcome = play("until_a_synchronisation", options=options, status=-signal.SIGABRT)
    assert OVERFLOW in outcome.stderr
    assert "returned" not in outcome.stderr


def test_a_product_takes_one_launch_and_an_update_in_place_two(play, hashing):
    assert play("launches").stdout.split() == ["1", "2"]
    assert play("launches", options=hashing).stdout.split() == ["1", "2"]


@ANYWHERE
@pytest.mark.parametrize(
    ("scene", "rule", "start"),
    [
        ("input_that_is_gone_by_then", "non-finite-input", "A holds nan at row 0, column 1 "),
        ("far_into_a_matrix", "non-finite-input", "A holds -inf at row 61, column 80 "),
        ("unwritten", "unwritten-input", "x holds nan at element 1 "),
        ("in_a_graph", "non-finite-input", "in a launch of its graph, x holds inf at element 1 "),
    ],
)
def test_the_first_element_is_named(play, scene, rule, start):
    ((broken, message),) = found(play(scene))
    assert (broken, message[: len(start)]) == (rule, start)


def test_a_graphs_launch_does_not_wait(play):
    assert "launched, 0 waits" in play("in_a_graph").stderr


@ANYWHERE
def test_destroyed_graphs_give_their_scans_back(play):
    """Together, these graphs have more scans than there is room for."""
    outcome = play("in_a_graph", 300)
    assert [each["rule"] for each in outcome.findings] == ["non-finite-input"]
    assert "could not run" not in outcome.stderr


@ANYWHERE
def test_a_mask_is_no_mistake(play):
    assert play("mask").stderr == ""


@ANYWHERE
@pytest.mark.parametrize(
    ("alpha", "beta", "blamed"), [(1, 1, ["y"]), (1, 0, ["A"]), (0, 2, ["y"]), (0, 1, [])]
)
def test_factors_on_the_device_say_what_was_read(play, place, alpha, beta, blamed):
    outcome = play("with_factors_on_the_device", alpha, beta)
    assert [each["argument"] for each in outcome.findings] == blamed
    assert place == "gpu" or "returned, 0 waits" in outcome.stderr


@ANYWHERE
@pytest.mark.parametrize(("alpha", "blamed"), [(2, ["y"]), (0, [])])
def test_an_axpy_does_nothing_if_its_alpha_on_the_device_is_zero(play, alpha, blamed):
    outcome = play("axpy_with_alpha_on_the_device", alpha)
    assert [each["argument"] for each in outcome.findings] == blamed
