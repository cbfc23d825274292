"""What only a real driver can show. tests/unit/ has the same rules against a fake one."""

import sys

import pytest
from harness.compilers import client_for

pytestmark = pytest.mark.gpu

SCENES = {
    "earlier_fault": [("dangling-operand", "x"), ("earlier-fault", "")],
    "second_context": [("handle-context", "handle")],
    "handle_for_each_context": [],
    "two_mappings": [],
    "past_the_mappings": [("operand-out-of-bounds", "x")],
    "allocation_in_capture": [],
    "lt_exact_fit": [],
    "lt_array_of_one_pointer": [],
    "lt_short_output": [("operand-out-of-bounds", "D")],
    "lt_short_bias": [("operand-out-of-bounds", "bias")],
    "lt_output_is_input": [("operand-overlap", "D")],
    "lt_device_alpha": [("pointer-mode", "alpha")],
}


@pytest.mark.parametrize("scene", SCENES)
def test_scene(shim, scene):
    options = ["--on-error", "forward" if scene == "earlier_fault" else "refuse"]
    outcome = shim.run(
        sys.executable, "-m", "checks.gpu_scenes", shim.library, scene, options=options
    )
    assert outcome.status == 0, outcome.stderr
    assert [(each["rule"], each["argument"]) for each in outcome.findings] == SCENES[scene]


def test_create_says_that_no_gpu_is_visible(shim):
    program = client_for("cublas", shim.program("device_scalars"))
    outcome = shim.run(program, env={"CUDA_VISIBLE_DEVICES": ""})
    assert outcome.status == 1
    assert [each["rule"] for each in outcome.findings] == ["create-failed"]
    assert "no usable GPU" in outcome.findings[0]["message"]
