"""The summary of a PyTorch training run on a GPU lists the shapes that its model implies."""

import importlib.util
import re
import sys
from collections import Counter

import pytest

TOKENS, STEPS = 16 * 256, 50
LAYERS = [(128, 768), (768, 256), (256, 2001)]
PROGRAM = f"""
import frameworks.autograd_thread, torch
first, second, third = (torch.nn.Linear(*sizes) for sizes in {LAYERS})
model = torch.nn.Sequential(first, torch.nn.ReLU(), second, torch.nn.ReLU(), third).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
x = torch.randn(16, 256, first.in_features, device="cuda")
y = torch.randint(third.out_features, ({TOKENS},), device="cuda")
for _ in range({STEPS}):
    with torch.autocast("cuda", torch.bfloat16):
        loss = torch.nn.functional.cross_entropy(model(x).flatten(0, 1), y)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
torch.cuda.synchronize()
"""


def check_training(summary: dict, layers: list[tuple[int, int]], tokens: int, steps: int):
    implied = Counter()
    for at, (inputs, outputs) in enumerate(layers):
        implied["TN", outputs, tokens, inputs] += steps  # forward
        implied["NT", inputs, outputs, tokens] += steps  # the gradient of the weights
        if at > 0:
            implied["NN", inputs, tokens, outputs] += steps  # and of the input

    listed = Counter()
    for row in summary["shapes"]:
        flags, *sizes = re.match(r"(\w\w) m=(\d+) n=(\d+) k=(\d+) 16BF", row["shape"]).groups()
        m, n, k = map(int, sizes)
        listed[flags, m, n, k] += row["calls"]
        assert row["operations"] == 2 * m * n * k * row["calls"]
        assert row["timed_calls"] + row["startup_calls"] == row["calls"]
        assert 0 < row["tflop_per_s"] < 5000
    assert listed == implied
    assert summary["timing"] == "gpu"
    assert summary["failed_calls"] == summary["finding_count"] == summary["calls_in_flight"] == 0
    (advice,) = summary["advice"]
    assert f"The size {layers[-1][1]} is not a multiple of 8" in advice["message"]
    assert advice["calls"] == 3 * steps


@pytest.mark.gpu
def test_a_training_run_has_the_shapes_of_its_model(shim, subcommands):
    if not importlib.util.find_spec("torch"):
        pytest.skip("torch is not installed")
    trace = shim.scratch / "train.trace"
    outcome = shim.run(sys.executable, "-c", PROGRAM, options=["--trace", trace, "--gpu-time"])
    assert outcome.status == 0, outcome.stderr[-3000:]
    check_training(subcommands.summary(trace), LAYERS, TOKENS, STEPS)
