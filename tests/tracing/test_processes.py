"""Which file each process gets, and many threads in one."""

import fcntl
import itertools
import platform
import shlex
import shutil
import threading

import pytest
from harness import trace_format as tf
from harness.product import execute

# From the innermost to the outermost.
LAUNCHERS = ["RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"]
LAUNCHERS += ["PALS_RANKID", "ALPS_APP_PE", "FLUX_TASK_RANK", "SLURM_PROCID"]


def alphas_by_file(traced) -> dict[str, list[float]]:
    """With PID in a name for the id of the process that wrote it."""
    return {
        name.replace(trace.properties["pid"], "PID"): traced.alphas(trace)
        for name, trace in traced.files().items()
    }


@pytest.fixture(params=["run", "preloaded"])
def launch(request, traced):
    """Gives a command for a shell."""

    def command(*steps) -> str:
        words = traced.command(*steps)
        if request.param == "preloaded":
            variables = [f"{name}={value}" for name, value in traced.preloading().items()]
            words = ["env", *variables, traced.program, *steps]
        return shlex.join(map(str, words))

    return command


def shell(script: str, *launcher, env=None):
    outcome = execute([*launcher, "sh", "-c", f"set -e; {script}; true"], env=env)
    assert (outcome.status, outcome.stderr) == (0, "")


def test_a_forked_child_has_its_own_file(traced, launch):
    shell(launch("calls=2", "forked=3", "calls=1"))
    assert alphas_by_file(traced) == {"run.trace": [1, 2, 3], "run.trace.PID": [3, 4, 5]}


def test_a_child_that_never_calls_leaves_the_trace_alone(traced):
    traced.run("calls=2", "forked=0", "calls=1", "die=kill")
    assert alphas_by_file(traced) == {"run.trace": [1, 2, 3]}
    assert not traced.read().flags & tf.EXITED


@pytest.mark.parametrize("child", ["forked=2", "spawn=calls=2"])
def test_the_first_to_call_keeps_the_file_after_it_ends(traced, launch, child):
    shell(launch(child, "calls=1"))
    assert alphas_by_file(traced) == {"run.trace": [1, 2], "run.trace.PID": [1]}


def test_a_started_child_has_its_own_file(traced):
    traced("calls=1", "spawn=calls=2", "calls=2")
    assert alphas_by_file(traced) == {"run.trace": [1, 2, 3], "run.trace.PID": [1, 2]}


def test_exec_keeps_the_earlier_programs_traces(traced, launch):
    shell(launch("calls=1", "become=second", "calls=2", "become=third", "calls=3"))
    files = {"run.trace": [1], "run.trace.PID": [1, 2], "run.trace.PID.2": [1, 2, 3]}
    assert alphas_by_file(traced) == files


def test_forks_while_another_thread_is_tracing(traced):
    assert traced.alphas(traced("calls=1", "forks_meanwhile=20"), 2) == [*range(1, 20_001)]
    children = [trace for name, trace in traced.files().items() if name != "run.trace"]
    assert [traced.alphas(child) for child in children] == [[2]] * 20


@pytest.mark.parametrize("env", [{}, {"SLURM_PROCID": 0}], ids=["plain", "in a batch script"])
def test_a_later_command_replaces_the_file(traced, launch, env):
    shell(f"{launch('calls=3000')}; {launch('calls=1')}", env=env)
    assert alphas_by_file(traced) == {"run.trace": [1]}


def test_a_lock_that_outlasts_its_process_for_a_moment_is_waited_for(traced, launch):
    traced("calls=3")
    with traced.path.open() as old:
        fcntl.flock(old, fcntl.LOCK_EX)
        threading.Timer(0.5, fcntl.flock, [old, fcntl.LOCK_UN]).start()
        shell(launch("calls=1"))
    assert alphas_by_file(traced) == {"run.trace": [1]}


def test_a_live_trace_is_never_overwritten(traced, launch, tmp_path):
    steps = "calls=1", f"reuse_descriptors={tmp_path}/own", "wait_for_input=", "calls=2"
    with traced.start(*steps) as first:
        second = execute(["sh", "-c", launch("calls=2")])
    assert ("is still writing it" in second.stderr) == (" run " in launch())
    assert first.returncode == 0
    assert alphas_by_file(traced) == {"run.trace": [1, 2, 3], "run.trace.PID": [1, 2]}


def test_commands_that_start_together_do_not_mix(traced):
    def command(calls):
        return traced.start("wait_for_input=", f"calls={calls}", "wait_for_input=")

    processes = [command(calls) for calls in range(1, 7)]
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.flush()
    assert [process.stdout.readline() for process in processes] == [b"\n"] * 6
    for process in processes:
        process.communicate()
    assert sorted(len(traced.alphas(each)) for each in traced.files().values()) == [*range(1, 7)]


@pytest.mark.parametrize("variable", LAUNCHERS)
def test_a_name_can_hold_the_process_host_and_rank(traced, tmp_path, variable):
    traced.run("calls=1", path=tmp_path / "%p-%h-%r-%%.trace", env={variable: 12})
    [(name, trace)] = traced.files().items()
    assert name == f"{trace.properties['pid']}-{platform.node()}-12-%.trace"
    assert trace.properties["rank"] == "12"


@pytest.mark.parametrize(("inner", "outer"), list(itertools.pairwise(LAUNCHERS)))
def test_the_innermost_launcher_gives_the_rank(traced, tmp_path, inner, outer):
    traced.run("calls=1", path=tmp_path / "%r.trace", env={outer: 1, inner: 9})
    assert [*traced.files()] == ["9.trace"]


def test_a_rank_that_ends_early_keeps_its_trace(traced, launch):
    shell(f"PMI_RANK=0 {launch('calls=1')}; PMI_RANK=1 {launch('calls=2')}")
    assert alphas_by_file(traced) == {"run.trace": [1], "run.trace.PID": [1, 2]}


@pytest.mark.parametrize(
    ("name", "files"),
    [("%r.trace", ["0.trace", "1.trace"]), ("run.trace", ["run.trace", "run.trace.PID"])],
)
@pytest.mark.parametrize("outermost", ["mpirun", "run"])
def test_two_ranks_under_mpirun(traced, tmp_path, name, files, outermost):
    if "Open" not in execute([shutil.which("mpirun") or pytest.skip("no mpirun"), "-V"]).stdout:
        pytest.skip("not Open MPI")
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    *run, program, step = traced.command("calls=3", path=tmp_path / name)
    outcome = execute([*(mpirun + run if outermost == "mpirun" else run + mpirun), program, step])
    assert outcome.status == 0, outcome.stderr
    assert alphas_by_file(traced) == {file: [1, 2, 3] for file in files}
    assert sorted(trace.properties["rank"] for trace in traced.files().values()) == ["0", "1"]


@pytest.mark.threaded
def test_threads_are_merged_in_the_order_of_their_calls(traced, backend):
    trace = traced("threads=3000", backend=backend)
    assert [traced.alphas(trace, thread) for thread in range(2, 6)] == [[*range(1, 3001)]] * 4
    shown, remarks = traced.dump()
    assert [call["start_ns"] for call in shown] == sorted(call.start for call in trace.calls)
    assert (sorted(call["seq"] for call in shown), remarks) == ([*range(1, len(shown) + 1)], "")


@pytest.mark.unsanitized("a sanitizer keeps memory for each thread")
def test_ten_thousand_short_threads_share_a_buffer(traced):
    outcome = traced.run("calls=1", "short_threads=100", "short_threads=9900")
    kilobytes_before, kilobytes_after = map(int, outcome.stdout.split())
    assert kilobytes_after - kilobytes_before < 4000
    trace = traced.read()
    assert [call.thread for call in trace.calls[2:]] == [*range(2, 10_002)]
    assert [call.number for call in trace.calls] == [*range(1, 10_003)]
    assert traced.path.stat().st_size < 100 * 10_000
