import json
import os
import re
import shlex
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from harness import trace_format as tf
from harness.compilers import toolkit
from harness.product import Outcome, clean_environment, execute
from replaying.support import FIXTURE, Forgery, compile_c

ONE_THREAD = {"OPENBLAS_NUM_THREADS": 1}
slow_when_sanitized = pytest.mark.unsanitized(
    "it takes too long, and other tests run the same code"
)

# Each bug of planted_faults.cpp, with its routine and the verdict that it deserves.
PLANTED = {
    "dropped_term": ("GemmEx", "wrong"),
    "edge_of_tile": ("Dgemm", "wrong"),
    "last_batch": ("HgemmStridedBatched", "wrong"),
    "no_conjugate": ("Zgemv", "wrong"),
    "unit_diagonal": ("Strsm", "wrong"),
    "negative_increment": ("Daxpy", "wrong"),
    "transposed_solve": ("DgetrsBatched", "wrong"),
    "dropped_relu": ("LtMatmul", "wrong"),
    "early_return": ("LtMatmul", "wrong"),
    "reads_c": ("Sgemm", "wrong"),
    "index_from_zero": ("Isamax", "wrong"),
    "imprecise_norm": ("Dnrm2", "wrong"),
    "other_triangle": ("Ssyrk", "writes-outside"),
    "past_the_end": ("Scopy", "writes-outside"),
    "changed_input": ("Ddgmm", "writes-outside"),
    "unordered_sums": ("Ddot", "not-repeatable"),
    "failure": ("Ssymv", "refused"),
    "crash": ("SgetrfBatched", "crashed"),
    "hang": ("Sger", "hung"),
}


def planted(shim, bug: str) -> Path:
    path = shim.scratch / f"{bug}.so"
    if not path.exists():
        path.symlink_to(shim.build / "tests/lib/libplanted_cublas.so")
    return path


def conformance(shim, *options, backend="host") -> Outcome:
    return shim.subcommand("conformance", "--backend", backend, *options, env=ONE_THREAD)


def results(shim, *options, status: int, **arguments) -> list[dict]:
    outcome = conformance(shim, "--json", *options, **arguments)
    assert outcome.status == status, outcome.stdout + outcome.stderr
    return json.loads(outcome.stdout)["libraries"]


def failures_of(shim, bug: str, *options, calls=256) -> list[dict]:
    chosen = ["--library", planted(shim, bug), "--filter", PLANTED[bug][0], "--calls", calls]
    return results(shim, *chosen, *options, status=1)[0]["failures"]


def run_reproducer(shim, program: Path, bug: str) -> Outcome:
    preloaded = f"{planted(shim, bug)} {shim.build}/lib/libcublas_shim_cudart.so"
    return execute([program], env={"LD_PRELOAD": preloaded, "CUBLAS_SHIM_BACKEND": "host"})


@slow_when_sanitized
def test_the_cpu_back_end_passes_a_sweep_of_every_computing_routine(shim):
    [found] = results(shim, "--calls", 8000, status=0)
    assert found["failures"] == []
    assert found["counts"]["right"] > 7800
    assert found["unchecked_routines"] == []


@slow_when_sanitized
@pytest.mark.parametrize("bug", PLANTED)
def test_it_catches_a_planted_bug(shim, bug):
    routine, verdict = PLANTED[bug]
    failures = failures_of(
        shim,
        bug,
        "--timeout",
        2 if bug == "hang" else 60,
        calls={"dropped_relu": 2048, "early_return": 4096}.get(bug, 512),
    )
    assert {each["verdict"] for each in failures} == {verdict}
    assert all(routine in each["case"] and each["known_bug"] is None for each in failures)


def test_a_failure_shrinks_to_the_smallest_shape_that_meets_its_condition(shim):
    assert re.search(r" m=33 n=\d k=\d ", failures_of(shim, "edge_of_tile")[0]["case"])


def test_a_library_with_an_internal_error_gets_a_new_process(shim):
    options = "--library", planted(shim, "broken_for_good"), "--filter", "Saxpy"
    [found] = results(shim, *options, "--calls", 256, status=0)
    assert 1 <= found["counts"]["untested"] <= 256 // 20
    assert "CUBLAS_STATUS_INTERNAL_ERROR" in found["not_tested"][0]["reason"]


def test_the_sweep_goes_on_after_a_crash(shim):
    options = "--library", planted(shim, "crash"), "--filter", "SgetrfBatched,Saxpy"
    [found] = results(shim, *options, "--calls", 256, status=1)
    assert found["counts"]["crashed"] == 5 and found["counts"]["right"] > 128
    assert "Segmentation fault" in found["failures"][0]["message"]
    assert found["not_tested"][0]["reason"] == "its routine kept crashing or hanging"


@pytest.mark.unsanitized("it preloads libraries into a program that has no sanitizer")
@pytest.mark.parametrize(
    "bug", ["dropped_term", "dropped_relu", "imprecise_norm", "past_the_end", "failure", "crash"]
)
def test_a_reproducer_fails_with_the_bug_and_passes_without_it(shim, bug):
    folder = shim.scratch / "new folder"
    source = Path(
        failures_of(shim, bug, "-o", folder, calls=2048 if bug == "dropped_relu" else 512)[0][
            "reproducer"
        ]
    )
    assert source.parent == folder and source.stat().st_size < 200_000
    program = compile_c(shim.scratch / "reproducer", source)
    assert run_reproducer(shim, program, bug).status == (-signal.SIGSEGV if bug == "crash" else 1)
    assert run_reproducer(shim, program, "none").status == 0


@slow_when_sanitized
def test_the_command_in_a_reproducer_builds_it(shim):
    source = Path(failures_of(shim, "no_conjugate", "-o", shim.scratch)[0]["reproducer"])
    build, run = re.search(r"(nvcc .*) && (.*)", source.read_text()).groups()
    nvcc, *arguments = shlex.split(build)
    assert execute([toolkit() / "bin" / nvcc, *arguments], cwd=shim.scratch).status == 0
    assert shim.run(run, backend="host", cwd=shim.scratch).status == 0


@slow_when_sanitized
def test_a_reproducer_never_replaces_another_file(shim):
    source = Path(failures_of(shim, "no_conjugate", "-o", shim.scratch)[0]["reproducer"])
    assert failures_of(shim, "no_conjugate", "-o", shim.scratch)[0]["reproducer"] == str(source)
    source.write_text("/* mine */\n")
    assert failures_of(shim, "no_conjugate", "-o", shim.scratch)[0]["reproducer"] is None
    assert source.read_text() == "/* mine */\n"


@slow_when_sanitized
def test_a_seed_decides_the_calls(shim):
    def count(seed: int) -> int:
        return failures_of(shim, "negative_increment", "--seed", seed)[0]["calls"]

    assert count(2) == count(2) != count(3)


@slow_when_sanitized
def test_several_libraries_get_a_column_each(shim):
    libraries = [
        word
        for bug in ("none", "no_conjugate", "slow")
        for word in ("--library", planted(shim, bug))
    ]
    outcome = conformance(shim, *libraries, "--filter", "Zgemv,Sscal", "--calls", 128)
    assert outcome.status == 1
    assert re.search(r"^wrong +0 +[1-9]\d* +0$", outcome.stdout, re.MULTILINE)
    assert re.search(r"^slower +\d+ +\d+ +[1-9]\d*$", outcome.stdout, re.MULTILINE)
    assert "== library 2" in outcome.stdout and "--output FOLDER" in outcome.stdout


def test_a_trace_from_a_gpu_has_its_distinct_calls_tested(shim):
    [found] = results(shim, FIXTURE, status=0)
    assert found["counts"]["right"] > 30 and found["failures"] == []


def test_only_the_shapes_of_a_trace_decide_whether_it_is_affected(shim):
    def tested(*row_counts: int, status: int) -> dict:
        forgery = Forgery(shim)
        for at, m in enumerate(row_counts):
            scalars = {
                "alpha": tf.Value(struct.pack("d", 0.3 + at), 0),
                "beta": tf.Value(bytes(8), 0),
            }
            arguments = {"m": m, "lda": m, "ldc": m, "C": (at + 3) << 20}
            forgery.gemm("cublasDgemm_v2", {"inputs": scalars}, **arguments)
        library = planted(shim, "edge_of_tile")
        return results(shim, forgery.write(), "--library", library, status=status)[0]

    assert tested(64, 96, 64, 64, status=0)["counts"]["right"] == 2
    [failure] = tested(64, 97, status=1)["failures"]
    assert failure["seq"] == 2 and " m=33 " in failure["case"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--filter", "Sgem"], "--filter"),
        (["--filter", "SetStream"], "no routine that can be tested"),
        (["--library", "missing.so"], "missing.so"),
        (["--seconds", "soon"], "--seconds"),
        (["missing.trace"], "missing.trace"),
        (["-o", "/dev/null/folder"], "cannot make the folder"),
    ],
)
def test_trouble_is_named_and_gives_exit_code_2(shim, options, words):
    outcome = conformance(shim, *options)
    assert (outcome.status, outcome.stdout) == (2, "") and words in outcome.stderr


def test_an_interrupt_still_gives_the_results(shim):
    command = [shim.command, "conformance", "--backend", "host", "--filter", "Saxpy"]
    with subprocess.Popen(
        command, env=clean_environment(), stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as sweep:
        status = Path(f"/proc/{sweep.pid}/status")
        while (
            not int(re.search(r"SigCgt:\s+(\w+)", status.read_text())[1], 16) >> (signal.SIGINT - 1)
            & 1
        ):
            time.sleep(0.05)
        time.sleep(2)  # enough for some calls, also on a busy machine
        os.killpg(sweep.pid, signal.SIGINT)
        assert re.search(r"^right +[1-9]", sweep.communicate(timeout=30)[0], re.MULTILINE)
    assert sweep.returncode == 0


@pytest.mark.gpu
def test_each_failure_of_real_cublas_is_a_known_bug(shim):
    outcome = conformance(shim, "--json", "--calls", 10_000, backend="cublas")
    [found] = json.loads(outcome.stdout)["libraries"]
    assert found["counts"]["right"] > 8000
    assert [each for each in found["failures"] if each["known_bug"] is None] == []
