"""Every command in docs/guides.md runs, and prints what the page shows."""

import os
import re
import shlex

from harness.product import SOURCE_DIR, execute


def steady(text: str, is_replay: bool) -> str:
    """Less what varies: addresses, rounding, and in a replay which calls round alike."""
    varying = r"\d[-+\d.e]*" if is_replay else r"0x\w+|\[\d+:|\d+\.\d[-+\de]*"
    return " ".join(re.sub(varying, "#", text).split())


def test_the_guides(shim):
    page = (SOURCE_DIR / "docs/guides.md").read_text()
    steps = re.findall(r"^    \$ (.+)\n((?:    [^$].*\n)+)", page, re.MULTILINE)
    assert len(steps) == page.count("    $ ") > 0
    (shim.scratch / "tests").symlink_to(SOURCE_DIR / "tests")
    path = f"{shim.build}/bin:{shim.build}/examples:{os.environ['PATH']}"
    env = {"PATH": path, "CUBLAS_SHIM_BACKEND": "host", "OPENBLAS_NUM_THREADS": 1}
    for command, shown in steps:
        outcome = execute(shlex.split(command), env, cwd=shim.scratch)
        is_replay = "gpu-capture" in command
        rest = steady(outcome.stderr + outcome.stdout, is_replay)
        for piece in shown.split("..."):
            if piece := steady(piece, is_replay):
                _, found, rest = rest.partition(piece)
                assert found, f"{command}\n{piece}\n{outcome}"
