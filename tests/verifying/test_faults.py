"""--verify finds the faults that a faulty cuBLAS plants."""

import re

import numpy as np
import pytest
from differential.cases import ORDINARY, cases
from harness.routines import Type
from verifying.tools import Fault, Faulty, computes_on_cpu, gemm, normal, random_gemm, typed

PLACE = r"at row (\d+), column (\d+) \(counting from 0\)"


def only_error(findings: list[dict], argument: str) -> str:
    assert [(each["rule"], each["severity"], each["argument"]) for each in findings] == [
        ("wrong-result", "error", argument)
    ]
    return findings[0]["message"]


def test_a_finding_has_the_element_both_values_and_the_bound(faulty):
    given = gemm(np.full((3, 4), 0.5, np.float32), np.full((4, 2), 3, np.float32))
    reply = faulty.call(Fault.WRONG_CORNER, "cublasSgemm_v2", given)
    bound = (4 + 4) * 2**-23 * 6
    assert only_error(reply.findings, "C") == (
        "C is 27 at row 2, column 1 (counting from 0), but should be 6. That is off by 21, and "
        f"rounding explains at most {bound:.3g}. Of 6 elements checked, 1 is beyond the bound."
    )
    assert (reply.returned, reply["C"][2, 1]) == (0, 27), "the program gets what cuBLAS gave"


def outputs_of(case) -> list[str]:
    scalars = [each.name for each in case.routine.params if each.kind == "scalar"]
    if case.family == "rotg":
        is_complex = case.type_of(case.routine.params[1]) in (Type.C32, Type.C64)
        return [name for name in scalars if not (is_complex and name in ("b", "cb"))]
    if case.family == "rotmg":
        return scalars[:3]
    written = [each.name for each in case.operands if case.is_written(each)]
    return [name for name in written + scalars[-1:] if name in written or name == "result"]


def test_a_wrong_element_in_every_output_of_every_routine(faulty):
    missed, planted = [], 0
    for routine in faulty.worker.routines.values():
        if not computes_on_cpu(routine):
            continue
        case = next(cases(routine))
        for output in set(outputs_of(case)) - {"info", "devInfoArray"}:
            found = faulty.findings(
                Fault.WRONG_ELEMENT, routine.name, case.arguments(ORDINARY), output
            )
            planted += 1
            if [each["rule"] for each in found] != ["wrong-result"]:
                missed.append(f"{case}: {output}: {found}")
    assert planted > 600
    assert missed == []


@pytest.mark.parametrize(
    ("routine", "element", "k"),
    [
        ("cublasSgemm_v2", Type.F32, 5),
        ("cublasSgemm_v2", Type.F32, 2000),
        ("cublasDgemm_v2", Type.F64, 2000),
        ("cublasZgemm3m", Type.C64, 50),
        ("cublasGemmEx", Type.BF16, 50),
        ("cublasGemmEx", Type.F16, 500),
    ],
)
def test_a_dropped_term(faulty, routine, element, k):
    given = random_gemm(20, 30, k, element)
    given = typed(given, element) if routine == "cublasGemmEx" else given
    assert faulty.findings(Fault.NONE, routine, given) == []
    only_error(faulty.findings(Fault.DROPPED_TERM, routine, given), "C")


def test_a_dropped_term_in_a_dot_product(faulty):
    given = {"n": 100, "x": normal(100), "incx": 1, "y": normal(100, seed=1), "incy": 1}
    message = only_error(faulty.findings(Fault.DROPPED_TERM, "cublasSdot_v2", given), "result")
    assert re.match(r"result is \S+, but should be \S+\. That is off by", message)


def test_every_flag_that_is_misread(faulty):
    """Among them a swapped transpose, a lost conjugation, and the wrong triangle or side."""
    n = 6
    a = normal(n, n, element=Type.C32) + 4 * np.eye(n, dtype=np.complex64, order="F")
    values = dict.fromkeys(["m", "n", "k", "lda", "ldb", "ldc"], n) | {"A": np.asfortranarray(a)}
    values |= {name: normal(n, n, element=Type.C32, seed=ord(name)) for name in "BCxy"}
    values |= {"alpha": 2, "beta": 3, "incx": 1, "incy": 1, "transa": "N", "transb": "C"}
    values |= {"trans": "C", "uplo": "L", "side": "L", "mode": "L", "diag": "N"}
    names = ["gemm_v2", "gemv_v2", "hemv_v2", "symm_v2", "trmm_v2", "trsm_v2", "trsv_v2"]
    for name in [*names, "her2_v2", "geam", "dgmm"]:
        params = faulty.worker.routines["cublasC" + name].params[1:]
        given = {each.name: values[each.name] for each in params}
        assert faulty.findings(Fault.NONE, "cublasC" + name, given) == []
        for flag in [each.name for each in params if each.kind == "choice"]:
            found = faulty.findings(Fault.FLIPPED_FLAG, "cublasC" + name, given, flag)
            assert [each["rule"] for each in found] == ["wrong-result"], (name, flag)


@pytest.mark.parametrize("element", [Type.F32, Type.BF16])
def test_small_faults_in_a_large_product(faulty, element):
    given = typed(random_gemm(1500, 1500, 100, element), element)
    assert faulty.findings(Fault.NONE, "cublasGemmEx", given) == []

    message = only_error(faulty.findings(Fault.WRONG_TILE, "cublasGemmEx", given, 512), "C")
    assert all(512 <= int(index) < 528 for index in re.search(PLACE, message).groups())
    assert "elements sampled" in message
    for fault in (Fault.WRONG_CORNER, Fault.NOT_A_NUMBER):
        message = only_error(faulty.findings(fault, "cublasGemmEx", given), "C")
        assert re.search(PLACE, message).groups() == ("1499", "1499")


def test_a_wrong_tile_in_a_large_triangle(faulty):
    n = 700
    given = {"uplo": "U", "trans": "N", "n": n, "k": 100, "alpha": 1, "beta": 0, "lda": n, "ldc": n}
    given |= {"A": normal(n, 100), "C": normal(n, n)}
    assert faulty.findings(Fault.NONE, "cublasSsyrk_v2", given) == []
    message = only_error(faulty.findings(Fault.WRONG_TILE, "cublasSsyrk_v2", given, 300), "C")
    assert "elements sampled" in message


def test_a_large_solve_is_judged_by_its_residual(faulty):
    n = 500
    given = {"side": "R", "uplo": "L", "trans": "T", "diag": "U", "m": n, "n": n, "alpha": 2}
    given |= {"A": normal(n, n) / n, "lda": n, "B": normal(n, n, seed=1), "ldb": n}
    assert faulty.findings(Fault.NONE, "cublasStrsm_v2", given) == []
    message = only_error(faulty.findings(Fault.WRONG_ELEMENT, "cublasStrsm_v2", given, "B"), "B")
    assert re.match(
        r"B is wrong: X\*op\(A\) is \S+ at row 0, column 0 .*, but alpha\*B is", message
    )


def test_a_batch_is_named(faulty):
    given = random_gemm(4, 4, 4, strideA=0, strideB=0, strideC=16, batchCount=3, C=normal(4, 12))
    found = faulty.findings(Fault.WRONG_ELEMENT, "cublasSgemmStridedBatched", given, "C")
    assert "at row 0, column 0 of batch 2 " in only_error(found, "C")


@pytest.mark.parametrize(
    "options", [["--check", "off"], ["--check", "deep"], ["--log", "--filter", "Create"]]
)
def test_other_options_do_not_hide_a_fault(start, options):
    reply = Faulty(start("faulty", *options)).call(
        Fault.WRONG_CORNER, "cublasSgemm_v2", random_gemm(2, 2, 2)
    )
    only_error(reply.findings, "C")
    assert "cublasSgemm(" not in reply.stderr.partition("hint:")[0]


def test_the_finding_is_in_the_trace(start, shim):
    worker = start("faulty", "--trace", shim.scratch / "run.trace")
    Faulty(worker).call(Fault.WRONG_CORNER, "cublasSgemm_v2", random_gemm(2, 2, 2))
    worker.close()
    assert "wrong-result" in shim.subcommand("dump", shim.scratch / "run.trace").stdout


def test_it_can_end_the_program(start):
    faulty = Faulty(start("faulty", "--on-error", "abort"))
    with pytest.raises(AssertionError, match=r"ended with status(.|\n)*\[wrong-result\]"):
        faulty.call(Fault.WRONG_CORNER, "cublasSgemm_v2", random_gemm(2, 2, 2))
