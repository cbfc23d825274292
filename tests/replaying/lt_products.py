"""Products of cuBLASLt, each with some of what its descriptors can hold."""

from dataclasses import dataclass, field

import numpy as np
from harness.binding import Binding
from harness.memory import Host
from harness.operands import encode
from harness.routines import Compute, Type

E4M3 = 28
POINTER_MODE, TRANSA, TRANSB, EPILOGUE, BIAS, AUX, AUX_LD = 2, 3, 4, 7, 8, 11, 12
A_SCALE, B_SCALE = 17, 18
ORDER, BATCHES, STRIDE, BATCH_MODE = 1, 5, 6, 8
RELU, ADD_BIAS, GELU_AUX, BIAS_GRADIENT = 2, 4, 160, 512
M, N, K, WORKSPACE = 32, 16, 48, 1 << 20


@dataclass
class Product:
    flags: dict[int, int] = field(default_factory=dict)
    pointers: dict[int, int] = field(default_factory=dict)  # to this many floats
    inputs: int = Type.F32
    output: int = Type.F32
    by_rows: bool = False
    batches: int = 1
    pointer_arrays: bool = False
    in_place: bool = False
    asks_heuristic: bool = True


OF_FLOATS = [
    Product(in_place=True),
    Product({TRANSA: 1, EPILOGUE: RELU | ADD_BIAS}, {BIAS: M}),
    Product({TRANSB: 1}, by_rows=True, batches=2, asks_heuristic=False),
    Product({POINTER_MODE: 1}),
]
OTHERS = [
    Product({TRANSA: 1, EPILOGUE: ADD_BIAS}, {BIAS: M}, Type.BF16, Type.BF16),
    Product({TRANSA: 1, POINTER_MODE: 4}, {}, Type.F16, Type.F16),
    Product({EPILOGUE: GELU_AUX}, {AUX: M * N}),
    Product({TRANSB: 1, EPILOGUE: BIAS_GRADIENT}, {BIAS: N}),
    Product({}, {}, Type.F16, Type.F16, batches=3, pointer_arrays=True),
    Product({TRANSA: 1}, {A_SCALE: 1, B_SCALE: 1}, E4M3, Type.BF16),
]


class Maker:
    def __init__(self, binding: Binding):
        self.binding, self.rng = binding, np.random.default_rng(1)
        self.handle = self.call("Create")["lightHandle"]
        self.workspace = binding.memory.upload(np.zeros(WORKSPACE, np.int8))

    def call(self, name: str, **arguments):
        return self.binding.call("cublasLt" + name, arguments)

    def set(self, name: str, attribute: int, value: np.generic, **descriptor):
        given = {"attr": attribute, "buf": Host(np.array([value])), "sizeInBytes": value.nbytes}
        assert self.call(name + "SetAttribute", **descriptor, **given).returned == 0

    def numbers(self, element: int, count: int) -> int:
        if element == E4M3:
            return self.binding.memory.upload(self.rng.integers(0, 0x38, count, np.uint8))
        return self.binding.memory.upload(encode(self.rng.uniform(-1, 1, count), element))

    def matrix(self, product: Product, element: int, rows: int, cols: int, trans: int = 0):
        rows, cols = (cols, rows) if trans else (rows, cols)
        ld = 16 + (cols if product.by_rows else rows)
        count = ld * max(rows, cols)
        sizes = {"type": element, "rows": rows, "cols": cols, "ld": ld}
        layout = self.call("MatrixLayoutCreate", **sizes)["matLayout"]
        settings = {ORDER: np.int32(product.by_rows), BATCHES: np.int32(product.batches)}
        if product.pointer_arrays:
            entries = [self.numbers(element, count) for _ in range(product.batches)]
            settings[BATCH_MODE] = np.int32(1)
            address = self.binding.memory.upload(np.array(entries))
        else:
            settings[STRIDE] = np.int64(count if product.batches > 1 else 0)
            address = self.numbers(element, count * product.batches)
        for attribute, value in settings.items():
            self.set("MatrixLayout", attribute, value, matLayout=layout)
        return address, layout

    def describe(self, product: Product) -> int:
        types = {"computeType": Compute.F32, "scaleType": Type.F32}
        descriptor = self.call("MatmulDescCreate", **types)["matmulDesc"]
        settings = {attribute: np.int32(value) for attribute, value in product.flags.items()}
        for attribute, count in product.pointers.items():
            element = product.output if attribute == BIAS else Type.F32
            settings[attribute] = np.int64(self.numbers(element, count))
        if AUX in product.pointers:
            settings[AUX_LD] = np.int64(M)
        for attribute, value in settings.items():
            self.set("MatmulDesc", attribute, value, matmulDesc=descriptor)
        return descriptor

    def algorithm(self, descriptor: int, layouts: dict) -> Host | None:
        preference = self.call("MatmulPreferenceCreate")["pref"]
        self.set("MatmulPreference", 1, np.int64(WORKSPACE), pref=preference)
        result = Host(np.zeros(12, np.int64))
        asked = {"operationDesc": descriptor, "preference": preference, "requestedAlgoCount": 1}
        asked |= {"lightHandle": self.handle, "heuristicResultsArray": result}
        reply = self.call("MatmulAlgoGetHeuristic", **asked, **layouts)
        return result if reply.returned == 0 and reply["returnAlgoCount"] == 1 else None

    def make(self, product: Product):
        a = self.matrix(product, product.inputs, M, K, product.flags.get(TRANSA, 0))
        b = self.matrix(product, product.inputs, K, N, product.flags.get(TRANSB, 0))
        c = self.matrix(product, product.output, M, N)
        d = c if product.in_place else self.matrix(product, product.output, M, N)
        matrices = dict(zip("ABCD", (a, b, c, d), strict=True))
        layouts = {name + "desc": each[1] for name, each in matrices.items()}
        descriptor, mode = self.describe(product), product.flags.get(POINTER_MODE, 0)
        given = {name: each[0] for name, each in matrices.items()} | layouts
        given["alpha"] = np.linspace(1, 2, M, dtype=np.float32) if mode else np.float32(1.5)
        given["beta"] = np.full(1, 0.25, np.float32) if mode == 1 else np.float32(-0.5)
        given["algo"] = self.algorithm(descriptor, layouts) if product.asks_heuristic else None
        given |= {"workspace": self.workspace, "workspaceSizeInBytes": WORKSPACE, "stream": None}
        self.call("Matmul", lightHandle=self.handle, computeDesc=descriptor, **given)


def make(binding: Binding, products: list[Product]):
    maker = Maker(binding)
    for product in products:
        maker.make(product)
