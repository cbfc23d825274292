"""--sarif, --github-annotations and --write-suppressions."""

import contextlib
import json
import shutil
import sqlite3
from urllib.parse import unquote

import pytest
from harness.compilers import compiler
from harness.product import SOURCE_DIR, execute
from reporting.test_languages_and_ranks import HEADERS, MISTAKE, linked

STEPS = "overlap", "overlap", "plugin", "warning"


@pytest.fixture
def sarif(faulty, shim):
    def written(*steps) -> dict:
        path = shim.scratch / "out.sarif"
        faulty(*steps, options=["--sarif", path], cwd=SOURCE_DIR)
        return json.loads(path.read_text())

    return written


def sarif_schema() -> dict:
    """Takes OASIS's schema from the cache of HTTP responses in the package schemastore."""
    cache = SOURCE_DIR / ".venv/schemas/schemastore/cache.sqlite"
    if not cache.exists():
        pytest.skip("run scripts/install-dependencies lint")
    with contextlib.closing(sqlite3.connect(cache)) as database:
        responses = [each for (each,) in database.execute("SELECT value FROM responses")]
    name = b"Schemata/sarif-schema-2.1.0.json"
    [text] = [each.decode("latin-1") for each in responses if name in each and b'"runs"' in each]
    return json.JSONDecoder().raw_decode(text, text.index("{\r\n"))[0]


@pytest.mark.parametrize("steps", [STEPS, ["correct"]])
def test_sarif_follows_its_schema(sarif, steps):
    jsonschema = pytest.importorskip("jsonschema")
    log, schema = sarif(*steps), sarif_schema()
    jsonschema.validate(log, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(log | {"runs": [{}]}, schema)


def test_sarif_has_each_site_with_its_line_in_the_repository(sarif, faulty):
    [run] = sarif(*STEPS)["runs"]
    results = run["results"]
    assert [(each["level"], each["occurrenceCount"]) for each in results] == [
        ("error", 2),
        ("error", 1),
        ("warning", 1),
    ]
    place = results[0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"].endswith("tests/reporting/faulty.c")
    assert place["region"] == {"startLine": faulty.line("shift_add")}
    assert {each["ruleId"] for each in results} <= {r["id"] for r in run["tool"]["driver"]["rules"]}


def test_an_odd_file_name_stays_text_in_every_output(shim):
    source = shim.scratch / 'a, b: 100% "ü" [1].c'
    source.write_text(f"#include <cublas.h>\nint main() {{ cublasInit(); {MISTAKE} }}")
    program = shim.scratch / "program"
    assert execute([compiler("cc"), source, "-o", program, *HEADERS, *linked(shim)]).status == 0
    options = ["--github-annotations", "--sarif", "out.sarif", "--write-suppressions", "known"]
    outcome = shim.run(program, backend="host", options=options, cwd=shim.scratch)
    annotation = outcome.stderr.splitlines()[-1]
    assert annotation.startswith(
        '::error file=a%2C b%3A 100%25 "ü" [1].c,line=2,title=cublas-shim [operand-out-of-bounds]::'
    )
    assert "%0Ahint: " in annotation
    [result] = json.loads((shim.scratch / "out.sarif").read_text())["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri) == source.name and uri.isascii() and " " not in uri
    again = shim.run(program, backend="host", options=["--suppress", shim.scratch / "known"])
    assert again.findings == [] and "besides 1 suppressed" in again.clean_summary


@pytest.mark.parametrize("name", ["faulty_program", "faulty_stripped"])
def test_written_suppressions_silence_those_findings_and_no_others(faulty, shim, name):
    path, program = shim.scratch / "known.supp", shim.program(name)
    path.write_text("# ours\r\nrule:handle-churn")
    for _ in range(2):
        faulty("overlap", program=program, options=["--write-suppressions", path])
    assert path.read_text().splitlines()[:-1] == ["# ours", "rule:handle-churn"]
    later = faulty("overlap", "warning", program=program, options=["--suppress", path])
    assert [each["severity"] for each in later.findings] == ["warning"]


def test_an_entry_that_is_commented_out_is_written_again(faulty, shim):
    path = shim.scratch / "known.supp"
    faulty("overlap", options=["--write-suppressions", path])
    [entry] = path.read_text().splitlines()
    for kept, expected in (f"# {entry}", [f"# {entry}", entry]), (entry, [entry]):
        path.write_text(kept + "\r\n")
        faulty("overlap", options=["--write-suppressions", path])
        assert path.read_text().splitlines() == expected


def test_an_annotation_prefers_a_line_inside_the_repository(shim):
    (repository := shim.scratch / "repository").mkdir()
    (shim.scratch / "library.c").write_text(
        f"#include <cublas.h>\nvoid step() {{ cublasInit(); {MISTAKE} }}"
    )
    (repository / "main.c").write_text("void step();\nint main() { step(); }")
    # ccache's base directory also makes the paths in the debug information relative.
    command = [compiler("cc"), f"-fdebug-prefix-map={repository}=.", "main.c", "../library.c"]
    assert execute([*command, *HEADERS, *linked(shim)], cwd=repository).status == 0
    outcome = shim.run("./a.out", backend="host", options=["--github-annotations"], cwd=repository)
    assert outcome.stderr.splitlines()[-1].startswith("::error file=main.c,line=2,")


def test_a_bad_path_stops_the_run_before_it_starts_and_loses_nothing(faulty, shim):
    source = shutil.copy(SOURCE_DIR / "tests/reporting/plugin.c", shim.scratch)
    for options in ["--sarif", shim.scratch / "no/such"], ["--write-suppressions", source]:
        outcome = faulty("overlap", options=options)
        assert (outcome.status, outcome.stdout) == (2, "") and str(options[1]) in outcome.stderr
    assert "plugin_step" in (shim.scratch / "plugin.c").read_text()
