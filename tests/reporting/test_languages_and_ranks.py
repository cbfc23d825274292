"""Findings and summaries of jobs with several ranks, and of programs in Fortran."""

import json
import platform

import pytest
from harness.compilers import OWN_HEADERS, build_c, compiler
from harness.product import SOURCE_DIR, execute

HEADERS = ["-g", *OWN_HEADERS, "-I", SOURCE_DIR / "compat/legacy"]
MISTAKE = "void* x; cublasAlloc(4, 8, &x); cublasDscal(400, 2, x, 1);"


def linked(shim) -> list:
    return [shim.library, f"-Wl,-rpath,{shim.library.parent}"]


def program_with(shim, source: str):
    source = f"#include <cublas.h>\n#include <stdlib.h>\n{source}"
    return build_c(shim.scratch / "program", source, *HEADERS, *linked(shim))


@pytest.fixture
def job(shim):
    """Runs ranks at the same time. All make one mistake, and rank 5 makes another as well."""
    source = f"""void alone() {{ {MISTAKE} }}
    int main(int count, char** words) {{ cublasInit(); {MISTAKE}
      if (atoi(words[1]) == 5) alone(); }}"""
    program = program_with(shim, source)

    def run(*options, variable="PMI_RANK", redirection=""):
        script = f'for r in 0 1 2 5; do {variable}=$r "$0" $r {redirection} & done; wait'
        return shim.run("sh", "-c", script, program, backend="host", options=options)

    return run


def test_a_finding_that_ranks_share_is_printed_once(job):
    outcome = job()
    headings = [line for line in outcome.stderr.splitlines() if ": error [" in line]
    assert len(headings) == 2 and all(f" on {platform.node()}" in each for each in headings)
    # Rank 5 may print its own finding before another rank has printed the shared one.
    assert sum(", call 3, rank " in each for each in headings) == 1
    assert sum(", call 5, rank 5 on " in each for each in headings) == 1
    shared, alone, _ = outcome.stderr.split("The errors of this run:\n")[1].splitlines()
    assert shared.endswith(", in ranks 0-2, 5") and alone.endswith(", in rank 5")
    assert outcome.stderr.count("5 errors and 0 warnings") == 1
    assert sorted(each["rank"] for each in outcome.findings) == [0, 1, 2, 5, 5]
    assert {each["host"] for each in outcome.findings} == {platform.node()}


def test_a_rank_with_a_log_of_its_own_prints_all_its_findings(shim, job):
    job(redirection=f'2>"{shim.scratch}/$r.log"')
    logs = sorted(shim.scratch.glob("*.log"))
    assert [log.read_text().count(": error [") for log in logs] == [1, 1, 1, 2]


def test_processes_with_no_rank_each_print_their_own(job):
    outcome = job(variable="OTHER")
    assert outcome.stderr.count(": error [") == 5 and "rank" not in outcome.stderr
    assert {each["rank"] for each in outcome.findings} == {None}


def test_summary_by_rank(shim, job):
    job("--trace", shim.scratch / "%r.trace")
    shown = shim.subcommand("summary", "--by", "rank", "--json", *shim.scratch.glob("*.trace"))
    calls = {each["group"]: each["calls"] for each in json.loads(shown.stdout)["groups"]}
    expected = {0: 1, 1: 1, 2: 1, 5: 2}
    assert calls == {f"{rank} on {platform.node()}": count for rank, count in expected.items()}


@pytest.mark.parametrize(("name", "flags"), [("cublas_dscal", ["-g0"]), ("my_scal", [])])
def test_time_and_findings_go_to_the_fortran_line(shim, name, flags):
    source = f"""#include <cublas.h>
    void start_(void** x) {{ cublasInit(); cublasAlloc(64, 8, x); }}
    void {name}_(int* n, double** x) {{ cublasDscal(*n, 0, *x, 1); }}"""
    wrappers = build_c(shim.scratch / "wrappers.o", source, "-c", *HEADERS, *flags)
    fortran, program, trace = (shim.scratch / each for each in ("solver.f90", "solver", "a.trace"))
    fortran.write_text(
        f"integer*8 x\ncall start(x)\ncall {name}(64, x)\ncall {name}(999, x)\nend\n"
    )
    command = [compiler("gfortran"), "-g", fortran, wrappers, *linked(shim), "-o", program]
    assert execute(command).status == 0
    outcome = shim.run(program, backend="host", options=["--stacks", "--trace", trace])
    assert outcome.stderr.splitlines()[-2].endswith("(solver.f90:4)")
    lines = shim.subcommand("summary", "--by", "line", trace).stdout.split("\nFindings")[0]
    assert "solver.f90:3" in lines and "solver.f90:4" in lines
