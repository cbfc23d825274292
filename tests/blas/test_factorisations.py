"""The batched factorisations and solvers, against NumPy."""

import numpy as np
import pytest
from harness.memory import Host
from harness.operands import PRECISIONS, encode, operated
from harness.routines import Status
from numpy.testing import assert_allclose

M, N, RIGHT_SIDES, BATCHES = 7, 5, 2, 3

every_precision = pytest.mark.parametrize("letter", PRECISIONS)


def batch(rng, letter: str, rows: int, cols: int) -> list[np.ndarray]:
    parts = rng.normal(size=(BATCHES, rows, cols, 2))
    values = parts @ [1, 1j] if letter in "CZ" else parts[..., 0]
    return [encode(each, PRECISIONS[letter]) for each in values]


def unwritten(count: int = BATCHES) -> np.ndarray:
    return np.full(count, -77, "i4")


def assert_close(found, expected, letter: str):
    assert_allclose(found, expected, atol=1e-3 if letter in "SC" else 1e-11)


@every_precision
@pytest.mark.parametrize("pivoting", [True, False])
def test_lu_and_what_it_solves(cublas, rng, letter, pivoting):
    a, b = batch(rng, letter, N, N), batch(rng, letter, N, RIGHT_SIDES)
    common = {"n": N, "lda": N, "batchSize": BATCHES}
    room = unwritten(N * BATCHES) if pivoting else None
    lu = cublas.succeed(f"cublas{letter}getrfBatched", A=a, P=room, info=unwritten(), **common)
    assert list(lu["info"]) == [0] * BATCHES
    for index, (matrix, factors) in enumerate(zip(a, lu["A"], strict=True)):
        swapped = matrix.copy()
        for row, other in enumerate(lu["P"].reshape(BATCHES, N)[index] - 1 if pivoting else []):
            swapped[[row, other]] = swapped[[other, row]]
        assert_close((np.tril(factors, -1) + np.eye(N)) @ np.triu(factors), swapped, letter)

    for trans in "NTC":
        given = {"trans": trans, "nrhs": RIGHT_SIDES, "Aarray": lu["A"], "devIpiv": lu["P"]}
        given |= {"Barray": b, "ldb": N, "info": Host(unwritten(1))}
        solved = cublas.succeed(f"cublas{letter}getrsBatched", **given, **common)
        assert list(solved["info"]) == [0]
        systems = [operated(each, trans, N, N) for each in a]
        assert_close(np.matmul(systems, solved["Barray"]), b, letter)

    given = {"A": lu["A"], "P": lu["P"], "C": batch(rng, letter, N, N), "ldc": N}
    inverted = cublas.succeed(f"cublas{letter}getriBatched", info=unwritten(), **given, **common)
    assert list(inverted["info"]) == [0] * BATCHES
    assert_close(np.matmul(a, inverted["C"]), [np.eye(N)] * BATCHES, letter)


@every_precision
def test_matinv_reports_the_singular_one(cublas, rng, letter):
    a = batch(rng, letter, N, N)
    a[1][:, 2] = 0
    given = {"n": N, "A": a, "lda": N, "Ainv": batch(rng, letter, N, N), "lda_inv": N}
    reply = cublas.succeed(
        f"cublas{letter}matinvBatched", info=unwritten(), batchSize=BATCHES, **given
    )
    assert list(reply["info"]) == [0, 3, 0]
    assert_close(np.matmul(a[::2], reply["Ainv"][::2]), [np.eye(N)] * 2, letter)


@pytest.mark.parametrize("pivots", [unwritten(2 * N), None], ids=["pivoting", "in order"])
def test_lu_reports_the_first_zero_pivot(cublas, pivots):
    a = [np.asfortranarray(np.diag(each)) for each in ([1.0, 2, 0, 4, 0], [1.0, 2, 3, 4, 5])]
    given = {"n": N, "A": a, "lda": N, "P": pivots, "info": unwritten(2), "batchSize": 2}
    assert list(cublas.succeed("cublasDgetrfBatched", **given)["info"]) == [3, 0]


@every_precision
@pytest.mark.parametrize(("m", "n"), [(M, N), (N, N), (N, M)])
def test_qr(cublas, rng, letter, m, n):
    a = batch(rng, letter, m, n)
    given = {"m": m, "n": n, "Aarray": a, "lda": m, "TauArray": batch(rng, letter, N, 1)}
    reply = cublas.succeed(
        f"cublas{letter}geqrfBatched", info=Host(unwritten(1)), batchSize=BATCHES, **given
    )
    assert list(reply["info"]) == [0]
    for matrix, factors, tau in zip(a, reply["Aarray"], reply["TauArray"], strict=True):
        reflectors, product = np.tril(factors, -1) + np.eye(m, n), np.triu(factors)
        for j in reversed(range(N)):
            product = product - tau[j] * np.outer(
                reflectors[:, j], reflectors[:, j].conj() @ product
            )
        assert_close(product, matrix, letter)


def least_squares(worker, letter: str, a: list, c: list):
    m, n = a[0].shape
    given = {"trans": "N", "m": m, "n": n, "nrhs": RIGHT_SIDES, "Aarray": a, "lda": m}
    given |= {"Carray": c, "ldc": M, "info": Host(unwritten(1)), "devInfoArray": unwritten()}
    return worker.call(f"cublas{letter}gelsBatched", batchSize=BATCHES, **given)


@every_precision
def test_least_squares(cublas, rng, letter):
    a, c = batch(rng, letter, M, N), batch(rng, letter, M, RIGHT_SIDES)
    a[1][:, N - 1] = 0
    reply = least_squares(cublas, letter, a, c)
    assert (reply.returned, *reply["info"], *reply["devInfoArray"]) == (0, 0, 0, N, 0)
    for index in (0, 2):
        expected = np.linalg.lstsq(a[index], c[index], rcond=None)[0]
        assert_close(reply["Carray"][index][:N], expected, letter)


def test_the_limits_of_gels_and_matinv(unchecked, rng):
    wide = least_squares(unchecked, "D", batch(rng, "D", N, M), batch(rng, "D", M, RIGHT_SIDES))
    assert wide.returned == Status.NOT_SUPPORTED
    for n, status in ((32, Status.SUCCESS), (33, Status.INVALID_VALUE)):
        given = {"n": n, "A": batch(rng, "D", n, n), "Ainv": batch(rng, "D", n, n)}
        given |= {"lda": n, "lda_inv": n, "info": unwritten(), "batchSize": BATCHES}
        assert unchecked.call("cublasDmatinvBatched", **given).returned == status


def test_a_complex_pivot_is_chosen_by_its_modulus(cublas):
    given = {"n": 2, "A": [np.array([3 + 3j, 5, 1, 1])], "lda": 2, "batchSize": 1}
    reply = cublas.succeed("cublasZgetrfBatched", P=unwritten(2), info=unwritten(1), **given)
    assert list(reply["P"]) == [2, 2]


def small_problem(worker, family: str, **changes):
    given = {"trans": 0, "m": 2, "n": 2, "nrhs": 1, "lda": 2, "ldb": 2, "ldc": 2, "batchSize": 1}
    given |= {name: [np.array([3.0, 4, 1, 1])] for name in ("Aarray", "Barray", "Carray")}
    given |= {"TauArray": [np.zeros(2)], "devIpiv": None, "devInfoArray": unwritten(1)}
    given |= {"info": Host(unwritten(1))} | changes
    routine = worker.routines[f"cublasD{family}Batched"]
    return worker.call(routine.name, **{p.name: given[p.name] for p in routine.params[1:]})


@pytest.mark.parametrize(
    ("family", "places"),
    [
        ("getrs", {"trans": 1, "n": 2, "nrhs": 3, "lda": 5, "ldb": 8}),
        ("geqrf", {"m": 1, "n": 2, "lda": 4, "batchSize": 7}),
        ("gels", {"m": 1, "nrhs": 2, "n": 3, "lda": 5, "ldc": 7, "batchSize": 8}),
    ],
)
def test_info_places_the_illegal_argument(unchecked, family, places):
    for name, place in places.items():
        reply = small_problem(unchecked, family, **{name: 1 if name.startswith("ld") else -1})
        assert (reply.returned, *reply["info"]) == (Status.INVALID_VALUE, -place), name
    if family != "getrs":  # which follows it
        assert small_problem(unchecked, family, info=None).returned == Status.INVALID_VALUE


def test_getrs_takes_an_empty_batch_without_pivots(cublas):
    assert small_problem(cublas, "getrs", batchSize=0).returned == Status.SUCCESS


def test_gels_factors_with_no_right_hand_side(cublas):
    reply = small_problem(cublas, "gels", nrhs=0)
    assert_allclose([reply["Aarray"][0][0], *reply["devInfoArray"]], [-5, 0])


@pytest.mark.parametrize("pivot", [0, N + 1])
def test_the_cpu_does_not_follow_a_pivot_out_of_the_matrix(cpu, rng, pivot):
    b = batch(rng, "D", N, 1)
    given = {"trans": "N", "n": N, "nrhs": 1, "Aarray": batch(rng, "D", N, N), "lda": N}
    given |= {"devIpiv": np.full(N, pivot, "i4"), "Barray": b, "ldb": N, "batchSize": 1}
    reply = cpu.call("cublasDgetrsBatched", info=Host(unwritten(1)), **given)
    assert reply.returned == Status.EXECUTION_FAILED
    assert_allclose(reply["Barray"], b)
