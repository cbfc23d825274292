"""The log, on a fake cuBLAS that computes in host memory."""

import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from harness.nvidia import installation
from harness.product import clean_environment, execute

LINE = re.compile(r"\[(\d+):(\d+)\] #(\d+) (\w+\([^()]*\) = [^()]+) \(\d+\.\d (?:us|ms|s)\)")
CALLS = """
handle = new_handle(blas)
blas.cublasSscal_v2(handle, 3, two, x, 1)
blas.cublasSasum_v2(handle, 3, x, 1, byref(c_float()))
"""


def calls(log: str) -> list[str]:
    """Each line's call and outcome, with addresses left out."""
    return [re.sub("0x[0-9a-f]+", "@", LINE.fullmatch(line)[4]) for line in log.splitlines()]


def test_arguments_scalars_and_results(launch):
    code = (
        CALLS + "blas.cublasSetPointerMode_v2(handle, 1); blas.cublasSscal_v2(handle, 3, two, x, 1)"
    )
    assert calls(launch.python(code).stderr) == [
        "cublasCreate_v2(handle=@) = CUBLAS_STATUS_SUCCESS, handle=@",
        "cublasSscal_v2(handle=@, n=3, alpha=2, x=@, incx=1) = CUBLAS_STATUS_SUCCESS",
        "cublasSasum_v2(handle=@, n=3, x=@, incx=1, result=@) = CUBLAS_STATUS_SUCCESS, result=12",
        "cublasSetPointerMode_v2(handle=@, mode=CUBLAS_POINTER_MODE_DEVICE)"
        " = CUBLAS_STATUS_SUCCESS",
        "cublasSscal_v2(handle=@, n=3, alpha=@, x=@, incx=1) = CUBLAS_STATUS_SUCCESS",
    ]


def test_a_legacy_status_is_logged_and_left_for_the_program(launch):
    code = """
for sizes in ([13], [], [13, 3], [3, 13]):
    for n in sizes:
        blas.cublasSasum(n, x, 1)
    print(blas.cublasGetError())
"""
    outcome = launch.python(code)
    assert outcome.stdout == execute(launch.script(code)).stdout == "13\n0\n0\n13\n"
    logged = calls(outcome.stderr)
    assert logged[0] == "cublasSasum(n=13, x=@, incx=1) = CUBLAS_STATUS_EXECUTION_FAILED"
    assert "cublasSasum(n=3, x=@, incx=1) = CUBLAS_STATUS_SUCCESS, result=6" in logged


@pytest.mark.parametrize("options", [{}, {"filter": "Sscal"}, {"log": "0"}], ids=str)
def test_real_legacy_statuses_are_as_without_the_shim(shim, preload, options):
    code = f"""
import threading
blas = CDLL("{installation(shim).library()}")
def fail():
    blas.cublasSgemv(ord("?"), 1, 1, c_float(1), None, 1, None, 1, c_float(1), None, 1)
def ask():
    print(blas.cublasGetError())
def elsewhere(step):
    thread = threading.Thread(target=step)
    thread.start()
    thread.join()
ask(); fail(); ask(); ask()
fail(); elsewhere(ask); ask()
fail(); blas.cublasSscal(0, c_float(1), None, 1); ask()
fail(); blas.cublasFree(None); ask()
fail(); blas.cublasGetVersion(byref(c_int())); ask()
"""
    bare = execute(preload.script(code, major=None))
    assert len(bare.stdout.splitlines()) >= 8
    assert preload.python(code, major=None, check="off", **options).stdout == bare.stdout


@pytest.mark.parametrize(
    ("globs", "numbers"),
    [("Sscal", "2"), ("*asum*,cublasCreate_v2", "13"), ("!?scal", "13"), ("s*,!*asum", "2")],
)
def test_a_filter_keeps_the_numbers_of_calls(launch, globs, numbers):
    log = launch.python(CALLS, filter=globs).stderr
    assert [LINE.fullmatch(line)[3] for line in log.splitlines()] == list(numbers)


def test_a_filter_that_matches_nothing_names_the_nearest(preload):
    assert "did you mean 'cublasSscal'?" in preload.python(CALLS, filter="Sscall").stderr


def test_a_file_for_each_process(launch, tmp_path):
    code = "major(blas)\nif os.fork(): os.wait()\nmajor(blas); print(os.getpid())"
    outcome = launch.python(code, log_file="%p.log", cwd=tmp_path)
    assert outcome.stderr == ""
    lengths = [len(calls((tmp_path / f"{pid}.log").read_text())) for pid in outcome.stdout.split()]
    assert lengths == [1, 2]


def test_a_file_that_cannot_be_written_costs_one_message(launch):
    outcome = launch.python(CALLS + "print(x[0])", log_file="/dev/full")
    assert (outcome.status, outcome.stdout) == (0, "2.0\n")
    assert outcome.stderr.count("cannot write the log to /dev/full") == 1


@pytest.mark.parametrize("to_file", [False, True])
def test_lines_of_threads_and_processes_do_not_mix(launch, tmp_path, to_file):
    code = """
import threading
handle = new_handle(blas)
child = os.fork()
def work():
    for _ in range(200):
        blas.cublasSscal_v2(handle, 0, two, x, 1)
threads = [threading.Thread(target=work) for _ in range(3)]
for each in threads: each.start()
for each in threads: each.join()
if child: os.wait()
"""
    file = tmp_path / "log"
    outcome = launch.python(code, filter="Sscal", **({"log_file": file} if to_file else {}))
    lines = (file.read_text() if to_file else outcome.stderr).splitlines()
    whole = [LINE.fullmatch(line) for line in lines if not line.endswith(") ...")]
    assert all(whole)
    assert list(Counter(line.group(1, 2) for line in whole).values()) == [200] * 6


def test_a_call_that_crashes_is_shown(launch):
    outcome = launch.python("blas.cublasSasum_v2(new_handle(blas), 13, x, 1, byref(c_float()))")
    assert outcome.status == -signal.SIGSEGV
    assert re.search(
        r"#2 cublasSasum_v2\(handle=\w+, n=13, [^()]*\)$", outcome.stderr, re.MULTILINE
    )


@pytest.mark.parametrize("harm", ["os.close(2)", "r, w = os.pipe(); os.dup2(w, 2); os.close(r)"])
def test_a_lost_standard_error_harms_nothing(launch, harm):
    code = f"import signal; signal.signal(signal.SIGPIPE, signal.SIG_DFL); {harm}{CALLS}print(x[0])"
    outcome = launch.python(code)
    assert (outcome.status, outcome.stdout) == (0, "2.0\n")


@pytest.mark.parametrize("options", [{}, {"log_file": "log"}], ids=str)
def test_a_file_that_takes_over_a_closed_descriptor_is_left_alone(launch, tmp_path, options):
    code = f"""
major(blas)
os.closerange(2, 1000)
files = [open("data", "a") for _ in range(8)]
{CALLS}
"""
    assert launch.python(code, cwd=tmp_path, **options).status == 0
    assert (tmp_path / "data").read_text() == ""


def test_a_call_that_crashes_ends_the_file(launch, tmp_path):
    code = CALLS + "blas.cublasSasum_v2(handle, 13, x, 1, byref(c_float()))"
    assert launch.python(code, log_file=tmp_path / "log").status == -signal.SIGSEGV
    *returned, last = (tmp_path / "log").read_text().splitlines()
    assert len(calls("\n".join(returned))) == 3
    assert re.search(r"#4 cublasSasum_v2\(handle=\w+, n=13, [^()]*\)( \.\.\.)?$", last)


def test_a_file_that_fills_up_costs_one_message(launch, tmp_path):
    code = f"""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for _ in range(2000): major(blas)
{CALLS}print(x[0])
"""
    outcome = launch.python(code, log_file=tmp_path / "log")
    assert (outcome.status, outcome.stdout) == (0, "2.0\n")
    assert outcome.stderr.count("cannot write the log") == 1


def test_a_file_is_complete_when_its_process_ends(launch, tmp_path):
    steps = '"$@"; wc -l < log; mv log first; "$@"; wc -l < log; wc -l < first'
    outcome = launch("sh", "-c", steps, "sh", *launch.script(CALLS), log_file="log", cwd=tmp_path)
    assert outcome.stdout.split() == ["3", "3", "3"]


@pytest.mark.parametrize("option", ["log_file", "findings", "trace"])
def test_a_relative_path_does_not_follow_a_change_of_folder(launch, tmp_path, option):
    start = tmp_path / "100%pure"
    (start / "later").mkdir(parents=True)
    code = """
major(blas)
os.chdir("later")
os.closerange(3, 1000)
if os.fork(): os.wait()
blas.cublasSscal_v2(None, 0, two, x, 1)
"""
    assert launch.python(code, cwd=start, **{option: "out%p"}).status == 0
    assert (len([*start.glob("out*")]), [*start.glob("later/*")]) == (2, [])


def test_a_forked_rank_has_its_own_file(launch, tmp_path):
    code = "major(blas)\nif os.fork(): os.wait()\nelse: os.environ['RANK'] = '1'\nmajor(blas)"
    launch.python(code, log_file="%r", cwd=tmp_path)
    assert [len(calls((tmp_path / rank).read_text())) for rank in "01"] == [2, 1]


@pytest.fixture
def start(shim, preload, tmp_path):
    """Starts code under `run`, with its log in tmp_path/log. It can wait for standard input."""

    def started(code: str) -> subprocess.Popen:
        flags = ["--check=off", "--log-file", tmp_path / "log"]
        return subprocess.Popen(
            [shim.command, "run", *flags, "--", *preload.script(code)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=clean_environment(),
        )

    return started


def wait_for(file: Path, text: str, times: int = 1):
    deadline = time.monotonic() + 60
    while not file.exists() or file.read_text().count(text) < times:
        assert time.monotonic() < deadline, f"{text!r} did not appear"
        time.sleep(0.01)


def test_no_returned_call_is_lost_when_run_and_the_program_are_killed(start, tmp_path):
    with start(
        "for _ in range(100): major(blas)\nos.kill(os.getppid(), 9); sys.stdin.read()"
    ) as run:
        assert run.wait() == -signal.SIGKILL
    assert len(calls((tmp_path / "log").read_text())) == 100


def test_the_file_can_be_followed(start, tmp_path):
    with start(CALLS + "sys.stdin.read()"):
        wait_for(tmp_path / "log", "result=12")


def test_a_call_that_hangs_is_broken_off_and_then_written_whole(start, tmp_path):
    code = """
import threading
handle = new_handle(blas)
def hang(): blas.cublasSscal_v2(handle, -13, two, x, 1)
for _ in range(2): threading.Thread(target=hang).start()
"""
    with start(code):
        wait_for(tmp_path / "log", "n=-13", 2)
    _, broken_off, *rest = (tmp_path / "log").read_text().splitlines()
    assert broken_off.endswith("incx=1) ...")
    assert len([line for line in rest if LINE.fullmatch(line)]) == 2


def test_a_process_that_outlives_run_goes_on_logging(start, tmp_path):
    with start(
        "major(blas)\nif os.fork() == 0:\n sys.stdin.read(); major(blas); os._exit(0)"
    ) as run:
        assert run.wait() == 0
        run.communicate()
    assert len(calls((tmp_path / "log").read_text())) == 2


HANG = "blas.cublasSscal_v2(new_handle(blas), -13, two, x, 1)"


def shapes(log: str) -> list[str]:
    """Each line's routine, and " ..." if it was broken off. Anything else is returned whole."""
    broken_off = re.compile(r"\[\d+:\d+\] #\d+ (\w+)\([^()]*\) \.\.\.")
    return [
        whole[4].split("(")[0]
        if (whole := LINE.fullmatch(line))
        else broken_off.sub(r"\1 ...", line)
        for line in log.splitlines()
    ]


@pytest.fixture
def join(preload, tmp_path):
    """Starts code that appends its log to tmp_path/log, by name or through standard error."""

    def started(code: str, through_stderr: bool = False) -> subprocess.Popen:
        options = {"LD_PRELOAD": str(preload.shim.library), "CUBLAS_SHIM_CHECK": "off"}
        options |= {"CUBLAS_SHIM_LOG": "1", "CUBLAS_SHIM_FILTER": "Sscal,Sasum"}
        if not through_stderr:
            options["CUBLAS_SHIM_LOG_FILE"] = str(tmp_path / "log")
        with (tmp_path / "log").open("a") as log:
            return subprocess.Popen(
                preload.script(code),
                stdin=subprocess.PIPE,
                stderr=log if through_stderr else None,
                env=clean_environment() | options,
            )

    return started


def test_a_line_is_written_again_if_a_process_came_and_went_during_its_call(join, tmp_path):
    with join(HANG):
        wait_for(tmp_path / "log", "n=-13")
        join("blas.cublasSasum(3, x, 1)").communicate()
    expected = ["cublasSscal_v2 ...", "cublasSasum", "cublasSscal_v2"]
    assert shapes((tmp_path / "log").read_text()) == expected


def test_the_open_line_of_a_process_that_was_killed_is_broken_off(join, tmp_path):
    with join(HANG) as killed:
        wait_for(tmp_path / "log", "n=-13")
        killed.kill()
    join("blas.cublasSasum(3, x, 1)").communicate()
    assert shapes((tmp_path / "log").read_text()) == ["cublasSscal_v2 ...", "cublasSasum"]


@pytest.mark.parametrize("through_stderr", [False, True])
def test_a_long_call_is_overtaken_by_other_processes(join, tmp_path, through_stderr):
    log, call = tmp_path / "log", "blas.cublasSasum(3, x, 1)"
    code = f"{call}; os.read(0, 1)\nfor _ in range(500): {call}\nos.read(0, 1)"
    with join(code, through_stderr) as other:
        wait_for(log, "result=6")
        with join(HANG, through_stderr) as slow:
            wait_for(log, "n=-13")
            other.stdin.write(b"\n")
            other.stdin.flush()
            wait_for(log, "result=6", 501)  # If each call waited again, this would time out.
            slow.communicate()
    overtaking = ["cublasSasum ...", "cublasSasum"] * 500
    expected = ["cublasSasum", "cublasSscal_v2 ...", *overtaking, "cublasSscal_v2"]
    assert shapes(log.read_text()) == expected


def test_a_lone_writer_makes_two_writes_a_line_and_seldom_reads_the_file(preload, tmp_path):
    code = """
import time
def counters():
    io = dict(line.split(": ") for line in open("/proc/self/io"))
    return int(io["syscw"]), int(io["syscr"]), time.monotonic()
blas.cublasSasum(3, x, 1)
before = counters()
for _ in range(20000): blas.cublasSasum(3, x, 1)
print(*(now - then for now, then in zip(counters(), before)))
"""
    outcome = preload.python(code, log_file=tmp_path / "log")
    writes, reads, seconds = map(float, outcome.stdout.split())
    assert writes == 2 * 20000
    assert reads <= 3 + seconds / 0.01  # Two of them are for the counters.
