"""--suppress."""

import os
import re
import shutil

import pytest

# The program makes three findings. These are their routines and the modules that call them.
STEPS = ["overlap", "plugin", "warning"]
AXPY = ("cublasSaxpy_v2", "faulty_program")
PLUGIN = ("cublasSaxpy_v2", "libfaulty_plugin.so")
GEMM = ("cublasGemmEx", "faulty_program")


@pytest.fixture
def suppress(shim):
    def write(content: str | bytes):
        path = shim.scratch / "known.supp"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return ["--suppress", path]

    return write


@pytest.mark.parametrize(
    ("content", "left"),
    [
        ("", [AXPY, PLUGIN, GEMM]),
        ("rule:operand-overlap", [GEMM]),
        ("function:shift_add", [PLUGIN, GEMM]),
        ("function:overlap", [PLUGIN, GEMM]),
        ("function:main rule:operand-overlap", [GEMM]),
        ("function:add", [AXPY, PLUGIN, GEMM]),
        ("file:plugin.c", [AXPY, GEMM]),
        ("file:reporting/plugin.c function:plugin_*", [AXPY, GEMM]),
        ("file:plugin.c function:main", [AXPY, PLUGIN, GEMM]),
        ("file:faulty.c", []),
        ("rule:*-type\n", [AXPY, PLUGIN]),
        ("routine:cublasSaxpy_v2\n", [GEMM]),
        ("routine:*gemm*\n", [AXPY, PLUGIN]),
        ("module:libfaulty_*\n", [AXPY, GEMM]),
        ("module:'libfaulty_*'\n", [AXPY, GEMM]),
        ("module:*/tests/bin/*\n", [PLUGIN]),
        ("rule:operand-overlap module:faulty_program\n", [PLUGIN, GEMM]),
        ("rule:scalar-type routine:saxpy\n", [AXPY, PLUGIN, GEMM]),
        ("# rule:scalar-type\n\n \t\n  routine:saxpy  # known\n", [GEMM]),
        ("\ufeffrule:scalar-type\r\n\r\nmodule:libfaulty_plugin.so\r\n", [AXPY]),
        ("rule:scalar-type\rmodule:libfaulty_plugin.so\r", [AXPY]),
        ('Rule = Scalar-Type\tMODULE: "faulty_program"\n', [AXPY, PLUGIN]),
    ],
)
def test_what_a_file_silences(faulty, suppress, content, left):
    outcome = faulty(*STEPS, options=suppress(content))
    found = [(f["routine"], os.path.basename(f["stack"][0]["module"])) for f in outcome.findings]
    assert (outcome.status, found) == (0, left)
    assert outcome.stderr.count("\n  at ") == len(left)
    summary = outcome.stderr + outcome.clean_summary
    assert (f"besides {3 - len(left)} suppressed" in summary) == (len(left) < 3)


@pytest.mark.parametrize(
    ("content", "left"),
    [("", ["a.so", "b.so"]), ("module:a.so", ["b.so"]), ("module:b.so", ["a.so"])],
)
def test_a_module_inherits_nothing_from_one_that_was_unloaded(
    shim, faulty, suppress, content, left
):
    env = {
        "PLUGIN_0": shutil.copy(faulty.plugin, shim.scratch / "a.so"),
        "PLUGIN_1": shutil.copy(faulty.plugin, shim.scratch / "b.so"),
    }
    # What the first finding loads would otherwise move the second plugin.
    outcome = faulty("warning", "brief_plugin", "brief_plugin", options=suppress(content), env=env)
    first, second = re.findall(r"plugin at (\w+)", outcome.stdout)
    assert first != second  # the shim keeps an unloaded module's addresses from being used again
    assert [os.path.basename(each["stack"][0]["module"]) for each in outcome.findings[1:]] == left


@pytest.mark.parametrize("policy", ["auto", "refuse", "abort"])
def test_a_suppressed_error_fails_nothing_but_a_crash_is_still_averted(faulty, suppress, policy):
    options = [*suppress("rule:*"), "--error-exitcode", "9", "--on-error", policy]
    outcome = faulty("overlap", "device_alpha", options=options)
    assert (outcome.status, outcome.stderr) == (0, "")
    assert outcome.stdout == "status 0, changed\nstatus 7, untouched\n"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (
            "operand-overlap",
            "expected rule:ID, routine:NAME, function:NAME, file:FILE or module:FILE",
        ),
        ("rule:operand-overlpa", "did you mean 'operand-overlap'?"),
        ("routine:Saxpi", "did you mean 'cublasSaxpy'?"),
        ("module: # which?", "'module' has no value"),
        ("rule:scalar-type rule:handle-leak", "'rule' is given twice"),
        ('module:"my plugin.so rule:scalar-type', "is not closed"),
        ("module:libfaulty_plugin.so, rule:scalar-type", "not by ','"),
        ("module:libone.so;libtwo.so", "not by ';'"),
        ("module: rule:scalar-type", "'module' has no value"),
    ],
)
def test_a_bad_line_is_named_before_the_program_starts(faulty, suppress, line, complaint):
    outcome = faulty("overlap", options=suppress(f"# first\r\n\r\n{line}\r\n"))
    assert (outcome.status, outcome.stdout) == (2, "")
    assert "known.supp, line 3: " in outcome.stderr
    assert complaint in outcome.stderr


def test_without_run_the_good_lines_still_count(faulty, suppress):
    _, path = suppress("nonsense\nrule:operand-overlap\n")
    outcome = faulty.preloaded("overlap", suppress=path, error_exitcode=9)
    assert outcome.status == 0
    assert "known.supp, line 1: " in outcome.stderr


def test_files_that_cannot_serve(shim, faulty, suppress):
    for options, complaint in [
        (["--suppress", shim.scratch / "missing"], "No such file"),
        (["--suppress", shim.scratch], "Is a directory"),
        (["--suppress", "/dev/stdin"], "is a pipe"),
        (suppress("rule:scalar-type\n".encode("utf-16")), "save it as UTF-8"),
    ]:
        outcome = faulty("overlap", options=options, input="rule:operand-overlap\n")
        assert (outcome.status, outcome.stdout) == (2, "")
        assert complaint in outcome.stderr
