"""Picking facts out of diff's JSON, and making the calls of traces that tests write."""

import numpy as np
from harness import trace_format as tf
from harness.trace_format import Blob, Contents, Trace, Value


def where(difference: dict) -> tuple[int, int, str]:
    return difference["a"]["seq"], difference["b"]["seq"], difference["cause"]


def changes(difference: dict) -> dict:
    return {each["name"]: (each["a"], each["b"]) for each in difference["changes"]}


def operand(difference: dict, kind: str, name: str) -> dict:
    (found,) = [op for op in difference["operands"] if (op["kind"], op["name"]) == (kind, name)]
    return found


def unpaired(report: dict) -> tuple[list[int], ...]:
    return tuple([call["seq"] for call in report[side]["unpaired"]] for side in "ab")


def contents(name: str, is_after: bool, values: np.ndarray, element: int = 0) -> Contents:
    return Contents(name, is_after, element, Blob.of(values.tobytes()))


def add_scal(trace: Trace, routines, n=4, alpha=2, before=None, after=None, **fields) -> tf.Call:
    """A cublasSscal, which is captured if `before` is given."""
    if before is not None:
        before = np.asarray(before, np.float32)
        after = np.asarray(before * alpha if after is None else after, np.float32)
        n = len(before)
        kept = [contents("x", False, before), contents("x", True, after)]
        fields |= {"contents": kept, "flags": tf.HAS_ALL_INPUTS}
    arguments = {"handle": 1, "n": n, "alpha": 0x100, "x": 0x7F00, "incx": 1}
    inputs = {"alpha": Value.floats(alpha)}
    return trace.add(routines["cublasSscal_v2"], arguments, inputs=inputs, **fields)


def scals(routines, calls) -> Trace:
    """From the keywords of each call."""
    trace = Trace()
    for each in calls:
        add_scal(trace, routines, **each)
    return trace
