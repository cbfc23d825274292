"""What a trace holds about each call, and about its process."""

import json
import platform
import random
import re
import shlex
import sys
import time
from pathlib import Path

from abi.forward_everything import make_argument
from harness import trace_format as tf
from harness.nvidia import installation
from harness.product import SOURCE_DIR, execute
from harness.routines import Status, load_routines
from harness.trace_format import Signature, Value

FORWARD = ["--check", "args", "--on-error", "forward"]


def run_module(traced, module, *arguments, options=(), **choices):
    command = [sys.executable, "-m", module, *arguments]
    outcome = traced.shim.run(*command, options=["--trace", traced.path, *options], **choices)
    assert outcome.status == 0, outcome.stderr[-999:]
    return outcome


def test_every_field_of_a_call(traced, backend):
    before = time.monotonic_ns()
    scene = "tracing.every_field", traced.shim.library, backend
    outcome = run_module(traced, *scene, backend=backend, options=["--on-error", "refuse"])
    used, trace = json.loads(re.search("{.*}", outcome.stdout)[0]), traced.read()
    last = {call.routine.removeprefix("cublas"): call for call in trace.calls}
    assert trace.properties["pid"] == str(used.pop("pid"))
    assert last["Create_v2"].outputs["handle"].unpack("q") == [used["handle"]]

    def modes(call):
        handle = call.pointer_mode, call.math_mode, call.atomics_mode, call.workspace_size
        return call.stream, *handle, call.sm_count_target

    gemm, sizes = last["Sgemm_v2"], {"m": 2, "n": 3, "k": 4, "lda": 5, "ldb": 6, "ldc": 7}
    assert gemm.args.items() >= (used | sizes | {"transa": 1, "transb": 0}).items()
    assert gemm.inputs == {"alpha": Value.floats(1.5), "beta": Value.floats(-2)}
    assert (gemm.status, gemm.flags, gemm.findings, gemm.gpu_time) == (0, 0, [], None)
    assert modes(last["Sdot_v2"]) == (0, 0, 0, 0, -1, 0)
    assert modes(gemm) == (2, 0, 3, 1, 4096, 8)
    assert gemm.device == (-1 if backend == "host" else 0)
    assert last["Sdot_v2"].outputs == {"result": Value.floats(20)}
    assert (last["Snrm2_v2"].pointer_mode, last["Snrm2_v2"].outputs) == (1, {})
    assert last["Sscal"].inputs == {"alpha": Value.floats(0.25)}
    assert last["GetMathMode"].outputs["mode"].unpack("i") == [3]

    told = [(each["rule"], each["message"]) for each in outcome.findings]
    assert [(f.rule, f.message) for call in trace.calls for f in call.findings] == told
    assert last["Sgemv_v2"].status == Status.INVALID_VALUE
    assert [each.argument for each in last["Sgemv_v2"].findings] == ["lda"]
    overrun = last["Sscal_v2"]
    assert overrun.flags == tf.REFUSED and overrun.status != 0
    assert tf.Placement(3, 1, used["A"], 4096, 0) in overrun.placements

    assert last["GetMathMode"].thread == 2
    assert [call.number for call in trace.calls] == [*range(1, len(trace.calls) + 1)]
    times = [at for call in trace.calls for at in (call.start, call.start + call.duration)]
    assert [before, *times] == sorted([before, *times]) and times[-1] < time.monotonic_ns()


def test_every_argument_of_every_routine(traced):
    table = execute([traced.shim.program("print_routines")]).stdout
    recorder = traced.shim.build / "tests/lib/recorder"
    scene = "abi.forward_everything", recorder
    outcome = run_module(traced, *scene, options=["--check", "off"], input=table)
    rows = [json.loads(line) for line in table.splitlines()]
    assert outcome.stdout == f"{len(rows)} routines\n"
    routines, bits = load_routines(traced.shim.build), random.Random(1)
    calls = traced.read().calls
    for row, call in zip(rows * 2, calls, strict=True):
        sent = [bytes(make_argument(param, bits)) for param in row["params"]]
        bits.randbytes(16)  # its result
        plain = tuple(each._replace(enumeration=0) for each in call.signature.parameters)
        assert Signature(call.routine, plain, call.signature.returns) == Signature.of(
            routines[row["name"]]
        )
        for param, (name, word), given in zip(row["params"], call.args.items(), sent, strict=False):
            if param["type"] in ("char", "int32", "int64"):
                assert word == int.from_bytes(given, "little", signed=True), (call.routine, name)
            elif param["type"] != "pointer":
                assert call.inputs[name].data == given, (call.routine, name)
    shown, remarks = traced.dump()
    assert ([each["routine"] for each in shown], remarks) == ([c.routine for c in calls], "")


def test_the_header_names_the_process(traced, backend):
    steps = ["mark=it's a $label", "calls=1"]
    before = time.time_ns()
    env = {"RANK": 5, "NVIDIA_TF32_OVERRIDE": 0}
    trace = traced(*steps, backend=backend, env=env, options=["--command-line"])
    told = trace.properties
    assert shlex.split(told["command"]) == [str(traced.program)]
    assert shlex.split(told["command-line"]) == [str(traced.program), *steps]
    assert (told["host"], told["rank"], told["backend"]) == (platform.node(), "5", backend)
    assert told["env.NVIDIA_TF32_OVERRIDE"] == "0"
    assert told["shim-version"] in traced.shim.subcommand("--version").stdout
    assert before < trace.calls[0].start + int(told["clock-offset"]) < time.time_ns()
    assert (trace.flags, trace.lost_calls) == (tf.EXITED | tf.HAS_PROCESS_NUMBERS, 0)
    if backend == "cublas":
        assert "compute capability" in told["gpu.0"]
        assert "libcublas.so." in told["cublas-path"] and Path(told["cublas-path"]).exists()
        assert re.fullmatch(r"1\d\.\d+\.\d+", told["cublas-version"])


def test_the_header_names_the_library_that_ran(traced):
    folder = traced.shim.build / "tests/lib/fake-12"
    program = traced.shim.program("linked_to_12")
    traced.shim.run(program, options=["--trace", traced.path], env={"LD_LIBRARY_PATH": folder})
    told = traced.read().properties
    assert told["cublas-path"] == str((folder / "libcublas.so.12").resolve())
    assert told["cublas-version"] == "12.0.0" and "rank" not in told


def test_the_caller_leads_to_its_line(traced):
    trace = traced("calls=1")
    site = trace.sites[trace.calls[-1].caller]
    assert (site.module, site.module_size) == (str(traced.program), traced.program.stat().st_size)
    caller = traced.dump()[0][-1]["caller"]
    source = (SOURCE_DIR / "tests/tracing/traced.c").read_text().splitlines()
    assert "cublasSscal(" in source[caller["line"] - 1]


def test_a_matmul_is_complete_by_itself(traced):
    library = installation(traced.shim).library("cublasLt")
    run_module(traced, "tracing.lt_products", library, options=[*FORWARD, "--filter", "LtMatmul"])
    trace = traced.read()
    assert trace.properties["cublaslt-path"] == str(library.resolve())
    first, second = trace.calls

    def layout(data_type, rows, cols, ld, order=0, batches=1, stride=0):
        return [data_type, order, rows, cols, ld, batches, stride, 0, 0]

    assert first.inputs["descriptors"].unpack("q") == [
        *(68, 0, 0, 1, 0, 1, 0, 0, -1),
        *layout(2, 16, 8, 32) + layout(2, 16, 4, 16) + layout(14, 8, 4, 8) + layout(14, 8, 4, 24),
    ]
    words = second.inputs["descriptors"].unpack("q")
    assert words[5:7] == [4, 0xE000]
    assert words[9:27] == layout(28, 16, 8, 32) + layout(2, 16, 4, 16, order=1)
    assert words[36:] == layout(14, 8, 4, 24, batches=3, stride=96)
    assert (first.lt_attributes, second.lt_attributes) == ({}, {17: 0xF000})
    assert "algorithm" not in first.inputs and second.inputs["algorithm"].data == bytes(range(64))
    for call in trace.calls:
        assert [call.args[name] for name in "ABCD"] == [0xA000, 0xB000, 0xC000, 0xD000]
        assert [call.inputs[name].unpack("f") for name in ("alpha", "beta")] == [[1.5], [-2]]


def test_an_sgemm_takes_at_most_100_bytes(traced, backend):
    options = ["--gpu-time"] if backend == "cublas" else []
    calls = 100_000  # the file grows by 512 KiB at a time, which must be a small part of it
    assert len(traced(f"gemms={calls}", options=options, backend=backend).calls) == calls + 1
    assert traced.path.stat().st_size <= 100 * calls


def test_the_filter_keeps_the_numbers(traced):
    trace = traced("calls=2", "gemms=1", "calls=1", options=["--filter", "*scal*"])
    assert [(call.routine, call.number) for call in trace.calls] == [
        ("cublasSscal_v2", number) for number in (2, 3, 5)
    ]
    assert trace.properties["env.CUBLAS_SHIM_FILTER"] == "*scal*"


def test_calls_from_exit_handlers_are_recorded(traced):
    assert traced.alphas(traced("calls=1", "at_exit=2")) == [1, 2, 3]


def test_the_variables_for_emulation_and_batch_invariance(traced):
    env = {
        "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT": "55",
        "CUBLAS_EMULATION_SPECIAL_VALUES_SUPPORT_MASK": "2",
        "CUBLAS_BATCH_INVARIANCE_FLAGS": "8",
    }
    told = traced("calls=1", env=env).properties
    assert {name: told.get(f"env.{name}") for name in env} == env


def test_loading_openblas_is_not_charged_to_the_first_routine(traced):
    said = traced.run("gemms=1", options=["--log"], env={"LD_DEBUG": "files"}).stderr
    assert said.index("libopenblas") < said.index("#2 cublas")
