"""Lines, layers and their times in real PyTorch on a GPU."""

import functools
import importlib.util
import itertools
import json
import sys
from pathlib import Path

import pytest
from harness.product import execute
from reading.scenes import Subcommands

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="torch is not installed"),
]
PROGRAM, STEPS = [sys.executable, "-m", "frameworks.torch_layers"], 50


def test_an_overflow_has_its_line_and_its_layer(shim):
    finding = shim.run(*PROGRAM, "overflow", options=["--check", "deep"]).findings[0]
    assert (finding["rule"], finding["module"]) == ("non-finite-result", "1.down_proj")
    frame = next(each for each in finding["stack"] if not each["folded"])
    assert Path(frame["file"]).read_text().splitlines()[frame["line"] - 1].endswith("# mlp")


@functools.cache
def times_by_torch_profiler() -> dict[str, float]:
    return json.loads(execute([*PROGRAM, "profile"]).stdout)


@pytest.mark.alone
@pytest.mark.parametrize("scene", ["run", "graph"])
def test_the_layers_times_are_those_of_torch_profiler(shim, scene):
    theirs, path = times_by_torch_profiler(), shim.scratch / "run.trace"
    outcome = shim.run(*PROGRAM, scene, options=["--trace", path, "--stacks", "--gpu-time"])
    assert outcome.status == 0 and "cublas-shim:" not in outcome.stderr
    products = Subcommands(shim).calls("--mark", "timed", "--filter", "*gemm*,*Matmul", path)
    assert sum(call["gpu_ns"] is not None for call in products) == STEPS * len(theirs)
    summary = Subcommands(shim).summary("--mark", "timed", path)
    ours = {row["group"]: row["gpu_ns"] / STEPS for row in summary["groups"]}
    assert ours.keys() == theirs.keys() and 0 < summary["cublas_share"] < 1
    ratios = {name: ours[name] / theirs[name] for name in ours if theirs[name] > 5000}
    assert all(abs(ratio - 1) <= 0.1 for ratio in ratios.values()), f"{ratios}, from {path}"
    assert all(
        theirs[first] > 0.9 * theirs[later] for first, later in itertools.combinations(ours, 2)
    )


def test_torch_profiler_still_sees_the_kernels(shim):
    options = ["--trace", shim.scratch / "run.trace", "--gpu-time"]
    outcome = shim.run(*PROGRAM, "profile", options=options)
    assert min(json.loads(outcome.stdout).values()) > 0 and "another profiler" in outcome.stderr


@pytest.mark.skipif(not importlib.util.find_spec("peft"), reason="peft is not installed")
@pytest.mark.parametrize("way", ["reentrant", "non-reentrant"])
def test_an_overflow_in_a_fine_tune_is_one_short_finding(shim, way):
    program = sys.executable, "-m", "frameworks.torch_finetune", way
    outcome = shim.run(*program, options=["--check", "deep"])
    print(outcome.stderr)
    _, finding, summary = outcome.stderr.split("cublas-shim: ")
    assert finding.startswith("error [non-finite-result]") and finding.count("\n") <= 20
    assert "in step 6 (" in finding and "in A (the weight)" in finding
    assert "module: base_model.model.model.layers.2.mlp.up_proj.base_layer\n" in finding
    assert "LlamaMLP.forward (modeling_llama.py:" in finding
    assert "NaN or inf then reached" in summary
