"""What only a real driver can show. tests/unit/ has the same rules against a fake one."""

import importlib.util
import sys

import pytest
from harness.compilers import client_for
from harness.product import SOURCE_DIR

pytestmark = pytest.mark.gpu

SCENES = {
    "earlier_fault": [("dangling-operand", "x"), ("earlier-fault", "")],
    "second_context": [("handle-context", "handle")],
    "handle_for_each_context": [],
    "primary_handle_in_green_context": [],
    "foreign_handle_in_green_context": [("handle-context", "handle")],
    "handle_created_unseen_where_one_was": [],
    "dot_into_device_memory": [("pointer-mode", "result")],
    "grouped_in_device_mode": [("pointer-mode", "alpha_array")],
    "two_mappings": [],
    "past_the_mappings": [("operand-out-of-bounds", "x")],
    "allocation_in_capture": [],
    "lt_exact_fit": [],
    "lt_array_of_one_pointer": [],
    "lt_short_output": [("operand-out-of-bounds", "D")],
    "lt_short_bias": [("operand-out-of-bounds", "BIAS_POINTER")],
    "lt_output_is_input": [("operand-overlap", "D")],
    "lt_device_alpha": [("pointer-mode", "alpha")],
}
ON_ERROR = {"earlier_fault": "forward", "dot_into_device_memory": "auto"}


@pytest.mark.parametrize("scene", SCENES)
def test_scene(shim, scene):
    options = ["--on-error", ON_ERROR.get(scene, "refuse")]
    outcome = shim.run(
        sys.executable, "-m", "checks.gpu_scenes", shim.library, scene, options=options
    )
    assert outcome.status == 0, outcome.stderr
    assert [(each["rule"], each["argument"]) for each in outcome.findings] == SCENES[scene]


def test_auto_refuses_the_calls_that_crash_and_no_others(shim):
    table = SOURCE_DIR / "tests/data/crashes.tsv"
    outcome = shim.run(sys.executable, "-m", "checks.crash_survey", shim.build, table)
    assert (outcome.status, outcome.stdout) == (0, ""), outcome.stdout + outcome.stderr[-2000:]


def test_create_says_that_no_gpu_is_visible(shim):
    program = client_for("cublas", shim.program("device_scalars"))
    outcome = shim.run(program, env={"CUDA_VISIBLE_DEVICES": ""})
    assert outcome.status == 1
    assert [each["rule"] for each in outcome.findings] == ["create-failed"]
    assert "no usable GPU" in outcome.findings[0]["message"]


def test_masks_and_singular_batches_in_pytorch_draw_nothing(shim):
    if importlib.util.find_spec("torch") is None:
        pytest.skip("torch is not installed")
    outcome = shim.run(sys.executable, "-m", "frameworks.torch_unusual", options=["--check=deep"])
    assert (outcome.status, outcome.findings) == (0, []), outcome.stderr
