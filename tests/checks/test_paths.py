"""The fast path and the full path find the same, and trace the same."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from checks.test_cases import cases_for
from harness.compilers import client_for
from harness.product import QUICK_START, Product
from harness.trace_reader import read_trace

TRACE = ["--trace", "t.trace"]
OPTIONS = [
    [],
    TRACE,
    ["--check=args", *TRACE],
    ["--check=off", *TRACE],
    ["--check=deep", *TRACE],
    ["--on-error=refuse", "--filter=*gemm*,SetStream", *TRACE],
    ["--pointer-mode=auto", *TRACE],
]


def observe(shim: Product, backend: str, command: list, options: list, fast_path: str):
    """Returns all that a run showed, and how many of its calls took the full path."""
    own = Product(shim.build, shim.scratch / f"{command[1]}-{fast_path}")
    own.scratch.mkdir()
    options = [*options, "--stats", "--fast-path", fast_path]
    outcome = own.run(*command, options=options, backend=backend, cwd=own.scratch, env=QUICK_START)
    assert outcome.status == 0, outcome.stderr
    findings = [
        (each["rule"], each["argument"], each["call"], each["refused"], each["stack"])
        for each in outcome.findings
    ]
    calls = read_trace(own.scratch / "t.trace").calls if "t.trace" in options else []
    full = int(re.search(r"(\d+) calls? took the full path", outcome.stderr)[1])
    return (outcome.stdout, list(map(all_but_addresses, calls)), unique(findings)), full


def unique(findings: list) -> list:
    """A site is written again if its message differs, as it may by an address."""
    sites = [(each[0], each[4]) for each in findings]
    return [each for at, each in enumerate(findings) if sites[at] not in sites[:at]]


def all_but_addresses(call) -> tuple:
    modes = (call.pointer_mode, call.math_mode, call.workspace_size, call.stream != 0, call.device)
    rules = [each.rule for each in call.findings]
    inputs = {name: value.data for name, value in call.inputs.items()}
    if held := inputs.get("descriptors"):
        inputs["descriptors"] = held[:48], any(held[48:56]), held[56:]  # the bias is in between
    return (
        call.signature.name,
        call.number,
        call.status,
        inputs,
        set(call.outputs),
        modes,
        rules,
    )


@pytest.mark.parametrize("options", OPTIONS[:4], ids=" ".join)
def test_the_cases(shim, backend, options):
    """Each runs three times in its process, since a site's first call takes the full path."""
    program = client_for(backend, shim.program("check_cases"))
    survives_unchecked = not any(each.startswith("--check") for each in options)
    cases = [
        case
        for case in cases_for(shim, backend)
        if case.needs == "any" and (survives_unchecked or not case.routine)
    ]
    if backend == "cublas":
        cases = cases[OPTIONS.index(options) :: 8]  # a process takes far longer to start on a GPU

    def both_ways(case) -> list:
        command = [program, case.name, 3]
        return [observe(shim, backend, command, options, each) for each in ("on", "off")]

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(both_ways, cases))
    for case, ((fast, _), (full, _)) in zip(cases, results, strict=True):
        assert fast == full, case.name
        assert bool(fast[2]) == bool(case.routine), case.name
    assert sum(on < off for (_, on), (_, off) in results) > len(cases) / 4


@pytest.mark.parametrize("options", OPTIONS, ids=" ".join)
def test_a_loop_like_a_frameworks(shim, backend, options):
    """Its steps set a stream, a workspace and a mode around each product, and one goes wrong."""
    command = [client_for(backend, shim.program("framework_loop")), 100]
    (fast, slow_calls), (full, calls) = (
        observe(shim, backend, command, options, each) for each in ("on", "off")
    )
    assert fast == full
    assert calls == 2 + 100 * 6
    sees_memory = not {"--check=off", "--check=args"} & set(options)
    tf32_notes = ["reduced-precision"] * 2 * ("--check=deep" in options)  # one for each problem
    assert sorted(each[0] for each in fast[2]) == ["operand-overlap"] * sees_memory + tf32_notes
    products_are_slow = bool({"--check=deep", "--pointer-mode=auto"} & set(options))
    assert slow_calls - 200 * products_are_slow in range(2, 150)
