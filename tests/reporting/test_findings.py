"""How a finding is told: its stack, its repeats, its colour and its JSON."""

import contextlib
import os
import pty
import re
import shutil
import subprocess

import pytest
from harness.product import clean_environment, execute


def places(finding):
    return [
        (frame["function"], os.path.basename(frame["file"]), frame["line"])
        for frame in finding["stack"]
    ]


def headings(outcome):
    return re.findall(r"^cublas-shim: (?:error|warning) \[.*", outcome.stderr, re.MULTILINE)


def tallies(outcome):
    return re.findall(
        r"^cublas-shim: (\d+ errors? and \d+ warnings?)", outcome.stderr, re.MULTILINE
    )


def test_the_stack_runs_from_an_inlined_call_to_main(faulty, backend):
    outcome = faulty("overlap", backend=backend)
    stack = [(name, "faulty.c", faulty.line(name)) for name in ["shift_add", "overlap", "main"]]
    assert places(outcome.findings[0]) == stack
    assert headings(outcome) == ["cublas-shim: error [operand-overlap] cublasSaxpy, call 3"]
    printed = "\n     ".join(f"{name} ({file}:{line})" for name, file, line in stack)
    assert f"\n  at {printed}\n" in outcome.stderr


def test_a_module_that_is_opened_after_the_first_finding(faulty):
    _, finding = faulty("overlap", "plugin").findings
    assert places(finding)[0] == ("plugin_step", "plugin.c", faulty.line("plugin", "plugin.c"))
    assert finding["stack"][0]["module"] == str(faulty.plugin)


def test_every_library_that_is_loaded_late_has_source_lines(shim, faulty):
    copies = {
        f"PLUGIN_{n}": shutil.copy(faulty.plugin, shim.scratch / f"{n}.so") for n in range(20)
    }
    outcome = faulty(*["brief_plugin"] * len(copies), env=copies)
    place = "plugin_step", "plugin.c", faulty.line("plugin", "plugin.c")
    assert [places(finding)[0] for finding in outcome.findings] == [place] * len(copies)


def test_a_stripped_program_gets_offsets_that_addr2line_takes(shim, faulty):
    outcome = faulty("overlap", program=shim.program("faulty_stripped"))
    frame = outcome.findings[0]["stack"][0]
    assert (frame["function"], frame["file"], frame["line"]) == ("", "", 0)
    assert f"at faulty_stripped+{frame['offset']:#x}\n" in outcome.stderr
    source = execute(["addr2line", "-e", faulty.program, hex(frame["offset"])]).stdout
    assert re.search(rf"faulty\.c:{faulty.line('shift_add')}\b", source)


@pytest.mark.parametrize(
    ("steps", "count", "messages"),
    [("overlap overlap overlap", 3, 1), ("unrolled", 6, 2), ("threads", 200, 1)],
)
def test_repeats_are_printed_once_and_counted(faulty, steps, count, messages):
    outcome = faulty(*steps.split())
    assert (len(headings(outcome)), len(outcome.findings)) == (1, messages)
    assert tallies(outcome) == [f"{count} errors and 0 warnings"]
    site = f"[operand-overlap] cublasSaxpy at shift_add (faulty.c:{faulty.line('shift_add')})"
    assert outcome.stderr.endswith(
        f" calls. The errors of this run:\n  {site}, {count} times\n"
        "  To learn more, run `cublas-shim explain operand-overlap`.\n"
    )


def test_each_caller_of_a_wrapper_is_a_site_and_a_loop_is_one(faulty):
    outcome = faulty("two_callers")
    assert [places(finding)[2] for finding in outcome.findings] == [
        ("two_callers", "faulty.c", faulty.line(mark)) for mark in ["loop", "after the loop"]
    ]
    assert (len(headings(outcome)), tallies(outcome)) == (2, ["4 errors and 0 warnings"])
    for mark, end in [("loop", ", 3 times\n"), ("after the loop", "\n")]:
        assert f"called through two_callers (faulty.c:{faulty.line(mark)}){end}" in outcome.stderr


def test_one_line_has_at_most_100_sites(faulty):
    outcome = faulty("many_callers")
    assert (len(headings(outcome)), tallies(outcome)) == (100, ["625 errors and 0 warnings"])
    assert "\n  and 80 more\n" in outcome.stderr


def test_each_site_is_printed(faulty):
    outcome = faulty("overlap", "plugin", "warning")
    assert (len(headings(outcome)), tallies(outcome)) == (3, ["2 errors and 1 warning"])


def test_a_forked_child_counts_only_its_own(faulty):
    steps = "overlap", "overlap", "faulty_child", "correct_child"
    alone = faulty.preloaded(*steps)
    assert tallies(alone) == ["1 error and 0 warnings", "2 errors and 0 warnings"]
    outcome = faulty(*steps)
    assert tallies(outcome) == ["3 errors and 0 warnings"]
    assert len(headings(outcome)) == len({finding["pid"] for finding in outcome.findings}) == 2


@pytest.mark.unsanitized("GCC 12's allocator can be locked in a forked child")
def test_a_fork_during_another_threads_report_does_not_hang_the_child(faulty):
    outcome = faulty("fork_meanwhile")
    assert outcome.stdout.count("child ended with 0\n") == 4
    assert len(headings(outcome)) == 5


def test_the_tally_comes_after_the_programs_exit_handlers(faulty):
    assert tallies(faulty("at_exit")) == ["1 error and 0 warnings"]


def test_a_clean_run_ends_with_one_line(faulty):
    outcome = faulty("correct")
    calls = len(faulty("correct", options=["--log"]).stderr.splitlines())
    assert (outcome.stderr, outcome.clean_summary) == (
        "",
        f"cublas-shim: no errors or warnings in {calls} calls."
        " To look for NaN and overflow too, add --check deep.\n",
    )
    assert faulty.preloaded("correct").clean_summary == ""


@pytest.mark.parametrize("steps", ["threads", "overlap faulty_child correct_child"])
def test_the_calls_of_all_threads_and_processes_are_counted_once(faulty, shim, steps):
    log = shim.scratch / "calls.log"
    logged = faulty(*steps.split(), options=["--log-file", log])
    calls = sum(not line.endswith(" ...") for line in log.read_text().splitlines())
    assert f" in {calls} calls." in logged.stderr
    assert f" in {calls} calls." in faulty(*steps.split()).stderr


def test_quiet_prints_only_the_findings(faulty):
    assert faulty("correct", options=["--quiet"]).clean_summary == ""
    outcome = faulty("overlap", options=["--quiet"])
    assert outcome.stderr.count("cublas-shim:") == len(headings(outcome)) == 1


@pytest.mark.parametrize(("choice", "is_coloured"), [("always", True), ("never", False)])
def test_colour_can_be_chosen(faulty, choice, is_coloured):
    assert ("\x1b[" in faulty("overlap", options=["--color", choice]).stderr) == is_coloured


def on_a_terminal(command, env) -> bytes:
    terminal, line = pty.openpty()
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=line, env=env):
        os.close(line)
        with contextlib.suppress(OSError):  # how a terminal says that the other end has closed
            while chunk := os.read(terminal, 4096):
                shown += chunk
    os.close(terminal)
    return shown


@pytest.mark.parametrize(
    ("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_on_a_terminal(shim, faulty, env, coloured):
    command = [shim.command, "run", "--backend", "host", "--", faulty.program, "overlap"]
    shown = on_a_terminal(command, clean_environment(TERM="xterm", NO_COLOR="") | env)
    assert b"[operand-overlap]" in shown
    assert (b"\x1b[" in shown) == coloured


def test_no_colour_in_a_pipe(faulty):
    outcome = faulty("overlap", env={"TERM": "xterm", "NO_COLOR": ""})
    assert headings(outcome)
    assert "\x1b" not in outcome.stderr


def test_the_json_record(faulty):
    outcome = faulty("overlap")
    (finding,) = outcome.findings
    keys = ["severity", "rule", "routine", "argument", "thread", "call"]
    expected = ["error", "operand-overlap", "cublasSaxpy_v2", "y", 1, 3]
    assert [finding[key] for key in keys] == expected
    assert f"  {finding['message']}\n  hint: {finding['hint']}\n" in outcome.stderr


@pytest.mark.parametrize(
    ("name", "in_json", "printed"),
    [
        (b'q"\\{}%s', 'q"\\{}%s', 'q"\\{}%s'),
        (b"a\n\t\x1b[2J", "a\n\t\x1b[2J", "a\\x0a\\x09\\x1b[2J"),
        ("é数😀".encode(), "é数😀", "é数😀"),
        (b"a\xff\xc3", "a\ufffd\ufffd", "a\\xff\\xc3"),
    ],
)
def test_any_bytes_in_a_path(shim, faulty, name, in_json, printed):
    copy = shim.scratch / os.fsdecode(name)
    shutil.copy(faulty.plugin, copy)
    assert execute(["strip", copy]).status == 0  # so that the text names the module too
    outcome = faulty("plugin", env={"PLUGIN": copy})
    assert outcome.findings[0]["stack"][0]["module"] == f"{shim.scratch}/{in_json}"
    assert f"at plugin_step ({printed}+0x" in outcome.stderr


def test_a_findings_file_that_cannot_be_written_costs_one_message(faulty):
    outcome = faulty.preloaded("overlap", "warning", findings="/dev/full")
    assert (outcome.status, len(headings(outcome))) == (0, 2)
    assert outcome.stderr.count("cannot write findings to /dev/full") == 1
