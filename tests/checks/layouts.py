"""Which elements each routine uses, from the definitions of BLAS and not from the contracts."""

from dataclasses import dataclass, field

from harness.routines import Compute, Param, Routine, Type

LD, STRIDE, KL, KU = 12, 200, 1, 2
TRANSFERS = {"set_vector", "get_vector", "set_matrix", "get_matrix"}
FACTORISATIONS = {"getrf", "getrs", "getri", "matinv", "geqrf", "gels"}
ONE_VECTOR = {"nrm2", "asum", "iamax", "iamin", "scal"}
NO_OPERANDS = {"create", "destroy", "set_state", "get_state", "query", "other", "rotg", "rotmg"}

Elements = dict[tuple[int, ...], int]  # from a position to its offset


@dataclass(frozen=True)
class Form:
    """One choice of sizes and flags. No two forms share a size, so their messages differ."""

    m: int
    n: int
    k: int
    batches: int
    flipped: bool  # transposed, upper, right, unit, strided and of other types; or none of these


FORMS = [Form(5, 4, 3, 3, False), Form(7, 6, 2, 4, True)]


@dataclass
class Problem:
    routine: Routine
    form: Form
    operands: list[Param] = field(init=False)

    def __post_init__(self):
        self.family = self.routine.family
        self.names = {param.name for param in self.routine.params}
        self.operands = [
            param
            for param in self.routine.params
            if param.kind in ("operand", "operand_array") and not self.is_host_info(param)
        ]

    def is_host_info(self, param: Param) -> bool:
        return param.name == "info" and self.family in ("getrs", "geqrf", "gels")

    def increment(self, name: str) -> int:
        if not self.form.flipped:
            return 1
        return 2 if name == "incy" or self.family in TRANSFERS | ONE_VECTOR else -3

    def type_of(self, param: Param) -> int:
        """Also the value of an argument that names a type."""
        if param.kind != "choice" and param.type >= 0:
            return param.type
        if self.routine.name.startswith(("cublasCgemm", "cublasCsyrk", "cublasCherk")):
            return Type.C32
        if not self.form.flipped or self.routine.name.startswith("cublasSgemmEx"):
            return Type.F32
        if "computeType" not in self.names:
            return Type.F64
        return Type.F32 if param.kind == "scalar" else Type.F16

    def plain_value(self, param: Param) -> int | str:
        """The value of a size, a flag or another integer."""
        form, name = self.form, param.name.removesuffix("_array")
        if name.startswith("trans"):
            transpose = "C" if self.family.startswith("her") else "T"
            return transpose if form.flipped and self.family != "gels" else "N"
        if flags := {"uplo": "LU", "side": "LR", "mode": "LR", "diag": "NU"}.get(name):
            return flags[form.flipped]
        if name.startswith(("ld", "stride", "inc")):
            return {"l": LD, "s": STRIDE, "i": self.increment(name)}[name[0]]
        if name == "computeType":
            return Compute.F32
        if name.lower().endswith("type"):
            return self.type_of(param)
        sizes = {"m": form.m, "rows": form.m, "n": form.n, "cols": form.n, "k": form.k}
        sizes |= {"nrhs": form.k, "kl": KL, "ku": KU, "batchCount": form.batches}
        sizes |= {"batchSize": form.batches, "elemSize": 8 if form.flipped else 4, "algo": -1}
        return (sizes | dict.fromkeys(["A_bias", "B_bias", "C_bias", "C_mult", "C_shift"], 1))[name]

    def elements(self, param: Param) -> Elements:
        """In one batch, for the operands in the order of the parameters."""
        return self.all_elements()[self.operands.index(param)]

    def only_writes(self, param: Param) -> bool:
        writers = ("copy", "geam", "dgmm", "tpttr", "trttp")
        to_c = self.family == "trmm" and "C" in self.names
        return (self.family in writers or to_c) and param == self.operands[-1]

    def all_elements(self) -> list[Elements]:
        m, n, k, flipped = self.form.m, self.form.n, self.form.k, self.form.flipped
        order = n if flipped else m  # of the matrix on one side

        def operated(rows, cols):
            return dense(cols, rows) if flipped else dense(rows, cols)

        def x(length, name="incx"):
            return vector(length, self.increment(name))

        def y(length):
            return x(length, "incy")

        def stored(size):
            """The triangle, in the storage that the family's second letter names."""
            kind = {"b": "band", "p": "packed"}.get(self.family[1], "full")
            return triangle(size, flipped, flipped and "diag" in self.names, kind, k)

        match self.family:
            case "set_matrix" | "get_matrix":
                return [dense(m, n)] * 2
            case "gemv" | "gbmv":
                a = dense(m, n) if self.family == "gemv" else band(m, n, KL, KU)
                return [a, x(m), y(n)] if flipped else [a, x(n), y(m)]
            case "symv" | "hemv" | "sbmv" | "hbmv" | "spmv" | "hpmv":
                return [stored(n), x(n), y(n)]
            case "trmv" | "trsv" | "tbmv" | "tbsv" | "tpmv" | "tpsv":
                return [stored(n), x(n)]
            case "ger" | "gerc":
                return [x(m), y(n), dense(m, n)]
            case "syr" | "her" | "spr" | "hpr":
                return [x(n), stored(n)]
            case "syr2" | "her2" | "spr2" | "hpr2":
                return [x(n), y(n), stored(n)]
            case "gemm":
                return [operated(m, k), operated(k, n), dense(m, n)]
            case "uint8_gemm":
                return [operated(m, k), operated(k, n), operated(m, n)]
            case "symm" | "hemm" | "spmm" | "trmm" | "trsm":
                return [stored(order), dense(m, n), dense(m, n)]
            case "syrk" | "herk":
                return [operated(n, k), stored(n)]
            case "syr2k" | "her2k" | "syrkx" | "herkx":
                return [operated(n, k), operated(n, k), stored(n)]
            case "geam":
                return [operated(m, n), operated(m, n), dense(m, n)]
            case "dgmm":
                return [dense(m, n), x(order), dense(m, n)]
            case "tpttr":
                return [triangle(n, flipped, kind="packed"), triangle(n, flipped)]
            case "trttp":
                return [triangle(n, flipped), triangle(n, flipped, kind="packed")]
            case _ if self.family in FACTORISATIONS:
                return self.factorisation_elements()
        return [x(n), y(n)]  # level 1, and the transfers of vectors

    def factorisation_elements(self) -> list[Elements]:
        m, n, k = self.form.m, self.form.n, self.form.k
        pivots, info = vector(n * self.form.batches, 1), vector(self.form.batches, 1)
        return {
            "getrf": [dense(n, n), pivots, info],
            "getrs": [dense(n, n), pivots, dense(n, k)],
            "getri": [dense(n, n), pivots, dense(n, n), info],
            "matinv": [dense(n, n), dense(n, n), info],
            "geqrf": [dense(m, n), vector(min(m, n), 1)],
            "gels": [dense(m, n), dense(m, k), info],
        }[self.family]


def vector(n: int, increment: int) -> Elements:
    return {(i,): (i if increment > 0 else i - (n - 1)) * increment for i in range(n)}


def dense(rows: int, cols: int) -> Elements:
    return {(i, j): i + j * LD for j in range(cols) for i in range(rows)}


def band(rows: int, cols: int, below: int, above: int) -> Elements:
    return {
        (i, j): above + i - j + j * LD for i, j in dense(rows, cols) if -above <= i - j <= below
    }


def triangle(n: int, upper: bool, unit: bool = False, kind: str = "full", k: int = 0) -> Elements:
    found = {(i, j): at for (i, j), at in dense(n, n).items() if (i <= j if upper else i >= j)}
    if kind == "band":
        found = band(n, n, 0, k) if upper else band(n, n, k, 0)
    elif kind == "packed":
        found = {position: at for at, position in enumerate(found)}
    return {(i, j): at for (i, j), at in found.items() if not (unit and i == j)}
