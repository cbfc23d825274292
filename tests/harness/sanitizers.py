"""Running the tests' processes against a build that has a sanitizer."""

import os
from pathlib import Path

RUNTIMES: list[str] = []
REPORTS: list[Path] = []

# The shim's state is never freed, and tests crash processes on purpose.
OPTIONS = "detect_leaks=0 allocator_may_return_null=1 handle_segv=0 handle_sigbus=0 handle_sigfpe=0"


def follow_build(build: Path):
    RUNTIMES[:] = (build / "sanitizer-runtimes.txt").read_text().splitlines()
    if RUNTIMES:
        REPORTS[:] = [build / f"sanitizer-reports/{os.getpid()}"]
        REPORTS[0].mkdir(parents=True, exist_ok=True)


def with_sanitizer(environment: dict[str, str]) -> dict[str, str]:
    if not RUNTIMES:
        return environment
    options = f"{OPTIONS} log_path={REPORTS[0]}/report"
    return environment | {
        "LD_PRELOAD": ":".join([*RUNTIMES, *filter(None, [environment.get("LD_PRELOAD")])]),
        "ASAN_OPTIONS": options,
        "TSAN_OPTIONS": options,
        "UBSAN_OPTIONS": f"{options} print_stacktrace=1",
        "OPENBLAS_NUM_THREADS": "1",  # ThreadSanitizer cannot see how its threads take turns
    }


def take_reports() -> str:
    files = [file for folder in REPORTS for file in folder.iterdir()]
    text = "".join(file.read_text(errors="replace") for file in files)
    for file in files:
        file.unlink()
    return text
