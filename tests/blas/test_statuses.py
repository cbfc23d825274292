"""Every recorded call, and its _64 twin, made through the shim."""

import csv

import numpy as np
from harness.memory import Host, Inside
from harness.product import SOURCE_DIR
from harness.routines import Routine, Status

HOST_INFO = {"getrs", "geqrf", "gels"}


def recorded_calls(routines):
    with (SOURCE_DIR / "tests/data/statuses.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            pairs = (pair.split("=") for pair in row["arguments"].split())
            numbers = {name: int(value) for name, value in pairs}
            for name in (row["routine"], row["routine"] + "_64"):
                if name in routines:
                    yield routines[name], numbers, row["changed"], int(row["status"])


def operand():
    """Enough for any recorded call, with room before it for a negative stride."""
    return Inside(np.zeros(256, np.complex128), 16)


def valid_pointers(routine: Routine) -> dict:
    pointers = {}
    for param in routine.params:
        if param.name == "info" and routine.family in HOST_INFO:
            pointers[param.name] = Host(np.zeros(1, "i4"))
        elif param.name in ("P", "devIpiv"):
            pointers[param.name] = np.ones(64, "i4")
        elif param.name == "param":
            pointers[param.name] = Host(np.zeros(5))
        elif param.kind == "scalar":
            pointers[param.name] = 1
        elif param.kind == "operand":
            pointers[param.name] = operand()
        elif param.kind == "operand_array":
            pointers[param.name] = [operand(), operand()]
    return pointers


def argument_at_fault(routine: Routine, numbers: dict, changed: str, status: int) -> str | None:
    if status != Status.SUCCESS:
        # gels refuses a transpose in a row that changes nothing.
        return {"handle=NULL": "handle", "-": "trans"}.get(changed, changed)
    value = numbers.get(changed)
    passes_although_illegal = (
        (changed in ("m", "n") and value < 0)
        or (changed == "trans" and value > 2)
        or (changed in ("incx", "incy") and value == 0 and routine.family == "gemv")
    )
    return changed if passes_although_illegal else None


def test_recorded_statuses_and_findings(workers, backend):
    worker = workers(backend, "--check", "args")
    blamed, wrong, count = set(), [], 0
    for routine, numbers, changed, recorded in recorded_calls(worker.routines):
        handle = {"handle": None} if changed == "handle=NULL" else {}
        reply = worker.call(routine.name, **numbers, **valid_pointers(routine), **handle)
        count += 1

        runs = backend == "cublas" or routine.on_cpu
        expected = recorded if runs or recorded != Status.SUCCESS else Status.NOT_SUPPORTED
        errors = [each for each in reply.findings if each["severity"] == "error"]
        # A message that was given before is not given again.
        blamed |= {(each["routine"], each["argument"]) for each in errors}
        fault = argument_at_fault(routine, numbers, changed, recorded)
        explained = (routine.name, fault) in blamed if fault else not errors
        if reply.returned != expected or not explained:
            wrong.append(f"{routine.name} {numbers} {changed}: {reply.returned} {errors}")
    assert count > 10000
    assert not wrong, f"{len(wrong)} calls differ:\n" + "\n".join(wrong[:30])
