"""Python's frames and PyTorch's modules in findings and traces, on the CPU back end."""

import importlib.util
import json
import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from harness.product import SOURCE_DIR, execute
from harness.trace_reader import read_trace

HERE = Path(__file__).parent
SCENES = HERE / "scenes.py"
MANUAL = (SOURCE_DIR / "docs/python.md").read_text()
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="no torch")
LAYERS = [f"model.layers.{at}.mlp.{way}_proj" for at in range(3) for way in ("up", "down")]


def interpreter(version: str) -> Path:
    if version == "own":
        return Path(sys.executable)
    if "TEST_PYTHONS" not in os.environ:
        pytest.skip("see scripts/pythons")
    return Path(os.environ["TEST_PYTHONS"]) / version / "bin/python"


def play(shim, python: Path, scene: str, *options, packages=HERE / "site-packages"):
    env = {"PYTHONPATH": packages, "PYTHONDONTWRITEBYTECODE": 1}
    outcome = shim.run(python, SCENES, scene, options=options, backend="host", env=env, timeout=120)
    assert outcome.status == 0, outcome.stderr
    return outcome


@pytest.fixture(params=["own", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15"])
def run(request, shim):
    python = interpreter(request.param)
    return lambda scene, *options: play(shim, python, scene, *options)


def line(comment: str) -> int:
    lines = SCENES.read_text().splitlines()
    (number,) = [at for at, text in enumerate(lines, 1) if text.endswith(f"# {comment}")]
    return number


def own_frames(finding: dict) -> list[tuple[str, int]]:
    """From 3.11, a function's name also has those around it."""
    own = [each for each in finding["stack"] if not each["folded"]]
    return [(each["function"].split(".")[-1], each["line"]) for each in own]


def test_two_lines_behind_one_wrapper_are_two_findings(run):
    outcome = run("two_lines")
    wrapper = ("mistake", line("wrapper"))
    assert [own_frames(each)[:2] for each in outcome.findings] == [
        [wrapper, ("two_lines", line(which))] for which in ("first", "second")
    ]
    shown = (
        f"  at mistake (scenes.py:{line('wrapper')})\n     two_lines (scenes.py:{line('first')})"
    )
    assert shown in outcome.stderr
    assert "blas.py" not in outcome.stderr and "ffi" not in outcome.stderr
    innermost = next(each for each in outcome.findings[0]["stack"] if each["python"])
    assert (Path(innermost["file"]).name, innermost["folded"]) == ("blas.py", True)


def test_every_kind_of_frame_has_its_line(run):
    outcome = run("unusual_frames")
    frames = [each for each in own_frames(outcome.findings[0]) if each[0] != "<listcomp>"]
    assert frames[1:6] == [
        ("<lambda>", line("coroutine")),
        ("later", line("coroutine")),
        ("生成", line("generator")),
        ("__init__", line("comprehension")),
        ("unusual_frames", line("constructor")),
    ]
    assert " frames of Python\n" in outcome.stderr


def test_code_at_a_reused_address_is_not_taken_for_the_old(run):
    """A notebook compiles each cell, and frees it."""
    cells = [
        [f for f in each["stack"] if not f["folded"]][1] for each in run("reused_code").findings
    ]
    assert [(f["file"], f["line"]) for f in cells] == [(f"cell{n}", n + 1) for n in range(20)]


def test_a_deep_stack_is_cut(run):
    (finding,) = run("deep").findings
    assert sum(each["python"] for each in finding["stack"]) == 256


def test_the_gil_is_never_needed(run):
    assert "600 errors" in run("held_gil").stderr


def test_a_finding_has_the_mark_and_the_test(run):
    outcome = run("marked")
    (finding,) = outcome.findings
    assert (finding["mark"], finding["test"]) == ("step 7", "test_it.py::test_sum[a b]")
    assert "  mark: step 7\n  test: test_it.py::test_sum[a b]\n" in outcome.stderr


def check_both_passes(outcome):
    backward, forward = outcome.findings
    assert {each["rule"] for each in outcome.findings} == {"non-finite-result"}
    assert (backward["module"], backward["backward"]) == ("model.layers.1.mlp.up_proj", True)
    assert (forward["module"], forward["backward"]) == ("model.layers.2.mlp.down_proj", False)
    for each in outcome.findings:
        assert own_frames(each)[:2] == [("forward", line("linear")), ("forward", line("mlp"))]
    assert "  module: model.layers.2.mlp.down_proj\n" in outcome.stderr
    assert "  module: model.layers.1.mlp.up_proj, in the backward pass." in outcome.stderr


def test_an_overflow_in_the_backward_pass_hides_none_in_the_forward_pass(run):
    check_both_passes(run("overflow_in_both_passes", "--check", "deep"))


@pytest.mark.unsanitized("PyTorch does not load")
@needs_torch
def test_real_modules_have_the_same_names(shim):
    packages = shim.scratch / "site-packages"
    packages.mkdir()
    shutil.copy(HERE / "site-packages/blas.py", packages)
    scene = "overflow_in_both_passes", "--check", "deep"
    check_both_passes(play(shim, interpreter("own"), *scene, packages=packages))


def test_a_loss_scalers_overflow_is_a_note_and_hides_no_other(run, shim):
    outcome = run("overflows_under_a_loss_scaler", "--check", "deep")
    assert [(f["backward"], f["severity"]) for f in outcome.findings] == [
        (True, "note"),
        (False, "error"),
    ]
    assert outcome.stderr.count("[non-finite-result] cublasSgemm, call") == 1
    assert "\n  1 note (non-finite-result)." in outcome.stderr
    assert "1 error and 0 warnings" in outcome.stderr


def test_a_summary_gives_a_loss_scalers_overflows_one_row_and_their_reason(run, shim):
    path = shim.scratch / "run.trace"
    run("overflows_in_two_layers_under_a_loss_scaler", "--check", "deep", "--trace", path)
    summary = shim.subcommand("summary", path).stdout
    assert re.findall(r"(\d+) x (\w+) \[", summary) == [("1", "error"), ("2", "note")]
    assert "hint: the program uses a loss scaler" in summary


def test_an_overflow_is_one_finding_with_its_step_layer_line_and_inputs(run, shim):
    path = shim.scratch / "run.trace"
    outcome = run("overflow_under_checkpointing", "--check", "deep", "--trace", path)
    origin, *spread = outcome.findings
    assert (origin["severity"], origin["module"]) == ("error", "layers.1.down_proj")
    assert origin["message"].startswith("in step 5 (after 4 backward passes), C holds inf")
    assert origin["message"].endswith("3e+38 in A (the weight), 2 in B (the input activation).")
    assert own_frames(origin)[:2] == [("forward", 14), ("train", line("forward pass"))]
    assert {(each["severity"], each["rule"]) for each in spread} == {("note", "non-finite-spread")}
    assert outcome.stderr.count("cublas-shim:") == 2
    assert "\n  NaN or inf then reached 5 later calls.\n" in outcome.stderr
    summary = shim.subcommand("summary", path).stdout
    assert re.findall(r"(\d+) x \w+ \[(\S+)\]", summary) == [
        ("1", "non-finite-result"),
        ("5", "non-finite-spread"),
    ]
    assert "in layers.1.down_proj\n    in step 5" in summary


def test_a_recomputed_layer_has_its_full_name(run):
    assert run("mistake_in_a_recomputation").findings[0]["module"] == "layers.2.up_proj"


def test_a_layer_whose_product_is_not_recomputed_is_named_all_the_same(run):
    [finding] = run("overflow_after_a_recomputation_that_stops_early", "--check", "deep").findings
    assert (finding["module"], finding["backward"]) == ("layers.2.down_proj", True)
    assert "3e+38 in A (the weight), 1 in B (the output's gradient)" in finding["message"]


def test_members_of_a_long_list_are_named_in_any_order(run):
    outcome = run("long_list")
    assert [each["module"] for each in outcome.findings] == outcome.stdout.split() != []


def test_numbered_layers_are_added_up(run, shim):
    path = shim.scratch / "run.trace"
    outcome = run("mistake_in_each_layer", "--trace", path, "--stacks", "--filter", "*gemm")
    assert outcome.stderr.count("cublas-shim: error [") == 1
    assert ", in layers.*.down_proj (3 modules), 3 times\n" in outcome.stderr
    groups = json.loads(shim.subcommand("summary", "--json", "--by", "layer", path).stdout)[
        "groups"
    ]
    calls = {each["group"]: each["calls"] for each in groups}
    assert (calls["layers.*.up_proj"], calls["layers.*.down_proj"]) == (3, 3)


def test_only_a_graphs_warm_up_may_read_unwritten_gradients(run):
    assert [(f["rule"], f["severity"]) for f in run("warm_up_of_a_graph").findings] == [
        ("unwritten-input", "note"),
        ("unwritten-input", "warning"),
    ]


def test_the_other_side_has_no_line_only_while_the_program_repeats_itself(run):
    def other_sides(outcome):
        assert [own_frames(f)[0] for f in outcome.findings] == [("race", line("racing call"))] * 3
        sides = [finding["related"][0] for finding in outcome.findings]
        return [(side["partial"], own_frames(side)[:1]) for side in sides]

    fill = [("fill", line("fill"))]
    by_default = run("races_early_and_late")
    assert other_sides(by_default) == [(True, fill), (True, []), (True, fill)]
    assert by_default.stderr.count("--stacks gives their backtraces") == 3
    assert other_sides(run("races_early_and_late", "--stacks")) == [(False, fill)] * 3


def test_a_race_with_a_programs_first_stream_shows_both_sides(run, shim):
    outcome = run("race_with_a_first_stream", "--trace", shim.scratch / "run.trace")
    assert "[stream-race]" in shim.subcommand("summary", shim.scratch / "run.trace").stdout
    (finding,) = outcome.findings
    assert [frame["function"] for frame in finding["stack"] if frame["python"]] == ["multiply"]
    assert own_frames(finding["related"][0])[0] == ("race_with_a_first_stream", line("late fill"))
    assert "--stacks gives their backtraces" in outcome.stderr


@pytest.mark.unsanitized("it takes a minute there")
def test_a_finding_keeps_its_line_when_the_tables_of_stacks_are_full(shim):
    path = shim.scratch / "run.trace"
    options = "--trace", path, "--stacks", "--trace-limit", "1M"
    (finding,) = play(shim, interpreter("own"), "many_stacks", *options).findings
    assert own_frames(finding)[0] == ("mistake", line("wrapper"))
    assert path.stat().st_size <= 1 << 20
    assert "mistake (scenes.py" in shim.subcommand("summary", path).stdout


@pytest.mark.parametrize("version", ["own", "3.10", "3.14"])
def test_another_thread_may_unload_modules(shim, version):
    options = "--trace", shim.scratch / "run.trace", "--stacks"
    assert play(shim, interpreter(version), "modules_come_and_go", *options).findings == []


def test_a_renamed_module_has_its_new_name(run):
    assert [each["module"] for each in run("renamed_module").findings] == ["old", "new"]


def test_a_trace_has_each_stack_once(run, shim):
    path = shim.scratch / "run.trace"
    assert run("sound_model", "--trace", path, "--stacks").stderr == ""
    products = read_trace(path).named("cublasSgemm_v2")
    assert [call.stack.module for call in products] == LAYERS * 5
    assert {call.stack.frames[2].line for call in products} == {line("linear")}
    assert path.read_bytes().count(LAYERS[0].encode()) <= 4  # for its product and its transfer

    def groups(by: str) -> dict[str, int]:
        text = shim.subcommand("summary", "--json", "--filter", "*gemm*", "--by", by, path).stdout
        return {row["group"]: row["calls"] for row in json.loads(text)["groups"]}

    assert groups("module") == dict.fromkeys(LAYERS, 5)
    ((place, calls),) = groups("line").items()
    assert place.endswith(f"forward (scenes.py:{line('linear')})") and calls == 30


def test_a_python_file_can_be_suppressed(shim):
    (shim.scratch / "known").write_text("module:scenes.py\n")
    options = "--suppress", shim.scratch / "known"
    assert play(shim, interpreter("own"), "two_lines", *options).findings == []


@pytest.mark.parametrize("version", ["3.9", "3.14t"])
def test_an_unknown_interpreter_gets_native_frames(shim, version):
    outcome = play(shim, interpreter(version), "marked")
    (finding,) = outcome.findings
    kind = "a free-threaded CPython 3.14." if version == "3.14t" else "CPython 3.9."
    assert f"no Python lines, because this is {kind}" in outcome.stderr
    assert finding["stack"] and not any(each["python"] for each in finding["stack"])


def test_the_manuals_sample_has_todays_wording_and_layout(shim):
    """The sample is from a GPU, so the numbers, the names and the hint differ from those here."""

    def wording(text: str) -> list[str]:
        finding = re.search(r"cublas-shim: error.*?module: ", text, re.DOTALL)[0]
        for varying, fixed in [
            (r"cublas[A-Z]\w+, call .*", "CALL"),
            (r"hint: .*", "hint:"),
            (r"\S+ \(\w+\.py:\d+\)", "FRAME"),
            (r"frames of torch.*", "frames of torch"),
            (r"-?\binf\b|\d[\d.e+]*", "#"),
        ]:
            finding = re.sub(varying, fixed, finding)
        return list(dict.fromkeys(finding.splitlines()))

    sample = textwrap.dedent(re.search(r"^    cublas-shim: error.*?\n\n", MANUAL, re.M | re.S)[0])
    outcome = play(shim, interpreter("own"), "overflow_under_checkpointing", "--check", "deep")
    assert wording(sample) == wording(outcome.stderr)


@needs_torch
@pytest.mark.unsanitized("PyTorch does not load")
def test_the_manuals_mark_breaks_no_graph(shim):
    program = re.search("```python(.*?)```", MANUAL, re.DOTALL)[1] + textwrap.dedent("""
        @torch.compile(fullgraph=True, backend="eager")
        def step(x):
            mark("inside")
            return x + 1
        mark("outside")
        step(torch.ones(1))
    """)
    assert execute([sys.executable, "-c", program]).status == 0
    path = shim.scratch / "run.trace"
    assert shim.run(sys.executable, "-c", program, options=["--trace", path]).status == 0
    assert [each.label for each in read_trace(path).marks] == ["outside"]
