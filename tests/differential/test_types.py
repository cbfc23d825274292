"""Each back end takes the recorded combinations of types, and no other."""

import sys

from harness.product import SOURCE_DIR


def test_the_ex_routines_take_the_recorded_types(shim, backend):
    survey = [sys.executable, "-m", "differential.type_survey", shim.build, backend]
    outcome = shim.run(*survey, backend=backend, options=["--check", "off"])
    assert outcome.status == 0, outcome.stderr[-3000:]
    recorded = (SOURCE_DIR / "tests/data/types.tsv").read_text()
    assert set(outcome.stdout.splitlines()) ^ set(recorded.splitlines()) == set()
