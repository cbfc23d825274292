"""Timing by events on a real driver. tests/unit/gpu_timer_test.cpp has the rest, on a fake one."""

import itertools

import pytest
from harness import trace_format as tf

pytestmark = [pytest.mark.gpu, pytest.mark.alone]


@pytest.fixture
def play(traced):
    """Gives the numbers that a scene of traced_on_gpu.c prints, and its trace."""

    def played(scene: str, stderr: str = ""):
        program = traced.shim.program("traced_on_gpu", needs_toolkit=True)
        options = ["--trace", traced.path, "--gpu-time=events"]
        outcome = traced.shim.run(program, scene, options=options)
        assert (outcome.status, outcome.stderr) == (0, stderr)
        return [int(word) for word in outcome.stdout.split()], traced.read()

    return played


def test_gpu_time_is_that_of_events_around_the_call(play):
    """Run it with -s to see how close they are."""
    around, trace = play("timed")
    for call, theirs in zip(trace.named("cublasSgemm_v2")[1:], around, strict=True):
        start, ours = call.gpu_time
        print(
            f"{ours} ns on the GPU, {ours / theirs:.4f} of the events'; {call.duration} to launch"
        )
        assert theirs / 2 < ours <= theirs * 1.01 and start >= call.start
    assert trace.named("cublasCreate_v2")[0].gpu_time is None


def test_calls_in_a_graph_are_marked_and_get_no_event(play):
    [nodes], trace = play("graph")
    captured = trace.named("cublasSaxpy_v2")
    assert nodes == len(captured) == 40
    assert {(call.flags, call.gpu_time) for call in captured} == {(tf.IN_GRAPH, None)}
    others = trace.named("cublasSgemm_v2") + trace.named("cublasSscal_v2")
    assert len(others) == 42 and all(call.gpu_time and call.flags == 0 for call in others)


def test_each_stream_has_its_calls_one_after_another(play):
    streams, trace = play("streams")
    for stream in streams:
        times = [call.gpu_time for call in trace.named("cublasSgemm_v2") if call.stream == stream]
        assert len(times) == 20
        for (start, duration), (later, _) in itertools.pairwise(times):
            assert duration > 0 and later > start + duration / 2


def test_a_handle_and_its_context_may_go_with_events_pending(play):
    _, trace = play("destroyed")
    calls = trace.named("cublasSgemm_v2") + trace.named("cublasSscal_v2")
    assert [call.gpu_time is not None for call in calls] == [True] * 4


def test_timing_never_waits_for_the_gpu(play):
    notice = (
        "cublas-shim: races were not checked around host functions and other waits that the shim"
        " cannot follow\n"
    )
    calls = play("held_up", notice)[1].named("cublasSscal_v2")
    assert len(calls) == 71 and all(call.gpu_time for call in calls)
