"""Arguments of a Matmul, for every feature of cuBLASLt."""

from lt.products import Matmul

ROWS = dict.fromkeys("ABCD", "ROW")
SCALED = {"a": "e4m3", "a_scale": "scalar", "b_scale": "scalar"}
MXFP8 = {"a": "e4m3", "a_scale": "vec32", "b_scale": "vec32", "m": 144, "n": 136, "k": 160}
NVFP4 = {"a": "e2m1", "a_scale": "vec16", "b_scale": "vec16", "m": 160, "n": 136, "k": 96}
WHOLE_TILES = {"m": 128, "n": 128}  # of the output's scales
BLOCKS = {"a": "e4m3", "m": 144, "n": 136, "k": 656}
EPILOGUES = """RELU BIAS RELU_BIAS RELU_AUX RELU_AUX_BIAS GELU GELU_BIAS GELU_AUX GELU_AUX_BIAS
    DRELU DRELU_BGRAD DGELU DGELU_BGRAD BGRADA BGRADB""".split()  # noqa: SIM905

ON_HOPPER = [
    *({"a": type} for type in ("f32", "f64", "f16", "bf16", "i8")),
    *({"a": type, "d": "f32"} for type in ("f16", "bf16", "i8")),
    {"a": "f16", "compute": "f16"},
    {"compute": "tf32", "heuristic": True},
    {"a": "i8", "d": "i8", "alpha": 2**-5},
    {"a": "i8", "k": 4096},
    *({"a": type, "alpha": 1 - 2j, "beta": 1j} for type in ("c32", "c64", "ci8")),
    *({"a": "c32", "transa": a, "transb": b} for a, b in ("TN", "CT", "NC")),
    {"a": "c64", "transa": "C", "orders": ROWS},
    {"a": "c16", "is_planar": True, "alpha": 1j, "batches": 2},
    {"a": "cbf16", "d": "c32", "is_planar": True},
    {"a": "i8", "orders": ROWS},
    {"a": "i8", "m": 6, "padding": 0},
    *(
        {"a": type, "transa": a, "transb": b, "orders": dict.fromkeys(rows, "ROW")}
        for type in ("f32", "f16")
        for a, b, rows in (("T", "T", ""), ("N", "N", "A"), ("T", "N", "ABCD"), ("N", "T", "BCD"))
    ),
    {"m": 5, "n": 3, "k": 7, "padding": 1, "in_place": True},
    {"batches": 3, "strides": {"B": 0}},
    {"a": "f16", "batches": 3, "by_pointers": True},
    {"lds": {"C": 0}},
    {"lds": {"C": 0}, "orders": ROWS},
    {"pointer_mode": "device"},
    {"a": "i8", "d": "i8", "alpha": 2**-6, "pointer_mode": "alpha_vector_host_beta", "batches": 2},
    *({"a": "f16", "epilogue": name, "transb": "T", "k": 8, "beta": 0} for name in EPILOGUES),
    {"a": "e4m3", "b": "e5m2", "d": "f32"},
    {"a": "e5m2", "b": "e4m3", "d": "f16", "epilogue": "GELU_BIAS"},
    SCALED | {"d": "e4m3", "d_scale": "scalar", "amax": True, "alpha": 40},
    SCALED | {"b": "e5m2", "d": "e5m2", "c": "f16", "c_scale": "scalar", "epilogue": "RELU_BIAS"},
    SCALED | {"batches": 2, "heuristic": True},
    {"a": "e4m3", "a_scale": "outer", "b_scale": "outer", "epilogue": "BIAS"},
    BLOCKS | {"a_scale": "vec128", "b_scale": "vec128"},
    BLOCKS | {"a_scale": "block128", "b_scale": "vec128"},
    BLOCKS | {"a_scale": "vec128", "b_scale": "block128", "d": "f32"},
]

# No GPU has these, or only a later one, or the manual does not say which.
ON_THE_CPU = [
    *({"pointer_mode": mode, "batches": 2} for mode in ("vectors", "alpha_vector")),
    *({"epilogue": name, "transb": "T", "m": 13, "k": 3, "batches": 2} for name in EPILOGUES),
    {"a": "f64", "epilogue": "GELU_AUX_BIAS"},
    {"a": "cbf16", "d": "c32", "is_planar": True, "transb": "C"},
    {"a": "f64", "compute": "fixed", "emulation": {"STRATEGY": 2}, "counts_bits": True},
    {"k": 0, "epilogue": "BIAS"},
    {"lds": {"A": 0, "B": 0}},
    {"batches": 2, "m": 1, "n": 1, "k": 1, "padding": 0},
    {"n": 32, "fill": "L"},
    {"n": 32, "fill": "U", "orders": ROWS, "in_place": True},
    SCALED | {"d": "e4m3", "epilogue": "GELU_AUX_BIAS", "aux_scale": "scalar", "aux_amax": True},
    SCALED | {"d": "e4m3", "epilogue": "GELU_AUX", "aux": "f16", "amax": True, "batches": 3},
    SCALED | {"d_scale": "scalar"},
    MXFP8,
    MXFP8 | {"d": "e4m3", "d_out_scale": "vec32", "batches": 2},
    MXFP8 | {"d": "e4m3", "d_out_scale": "vec32", "epilogue": "GELU_AUX", "aux_scale": "vec32"},
    MXFP8
    | WHOLE_TILES
    | {"d": "e4m3", "d_out_scale": "vec32", "epilogue": "GELU_AUX", "aux_scale": "vec32"},
    NVFP4 | WHOLE_TILES | {"d": "e2m1", "d_scale": "scalar", "d_out_scale": "vec16", "padding": 32},
    NVFP4 | {"d": "f32", "padding": 32},
    NVFP4 | {"d": "e2m1", "d_scale": "scalar", "d_out_scale": "vec16", "padding": 32, "batches": 2},
    NVFP4 | {"d": "e2m1", "d_out_scale": "vec16", "padding": 0, "alpha": 0, "beta": 0},
]


def name_of(case: dict) -> str:
    return ",".join(f"{key}={value}" for key, value in case.items()).replace(" ", "")


def general(case: dict) -> Matmul:
    return Matmul(**{"alpha": 2, "beta": -1, "padding": 16} | case)


TRANSFORMS = [
    {"alpha": 2, "beta": -3, "transb": "T", "padding": 3, "batches": 2},
    {"a": "i8", "m": 64, "n": 64, "orders": {"C": "COL32_2R_4R4"}},
    {"a": "i8", "m": 40, "n": 64, "transa": "T", "orders": {"A": "ROW", "C": "COL4_4R2_8C"}},
    {"a": "i32", "n": 32, "orders": {"A": "COL32"}},
    {"a": "c32", "transa": "C", "alpha": 1j, "beta": 2},
    {"a": "f64", "scale": "f64", "beta": 1, "pointer_mode": "device"},
]


def is_whole_in_a_trace(case: dict) -> bool:
    """Whether its footprints are exact, which a capture, a replay and --verify need."""
    has_many_scales = any(case.get(f"{each}_scale") not in (None, "scalar") for each in "ab")
    is_batched = case.get("batches", 1) > 1
    writes_padding = ("d_out_scale" in case and case["n"] % 128) or (
        case.get("epilogue", "").startswith("RELU_AUX") and case.get("m", 0) % 8
    )
    return not (
        case.get("is_planar")
        or case.get("fill")
        or writes_padding
        or (has_many_scales and is_batched)
    )
