import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from checks.test_cases import cases_for
from harness import trace_format as tf
from harness.compilers import client_for, toolkit
from harness.product import QUICK_START, Product, execute
from harness.routines import load_routines
from replaying.support import (
    FIXTURE,
    compile_c,
    compile_together,
    objects,
    results,
    write_reproducer,
)


def spelling_of(routine) -> tuple:
    """Routines that agree in this differ only in their types."""
    return routine.family, routine.api, tuple(param.kind for param in routine.params)


def test_every_family_and_spelling_runs_to_the_captured_result(shim, backend, every_routine):
    routines, spellings = load_routines(shim.build), {}
    for each in results(shim, every_routine, backend=backend):
        if each["verdict"] == "identical":
            spellings.setdefault(spelling_of(routines[each["routine"]]), []).append(each["seq"])
    # Each takes another of its calls, so that all types, widths and pointer modes get a turn.
    chosen = [calls[7 * turn % len(calls)] for turn, calls in enumerate(spellings.values())]
    with ThreadPoolExecutor(8) as pool:
        sources = list(pool.map(lambda seq: write_reproducer(shim, every_routine, seq), chosen))
    code = "".join(source.read_text() for source in sources)
    for form in ("_64(", "POINTER_MODE_DEVICE", "<cublas.h>", "GroupedBatched", "cuDoubleComplex"):
        assert form in code
    assert max(len(source.read_text().splitlines()) for source in sources) < 140

    command = [compile_together(sources), *(source.stem for source in sources)]
    outcome = shim.run(*command, backend=backend, cwd=shim.scratch)
    assert (outcome.status, outcome.findings) == (0, []), outcome.stdout + outcome.stderr
    assert outcome.stdout.count("CUBLAS_STATUS_SUCCESS, then cudaSuccess") == len(sources)
    assert outcome.stdout.count("bit for bit") == code.count("wrong |= ") >= len(sources)


def test_the_command_in_the_comment_builds_it(shim):
    seq = results(shim, FIXTURE, "--filter", "DgemmBatched")[0]["seq"]
    source = write_reproducer(shim, FIXTURE, seq, name="bug")
    build, run = re.search(r"(nvcc .*) && (.*)", source.read_text()).groups()
    nvcc, *arguments = shlex.split(build)
    built = execute([toolkit() / "bin" / nvcc, *arguments], cwd=shim.scratch)
    assert (built.status, built.stderr) == (0, "")
    outcome = shim.run(run, backend="host", cwd=shim.scratch)
    assert outcome.status == 0 and "Carray" in outcome.stdout
    assert shim.run(shim.scratch / "bug", shim.scratch / "bug.data", backend="host").status == 0
    lost = shim.run(shim.scratch / "bug", backend="host")
    assert lost.status == 2 and "bug.data: No such file" in lost.stderr


def test_it_compares_as_replay_does(shim, forgery):
    for recorded in (4.0003, 4.0005, float("inf")):
        forgery.scal([1, 2], [2, recorded])
    for element, one, two in ((2, 0x3C00, 0x4000), (14, 0x3F80, 0x4000)):  # half and bfloat16
        for steps in (1, 9):
            seen = [
                tf.Contents("x", is_after, element, tf.Blob.of(bits.to_bytes(2, "little")))
                for is_after, bits in ((False, one), (True, two + steps))
            ]
            args = {"n": 1, "alpha": 2.0, "x": 0x100, "xType": element, "incx": 1}
            forgery.add("cublasScalEx", args, contents=seen)
    trace = forgery.write()
    expected = ["close", "differs", "differs", "close", "differs", "close", "differs"]
    assert [each["verdict"] for each in results(shim, trace)] == expected
    sources = [write_reproducer(shim, trace, seq) for seq in range(1, 8)]
    sources.append(write_reproducer(shim, trace, 1, "--rtol", "0", name="exact"))
    command = [compile_together(sources), *(source.stem for source in sources)]
    output = shim.run(*command, backend="host", cwd=shim.scratch).stdout
    assert set(re.findall(r"FAILED: (\w+)", output)) == {
        "call2",
        "call3",
        "call5",
        "call7",
        "exact",
    }
    assert "by up to 0.00195312;" in output and "by up to 0.015625;" in output


def test_without_a_capture_it_is_one_file(shim, forgery):
    args = {"n": 3, "nrhs": 1, "lda": 3, "ldb": 3, "batchSize": 500}
    args |= {"Aarray": 0x1000, "devIpiv": 0x8000, "Barray": 0x10000, "info": 0x20000}
    forgery.add("cublasSgetrsBatched", args, math_mode=2, workspace_size=8192)
    source = write_reproducer(shim, forgery.write(), 1)
    assert not source.with_suffix(".data").exists()
    assert len(source.read_text().splitlines()) < 80
    outcome = shim.run(compile_c(shim.scratch / "a", source), backend="host", options=["--log"])
    assert (outcome.status, outcome.findings) == (0, []), outcome.stdout + outcome.stderr
    assert "mode=CUBLAS_PEDANTIC_MATH" in outcome.stderr and "InBytes=8192" in outcome.stderr


@pytest.mark.parametrize(
    ("case", "seq"),
    [("reads_what_another_call_writes", 4), ("result_fetched_on_another_stream", 2)],
)
def test_it_says_that_a_race_is_left_out(shim, case, seq):
    trace = shim.scratch / "race.trace"
    shim.run(shim.program("watch_cases"), case, options=["--trace", trace], backend="host")
    assert "stream-race takes more than one call" in write_reproducer(shim, trace, seq).read_text()


def test_it_makes_the_mistake_that_drew_a_finding(shim, backend):
    of_memory = {"null-operand", "host-operand", "device-operand", "dangling-operand"}
    of_memory |= {"misaligned-operand", "operand-out-of-bounds", "transfer-direction"}
    of_memory |= {"operand-overlap", "batch-overlap", "pointer-mode"}
    wanted = of_memory | {"leading-dimension", "invalid-enum", "null-handle", "null-argument"}
    wanted |= {"negative-size", "destroyed-handle"}
    program = client_for(backend, shim.program("check_cases"))
    cases = [
        case for case in cases_for(shim, "host") if case.rules in wanted and case.needs == "any"
    ]
    cases = [case for case in cases if case.routine not in ("", "cublasDestroy", "cublasFree")]
    cases = [
        case
        for case in cases
        if case.name not in ("complex_alpha_on_8_bytes", "tiles_without_their_padding")
    ]
    cases = [case for case in cases if not re.fullmatch("workspace|.*[Dd]esc", case.argument)]
    assert {case.rules for case in cases} == wanted

    def findings_of(program, case, *options) -> list[dict]:
        own = Product(shim.build, shim.scratch / case.name)
        own.scratch.mkdir(exist_ok=True)
        return own.run(
            program, case.name, options=options, backend=backend, cwd=shim.scratch, env=QUICK_START
        ).findings

    def record(case) -> list[dict]:
        trace = shim.scratch / f"{case.name}.trace"
        found = findings_of(program, case, "--trace", trace, "--capture")
        write_reproducer(shim, trace, found[0]["call"], name=case.name)
        return found

    def gist(found: list[dict]) -> list:
        """Addresses differ, and so do the places that a message names."""
        return [
            (each["rule"], re.sub(r"0x[0-9a-f]+|\bat .*", "", each["message"])) for each in found
        ]

    with ThreadPoolExecutor(8) as pool:
        recorded = list(pool.map(record, cases))
        together = compile_together([shim.scratch / f"{case.name}.c" for case in cases])
        reproduced = list(pool.map(lambda case: findings_of(together, case), cases))
    assert list(map(gist, reproduced)) == list(map(gist, recorded))


def test_it_says_when_it_cannot_make_the_mistake(shim: Product):
    trace, program = shim.scratch / "t.trace", shim.program("check_cases")
    for case, caveat in (
        ("batch_entry_too_small", "the trace lacks the pointers in Carray"),
        ("complex_alpha_on_8_bytes", "the scalars are aligned"),
        ("handle_never_created", "unknown-handle takes more than one call"),
    ):
        options = ["--trace", trace, "--capture", "--check", "deep"]
        shim.run(program, case, options=options, backend="host")
        seq = objects(shim.subcommand("dump", "--json", "--failed", trace))[0]["seq"]
        outcome = shim.subcommand("repro", trace, "--call", seq, "-o", shim.scratch / "a.c")
        assert outcome.status == 0 and caveat in outcome.stderr
        assert caveat in (shim.scratch / "a.c").read_text()


@pytest.mark.parametrize(
    ("seq", "name", "message"),
    [
        (3, "a.c", "has no call 3"),
        (2, "a.c", "cannot reproduce call 2, cublasSetMathMode: it neither computes nor transfers"),
        (1, "a.txt", "ends in .c"),
        (1, "missing/a.c", "cannot write"),
    ],
)
def test_bad_requests_write_nothing(shim, forgery, seq, name, message):
    forgery.scal([1], [2])
    forgery.add("cublasSetMathMode", {})
    outcome = shim.subcommand("repro", forgery.write(), "--call", seq, "-o", shim.scratch / name)
    assert outcome.status == 2 and message in outcome.stderr
    assert [each.name for each in shim.scratch.iterdir()] == ["forged.trace"]


def test_it_replaces_its_own_data_and_no_other(shim, forgery):
    forgery.scal([1], [2])
    trace, data = forgery.write(), shim.scratch / "mesh.data"
    data.write_text("my input")
    outcome = shim.subcommand("repro", trace, "--call", 1, "-o", data.with_suffix(".c"))
    assert outcome.status == 2 and "mesh.data contains something else" in outcome.stderr
    assert data.read_text() == "my input" and not data.with_suffix(".c").exists()
    data.unlink()
    for _ in range(2):
        write_reproducer(shim, trace, 1, name="mesh")


def test_operand_files_replace_only_arrays(shim, forgery):
    forgery.scal([1], [2])
    words = ["dump", forgery.write(), "--call", 1, "--npy", shim.scratch]
    assert [shim.subcommand(*words).status for _ in range(2)] == [0, 0]
    notes = shim.scratch / "call1.x.after.npy"
    notes.write_text("mine")
    assert (shim.subcommand(*words).status, notes.read_text()) == (2, "mine")


@pytest.mark.parametrize("address", ["0x5a001204", "0xffffffffda001200"])
@pytest.mark.parametrize("arguments", ["&two, bad", "bad, x"])
def test_a_pointer_that_was_cut_to_32_bits_stays_so(shim, backend, arguments, address):
    source, trace = shim.scratch / "cut.c", shim.scratch / "cut.trace"
    source.write_text(f"""#include <cublas_v2.h>
#include <cuda_runtime.h>
int main(void) {{
  cublasHandle_t handle;
  float two = 2, *x, *bad = (float*){address};
  cublasCreate(&handle);
  cudaMalloc((void**)&x, 16);
  return (two < 0) + cublasSscal(handle, 4, {arguments}, 1);
}}""")
    program = compile_c(shim.scratch / "cut", source)
    (recorded,) = shim.run(program, options=["--trace", trace], backend=backend).findings
    program = compile_c(shim.scratch / "again", write_reproducer(shim, trace, 2))
    (again,) = shim.run(program, backend=backend).findings
    assert address in again["message"] == recorded["message"]
    assert shim.run(program, options=["--check=off"], backend=backend).status != 0
