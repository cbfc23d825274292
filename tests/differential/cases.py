"""Seeded legal calls for every routine, with a chosen filler wherever the routine must not look."""

import re
import zlib
from dataclasses import dataclass, replace

import numpy as np
from harness.layouts import FACTORISATIONS, TRANSFERS, Form, Problem
from harness.memory import Host, Inside
from harness.operands import encode
from harness.routines import DTYPES, Param, Routine, Type
from harness.typed_forms import accepted_types

GUARD = 16  # elements on each side of an operand
ORDINARY, POISON, INTEGER_POISON = 55, np.nan, 99  # the fillers
SCENES = ["general", "general", "backwards", "large", "empty", "alpha is 0", "beta is 0"]

REDUCTIONS = {"nrm2", "asum", "iamax", "iamin", "dot", "dotc"}
ALL_WRITTEN = {"swap", "rot", "rotm", "getrf", "geqrf", "gels"}
SOLVERS = {"trsv", "tbsv", "tpsv", "trsm"} | FACTORISATIONS
PIVOTS = ("P", "devIpiv")
FULL_PRECISION = (Type.F32, Type.F64, Type.C32, Type.C64)
TYPE_NAMES = {"a": "abtype", "b": "abtype", "c": "cstype", "s": "cstype"}


@dataclass
class Case(Problem):
    scene: str
    types: dict[str, int]  # by argument, in lower case
    seed: int

    def __str__(self):
        return f"{self.routine.name}, {self.scene}, {self.form}, {self.types}"

    def type_of(self, param: Param) -> int:
        if param.kind == "choice":
            return self.types[param.name.lower()]
        name = TYPE_NAMES.get(param.name, param.name.removesuffix("array").lower() + "type")
        if name in self.types:
            return self.types[name]
        if "computetype" in self.types:
            return scalar_type(self.types)
        return super().type_of(param)

    def plain_value(self, param: Param) -> int | str:
        return self.types.get(param.name.lower(), super().plain_value(param))

    def is_written(self, param: Param) -> bool:
        if self.family in ("getri", "matinv"):
            return param in self.operands[-2:]
        is_last = param == self.operands[-1]
        return self.family in ALL_WRITTEN or (is_last and self.family not in REDUCTIONS)

    def is_read(self, param: Param) -> bool:
        has = {name.removesuffix("_array") for name in self.names}
        zero = {scalar for scalar in has if self.scene == f"{scalar} is 0"}
        if self.only_writes(param) or (self.family in TRANSFERS and self.is_written(param)):
            return False
        if self.family in FACTORISATIONS:
            return param == self.operands[0] or not self.is_written(param) or self.is_rhs(param)
        if self.family == "geam":
            return {"A": "alpha", "B": "beta"}[param.name] not in zero
        if self.is_written(param) and self.family not in ("trmm", "trsm"):
            return "beta" not in zero
        return "alpha" not in zero or not self.heeds_zero_alpha()

    def heeds_zero_alpha(self) -> bool:
        """Many of cuBLAS's kernels multiply by it all the same, and so let NaN through."""
        if self.family in ("gemm", "gemv"):
            return not re.search("Batched|Ex", self.routine.name)
        return self.family == "axpy" or bool(re.fullmatch("gerc?|(sy|he|sp|hp)r2?", self.family))

    def is_rhs(self, param: Param) -> bool:
        return param.name in ("Barray", "Carray")

    def offsets(self, param: Param) -> np.ndarray:
        """Of the elements in use, in one allocation."""
        used = np.fromiter(self.elements(param).values(), int)
        if "strideA" in self.names:
            used = np.add.outer(np.arange(self.form.batches) * self.form.stride, used).ravel()
        return used + (0 if self.is_on_host(param) else GUARD)

    def arguments(self, filler: float) -> dict:
        """The same for any filler, in every element that the routine may read."""
        rng = np.random.default_rng(self.seed)
        given = self.plain_arguments()
        for param in self.routine.params:
            if param.kind == "scalar" and param.passing != "returned":
                given[param.name] = self.scalar(rng, param)
        for param in self.operands:
            if param.name in PIVOTS and self.scene == "backwards":
                given[param.name] = None
            elif param.kind == "operand_array":
                given[param.name] = [
                    self.operand(rng, param, filler) for _ in range(self.form.batches)
                ]
            else:
                given[param.name] = self.operand(rng, param, filler)
        return given

    def scalar(self, rng, param: Param):
        element = self.type_of(param)
        count = 5 if param.name.endswith("param") else 2 if param.passing == "array" else 1
        values = numbers(rng, element, count)
        values[values == 0] = 1
        if self.scene == param.name.removesuffix("_array") + " is 0":
            values[:] = 0
        elif param.name.endswith(("d1", "d2")):
            values = abs(values)
        elif count == 5:
            values[0] = rng.integers(-2, 2)
        return values[0] if param.width == "element" else Host(encode(values, element))

    def operand(self, rng, param: Param, filler: float):
        element, used = self.type_of(param), self.offsets(param)
        is_integer = np.dtype(DTYPES[element]).kind == "i"
        if is_integer and np.isnan(filler):
            filler = INTEGER_POISON
        elif np.dtype(DTYPES[element]).kind == "c":
            filler = complex(filler, filler)
        data = np.full(used.max(initial=GUARD) + 1 + GUARD, encode([filler], element)[0])
        if self.is_read(param):
            data[used] = encode(self.contents(rng, param, len(used)), element)
        return Host(data) if self.is_on_host(param) else Inside(data, GUARD)

    def contents(self, rng, param: Param, count: int) -> np.ndarray:
        if param.name in PIVOTS:
            rows = np.arange(count) % max(1, self.form.n)
            return rng.integers(rows + 1, self.form.n + 1)
        values = numbers(rng, self.type_of(param), count)
        if self.family not in SOLVERS or param != self.operands[0] or count == 0:
            return values
        # One large element in each column keeps the matrix well conditioned, and its pivots clear.
        i, j = np.array(list(self.elements(param))).T
        pivoted = self.family in ("getrf", "matinv") and self.scene != "backwards"
        large = i == (rng.permutation(self.form.n)[j] if pivoted else j)
        return np.where(large, 2 * values / abs(values), values / (j.max() + 2))


def numbers(rng: np.random.Generator, element: int, count: int) -> np.ndarray:
    """Narrow types get small whole numbers, so that the order of a sum does not matter."""
    if element == Type.CI8:
        return rng.integers(-3, 4, 2 * count).astype(np.int8).view(np.int16)
    if element not in FULL_PRECISION:
        return rng.integers(-3, 4, count)
    values = rng.uniform(-1, 1, 2 * count)
    return values.view(complex) if element in (Type.C32, Type.C64) else values[:count]


def scalar_type(types: dict[str, int]) -> Type:
    """Of GemmEx's alpha and beta."""
    if types["ctype"] in (Type.C32, Type.C64):
        return types["ctype"]
    return {64: Type.F16, 68: Type.F32, 70: Type.F64, 72: Type.I32}[types["computetype"]]


def random_form(rng: np.random.Generator, routine: Routine, scene: str) -> Form:
    low, high = (33, 48) if scene == "large" else (1, 10)
    m, n, k = (int(size) for size in rng.integers(low, high, 3))
    sizes = {"m": m, "n": n, "k": k, "batches": int(rng.integers(1, 4))}
    if scene == "empty":
        names = {param.name.removesuffix("_array") for param in routine.params}
        spellings = {"m": {"m", "rows"}, "n": {"n", "cols"}, "k": {"k", "nrhs"}}
        # getrs fails on an empty batch, as tests/data/statuses.tsv records.
        spellings["batches"] = set() if routine.family == "getrs" else {"batchCount", "batchSize"}
        if "Atype" in names and routine.family != "gemm":
            spellings["k"] = set()  # cublasCsyrk3mEx has no kernel for it
        sizes[rng.choice([size for size in sizes if spellings[size] & names] or ["n"])] = 0
    if routine.family == "matinv":
        sizes["n"] = min(sizes["n"], 32)
    if routine.family == "gels" and sizes["m"] > 0:
        sizes["m"] = max(sizes["m"], sizes["n"])

    kl, ku = (int(width) for width in rng.integers(0, 4, 2))
    ld = max(*sizes.values(), k + 1, kl + ku + 1) + int(rng.integers(0, 3))
    flags = [str(rng.choice(list(letters))) for letters in ("NTC", "NTC", "LU", "LR", "NU")]
    incx, incy = rng.choice([-3, -1] if scene == "backwards" else [1, 1, 2, -2], 2).tolist()
    return Form(*sizes.values(), *flags, incx, incy, ld, kl, ku, bool(rng.integers(2)))


def cases(routine: Routine):
    """Every scene that applies, and every combination of types that the routine takes."""
    rng = np.random.default_rng(zlib.crc32(routine.name.encode()))
    names = {param.name.removesuffix("_array") for param in routine.params}
    scenes = [each for each in SCENES if not each.endswith("is 0") or each.split()[0] in names]
    combinations = accepted_types(routine) or [{}]
    plan = [(scene, combinations[rng.integers(len(combinations))]) for scene in scenes]
    plan += [("general", types) for types in combinations if types]
    for scene, types in plan:
        form = random_form(rng, routine, scene)
        if types.get("atype") in (Type.I8, Type.CI8):
            form = replace(form, ld=form.ld + -form.ld % 4, transa="T", transb="N")
        yield Case(routine, form, scene, types, int(rng.integers(2**32)))
