"""Lining up traces that are written to be hard."""

import random

import pytest
from diffing.reports import add_scal, changes, scals, unpaired, where
from harness.trace_format import Trace


@pytest.mark.parametrize("seed", range(8))
def test_a_few_edits_anywhere_in_a_loop(routines, diff, seed):
    rng = random.Random(seed)
    period = [1, 2, 7, 300][seed % 4]
    a = [{"n": 1 + i % period} for i in range(300)]
    b, extra, changed = [], [], []
    places = rng.sample(range(0, 300, 10), 6)
    for i, call in enumerate(a):
        if i in places[:3]:
            b.append({"n": 1, "alpha": 9})
            extra.append(len(b))
        b.append(call | {"alpha": 5} if i in places[3:] else call)
        if i in places[3:]:
            changed.append((i + 1, len(b), "argument"))
    report = diff(scals(routines, a), scals(routines, b))
    assert (report["different"], len(unpaired(report)[1]), unpaired(report)[0]) == (3, 3, [])
    if period > 1:  # among equal calls, nothing tells an extra call from a changed one
        assert (unpaired(report)[1], where(report["first_difference"])) == (extra, changed[0])


def test_data_places_a_missing_call_among_calls_of_one_shape(routines, diff):
    a = [{"before": [i, 1]} for i in range(200)]
    b = a[:20] + a[21:90] + [{"before": [i, 2]} for i in range(90, 200)]
    report = diff(scals(routines, a), scals(routines, b))
    assert (unpaired(report), where(report["first_difference"])) == (([21], []), (91, 90, "input"))


def test_an_extra_call_in_every_round_of_a_long_run(routines, diff):
    a, b = Trace(), Trace()
    for i in range(2500):
        add_scal(a, routines, n=1 + i % 5)
        add_scal(b, routines, n=1 + i % 5)
        b.add(routines["cublasSswap_v2"])
    report = diff(a, b)
    assert (report["pairs"], report["different"], report["b"]["unpaired_count"]) == (2500, 0, 2500)
    assert "and 2490 more" in report["text"]


def test_a_long_stretch_of_extra_calls(routines, diff):
    a = [{"alpha": i} for i in range(100)]
    b = [{"alpha": -1}, *a[1:30], *[{"n": 9}] * 500, *a[30:-1], {"alpha": -1}]
    report = diff(scals(routines, a), scals(routines, b))
    assert (report["pairs"], report["different"], unpaired(report)[1][0]) == (100, 2, 31)


def test_a_changed_order_on_one_thread_is_a_difference(routines, diff):
    a = [
        {"n": n, "thread": thread} for thread in (1, 2) for n in range(10 * thread, 10 * thread + 5)
    ]
    b = [a[1], a[0], *a[2:]]
    assert diff(scals(routines, a), scals(routines, b))["verdict"] == "different"


def test_the_calls_of_two_threads_made_on_one_with_other_results(routines, diff):
    a = [{"before": [i], "thread": 1 + i // 3 % 2} for i in range(30)]
    b = [{"before": [i + 0.5]} for i in range(30)]
    report = diff(scals(routines, a), scals(routines, b), "--atol", "1")
    assert (report["verdict"], report["within_tolerance"]) == ("within_tolerance", 30)


def test_threads_too_far_apart_for_one_reading(routines, diff):
    """The one call beyond the tolerance is the first in A, and is put off to the second."""
    count = 17_000
    a = [{"n": 1, "thread": 1}] * 3 + [{"n": 2, "thread": 2}] * count
    b = [call | {"thread": 3 - call["thread"], "alpha": 2.5} for call in reversed(a)]
    b[count] = b[count] | {"alpha": 4}
    report = diff(scals(routines, a), scals(routines, b), "--atol", "1")
    assert (report["different"], report["within_tolerance"]) == (1, count + 2)
    assert where(report["first_difference"]) == (1, count + 1, "argument")


def test_housekeeping_counts_only_if_it_fails_or_its_mode_is_not_recorded(routines, diff):
    def trace(routine=None, arguments=None, **fields):
        made = Trace()
        if routine:
            made.add(routines[routine], arguments, **fields)
        add_scal(made, routines)
        return made

    assert diff(trace(), trace("cublasSetMathMode"))["verdict"] == "equal"
    report = diff(trace(), trace("cublasCreate_v2", status=3))
    assert unpaired(report) == ([], [1])
    assert "call 1: cublasCreate, which gave CUBLAS_STATUS_ALLOC_FAILED" in report["text"]
    setter = "cublasSetFixedPointEmulationMaxMantissaBitCount"
    first = diff(*(trace(setter, {"maxMantissaBitCount": n}) for n in (55, 30)))["first_difference"]
    assert (where(first), changes(first)) == ((1, 1, "mode"), {"maxMantissaBitCount": ("55", "30")})
