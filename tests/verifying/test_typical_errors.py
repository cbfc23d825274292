"""--verify finds errors that are far below the worst-case bound, and says what it could miss."""

import re

import numpy as np
import pytest
from verifying import distributions
from verifying.schemes import LT, SCHEMES, Scheme
from verifying.simulation import rounded
from verifying.test_faults import only_error
from verifying.tools import Fault, Faulty, final_tally, final_text, normal, random_gemm


def inputs(scheme: Scheme, m: int, n: int, k: int, distribution=distributions.normal, seed=0):
    return scheme.inputs(distribution, np.random.default_rng(seed), m, n, k)


def exactly(input: str, output: str | None = None, **others) -> Scheme:
    return Scheme(input, np.matmul, output, **others)


def share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


@pytest.mark.parametrize("k", [4225, 40_000])
@pytest.mark.parametrize(
    ("input", "output"), [("bf16", "bf16"), ("bf16", "f32"), ("f16", "f16"), ("f32", "f32")]
)
def test_a_dropped_token(faulty, input, output, k):
    """Only some columns of such a call are checked in full."""
    scheme = exactly(input, output)
    a, b = inputs(scheme, 256 if k < 10_000 else 64, 64, k)
    assert scheme.findings(faulty, a, b) == []
    message = only_error(scheme.findings(faulty, a, b, a[:, :-1] @ b[:-1]), "C")
    pattern = (
        r"C is wrong: in a sample of \d+ elements, the error is (\S+) of the result's norm\. "
        rf"Each element is a sum of {k} terms, and the result leaves out the last term: compared "
        r"with the sum of the other terms, the error is only (\S+)\."
    )
    error, rest = map(share, re.fullmatch(pattern, message).groups())
    assert error == pytest.approx(k**-0.5, rel=0.5)
    assert rest == pytest.approx({"bf16": 0.0017, "f16": 0.00021, "f32": 2.5e-8}[output], rel=0.3)


@pytest.mark.parametrize(
    ("dropped", "words"),
    [
        (np.s_[-7:], "the last 7 terms"),
        (np.s_[:2], "the first 2 terms"),
        (np.s_[1234], "term 1234 (counting from 0)"),
    ],
)
def test_other_missing_terms_are_named(faulty, dropped, words):
    scheme = exactly("bf16", lt={"heuristic": True}, **LT)
    a, b = inputs(scheme, 32, 32, 8192)
    result = np.delete(a, dropped, 1) @ np.delete(b, dropped, 0)
    assert f"leaves out {words}:" in only_error(scheme.findings(faulty, a, b, result), "D")


def test_a_missing_one_among_exact_sums(faulty):
    """Small integers need no rounding, so there is no allowance for it."""
    scheme = exactly("bf16", "f32")
    a, b = inputs(scheme, 8, 8, 40_000, distributions.ones)
    message = only_error(scheme.findings(faulty, a, b, a @ b - 1), "C")
    assert message.startswith("C is 39999 at row ")


def test_terms_that_rounding_swallows_are_not_missing(faulty):
    """A large first term makes a correct sum lose all the others."""
    scheme = SCHEMES["f32"]
    a, b = inputs(scheme, 32, 32, 60)
    a[:, 0] *= 2**30
    assert (scheme.multiply(a, b) == rounded(a[:, :1] @ b[:1], "f32")).mean() > 0.9
    assert scheme.findings(faulty, a, b) == []


# How many times the error of each scheme is too much. Where the limit is far away, the same call
# may get a much less accurate scheme: pieces in 16 bits, or an older tensor core.
FACTORS = {"f64": 6, "f32": 6, "gemv": 6, "complex": 9, "tf32-truncated": 3, "f16-sums": 6}
FACTORS |= {"bf16-ampere": 16, "f16-in-place": 2, "bf16-in-place-64": 2, "fp8-fast": 16}


@pytest.mark.parametrize(("name", "factor"), FACTORS.items())
def test_a_few_times_the_usual_error(faulty, name, factor):
    scheme = SCHEMES[name]
    a, b = inputs(scheme, 400 if name == "gemv" else 24, 24, 2048)
    exact = a.astype(np.clongdouble if name == "complex" else np.longdouble) @ b
    result = (exact + factor * (scheme.multiply(a, b) - exact)).astype(a.dtype)
    (finding,) = scheme.findings(faulty, a, b, result)
    assert finding["rule"] == "wrong-result"
    assert "leaves out" not in finding["message"]


def test_the_limit_is_lower_if_pieces_in_16_bits_are_ruled_out(start):
    faulty = Faulty(start("faulty"))
    scheme = exactly("bf16")
    a, b = inputs(scheme, 32, 32, 4096)
    exact = a @ b

    def noisy(size):
        return exact + size * exact.std() * normal(32, 32)

    assert scheme.findings(faulty, a, b, noisy(0.007)) == []
    message = only_error(scheme.findings(faulty, a, b, noisy(0.02)), "C")
    pattern = (
        r"C is wrong: in a sample of \d+ elements, the error is (\S+) of the result's norm\. "
        r"That is 1\.\d times the most that rounding explains for these inputs\."
    )
    assert share(re.fullmatch(pattern, message)[1]) == pytest.approx(0.02, rel=0.15)

    with_algorithm = exactly("bf16", lt={"heuristic": True}, **LT)
    only_error(with_algorithm.findings(faulty, a, b, noisy(0.007)), "D")
    faulty.worker.call("cublasSetMathMode", mode=16)  # DISALLOW_REDUCED_PRECISION_REDUCTION
    only_error(scheme.findings(faulty, a, b, noisy(0.007)), "C")


def test_one_element_of_a_large_call(faulty):
    scheme = exactly("f32")
    a, b = inputs(scheme, 300, 300, 4096)
    result = a @ b
    result[123, 77] += 0.05  # the worst-case bound is about 1.3
    message = only_error(scheme.findings(faulty, a, b, result), "C")
    assert "at row 123, column 77 " in message


def test_an_error_behind_an_activation(faulty):
    scheme = SCHEMES["bf16-bias-relu"]
    a, b = inputs(scheme, 32, 32, 4096)
    only_error(scheme.findings(faulty, a, b, a[:, :-1] @ b[:-1]), "D")


@pytest.mark.parametrize(("name", "last"), [("dot", 2), ("asum", 50), ("nrm2", 10)])
def test_a_dropped_term_in_a_long_reduction(faulty, name, last):
    """It is less than a tenth of the worst-case bound."""
    n = 100_000
    given = {"n": n, "x": normal(n), "incx": 1}
    given["x"][-1] = last
    if name == "dot":
        given |= {"y": np.sign(normal(n, seed=1)), "incy": 1}
    routine = f"cublasS{name}_v2"
    assert faulty.findings(Fault.NONE, routine, given) == []
    only_error(faulty.findings(Fault.DROPPED_TERM, routine, given), "result")


def test_a_dropped_term_in_a_triangle_and_in_a_batch(faulty):
    n, k = 30, 20_000
    given = {"uplo": "U", "trans": "N", "n": n, "k": k, "alpha": 2, "beta": 3, "lda": n, "ldc": n}
    given |= {"A": normal(n, k), "B": normal(n, k, seed=1), "ldb": n, "C": normal(n, n)}
    batched = random_gemm(n, n, k, strideA=0, strideB=0, strideC=n * n, C=normal(n, 3 * n))
    for routine, arguments in (
        ("cublasSsyr2k_v2", given),
        ("cublasSgemmStridedBatched", batched | {"batchCount": 3}),
    ):
        assert faulty.findings(Fault.NONE, routine, arguments) == []
        only_error(faulty.findings(Fault.DROPPED_TERM, routine, arguments), "C")


def test_a_long_sum_in_half_precision_is_checked_if_it_has_a_good_digit(faulty):
    scheme = SCHEMES["f16-sums"]
    a, b = inputs(scheme, 16, 16, 2048)
    assert scheme.findings(faulty, a, b) == []
    only_error(scheme.findings(faulty, a, b, a[:, :-64] @ b[:-64]), "C")
    assert final_tally(faulty.worker) == (2, {})


def test_the_closing_line_gives_the_error_that_could_have_passed(faulty):
    scheme = exactly("bf16")
    a, b = inputs(scheme, 32, 32, 4096)
    assert scheme.findings(faulty, a, b) == []
    for _ in range(2):
        faulty.call(Fault.NONE, "cublasSgemm_v2", random_gemm(32, 32, 64))
    solve = {"uplo": "L", "trans": "N", "diag": "U", "n": 4, "lda": 4, "incx": 1}
    faulty.call(Fault.NONE, "cublasStrsv_v2", solve | {"A": normal(4, 4), "x": normal(4)})
    pattern = (
        r"--verify: An error of up to (\S+) of a result's norm could have gone unnoticed, in "
        r"cublasGemmEx NN m=32 n=32 k=4096 16BF in 32F\. In half of the calls, the limit was at "
        r"most (\S+) of the norm\. The size of an unnoticed error is not known for 1 call, "
        r"such as solves\."
    )
    text = final_text(faulty.worker)
    worst, median = map(share, re.search(pattern, text).groups())
    assert 0.01 < worst < 0.03
    assert 2e-7 < median < 2e-6
    assert "largest ratios" not in text


def test_an_error_beyond_the_closing_line_is_found(start):
    scheme = exactly("f32")
    a, b = inputs(scheme, 32, 32, 1000)
    first = Faulty(start("faulty"))
    assert scheme.findings(first, a, b) == []
    limit = share(re.search(r"error of up to (\S+)", final_text(first.worker))[1])
    second, exact = Faulty(start("faulty")), a @ b
    assert scheme.findings(second, a, b, exact * (1 + limit / 2)) == []
    only_error(scheme.findings(second, a, b, exact * (1 + 1.2 * limit)), "C")
