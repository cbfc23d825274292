"""cuBLASLt's products and transforms under --verify."""

import pytest
from lt.cases import (
    BLOCKS,
    MXFP8,
    NVFP4,
    ON_HOPPER,
    ON_THE_CPU,
    SCALED,
    TRANSFORMS,
    WHOLE_TILES,
    general,
    is_whole_in_a_trace,
    name_of,
)
from lt.products import Matmul, Transform
from verifying.tools import Fault, final_tally

UNSUPPORTED = ("cublasLtMatmul", "its epilogue, layout or scaling is not supported")
# The operands that descriptors point to follow the parameters, in this order.
DERIVED = """BIAS - - A_SCALE B_SCALE C_SCALE D_SCALE D_OUT_SCALE AMAX_D EPILOGUE_AUX
    EPILOGUE_AUX_SCALE EPILOGUE_AUX_AMAX""".split()  # noqa: SIM905


def findings(faulty, operation, fault: Fault, detail: int | str = 0) -> list[dict]:
    if isinstance(detail, str):
        names = [each.name for each in faulty.worker.routines[operation.ROUTINE].params]
        detail = (names + [f"{name}_POINTER" for name in DERIVED]).index(detail)
    faulty.worker.call("cublasSetSmCountTarget", smCountTarget=fault + 256 * detail)
    reply = operation.run(faulty.worker)
    assert reply.returned == 0
    return reply.findings


def test_right_results_pass_and_are_counted(start, backend):
    cases = ON_HOPPER + (ON_THE_CPU if backend == "host" else [])
    worker = start(backend)
    operations = [general(case) for case in cases] + [Transform(**case) for case in TRANSFORMS]
    for operation in operations:
        reply = operation.run(worker)
        assert reply.returned == 0
        assert [each for each in reply.findings if each["severity"] == "error"] == [], operation
    is_undefined = [
        not is_whole_in_a_trace(case)
        or case.get("epilogue") in ("BGRADA", "BGRADB")  # with an alpha of 2
        or case == SCALED | {"d_scale": "scalar"}
        for case in cases
    ]
    skipped = final_tally(worker)[1]
    assert skipped.pop(UNSUPPORTED) == sum(is_undefined)
    assert [reason[:19] for _, reason in skipped] == ["it may emulate FP64"] * (backend == "host")


NARROW = SCALED | {"d": "e4m3", "d_scale": "scalar", "k": 16}
WITH_AUX = NARROW | {"epilogue": "GELU_AUX", "aux_scale": "scalar"}
SHORT = {"k": 32, "alpha": 1, "beta": 0}


@pytest.mark.parametrize(
    ("case", "name"),
    [
        (SCALED, "A_SCALE_POINTER"),
        (SCALED | {"k": 4096}, "B_SCALE_POINTER"),
        (SCALED | {"c_scale": "scalar", "beta": 8}, "C_SCALE_POINTER"),
        (NARROW, "D_SCALE_POINTER"),
        (WITH_AUX, "EPILOGUE_AUX_SCALE_POINTER"),
        ({"a": "e4m3", "a_scale": "outer", "b_scale": "outer"}, "B_SCALE_POINTER"),
        (BLOCKS | {"a_scale": "vec128", "b_scale": "block128"}, "A_SCALE_POINTER"),
        (BLOCKS | {"a_scale": "vec128", "b_scale": "block128"}, "B_SCALE_POINTER"),
        (MXFP8, "A_SCALE_POINTER"),
        (NVFP4 | {"padding": 32}, "B_SCALE_POINTER"),
        ({"a": "bf16", "epilogue": "BIAS", "batches": 2, "k": 8}, "BIAS_POINTER"),
        ({"epilogue": "GELU_BIAS"}, "BIAS_POINTER"),
        ({"epilogue": "DRELU"}, "EPILOGUE_AUX_POINTER"),
        ({"epilogue": "DGELU", "seed": 1}, "EPILOGUE_AUX_POINTER"),
        ({"a": "i8", "d": "i8", "alpha": 2**-7, "pointer_mode": "alpha_vector"}, "alpha"),
    ],
    ids=lambda each: name_of(each) if isinstance(each, dict) else each,
)
def test_a_misread_input_is_caught(faulty, case, name):
    assert findings(faulty, general(case), Fault.NONE) == []
    (finding,) = findings(faulty, general(case), Fault.WRONG_INPUT, name)
    output = "EPILOGUE_AUX_POINTER" if "AUX_SCALE" in name else "D"
    assert (finding["rule"], finding["argument"]) == ("wrong-result", output)


@pytest.mark.parametrize(
    ("case", "name", "place"),
    [
        ({"batches": 2, "orders": dict.fromkeys("ABCD", "ROW")}, "D", "row 0, column 0 of batch 1"),
        ({"a": "i8"}, "D", "row 0, column 0"),
        ({"a": "i8", "d": "i8", "alpha": 2**-6}, "D", "row 0, column 0"),
        (NARROW, "D", "row 0, column 0"),
        (
            MXFP8 | WHOLE_TILES | {"d": "e4m3", "d_out_scale": "vec32", "k": 32},
            "D_OUT_SCALE_POINTER",
            "column 0",
        ),
        (
            NVFP4 | WHOLE_TILES | {"d": "e2m1", "d_out_scale": "vec16", "padding": 32, "k": 32},
            "D",
            "column 0",
        ),
        (NARROW | {"amax": True, "batches": 2}, "AMAX_D_POINTER", ", but should be"),
        (WITH_AUX | {"aux_amax": True}, "EPILOGUE_AUX_AMAX_POINTER", ", but should be"),
        ({"epilogue": "RELU_AUX"}, "EPILOGUE_AUX_POINTER", "column 0"),
        ({"epilogue": "GELU_AUX"}, "EPILOGUE_AUX_POINTER", "row 0, column 0"),
        ({"epilogue": "DGELU_BGRAD"}, "BIAS_POINTER", "element 0"),
        (SHORT | {"epilogue": "BGRADA"}, "BIAS_POINTER", "element 0"),
        (SHORT | {"epilogue": "BGRADB", "transb": "T"}, "BIAS_POINTER", "element 0"),
    ],
    ids=lambda each: name_of(each) if isinstance(each, dict) else "",
)
def test_a_wrong_output_is_named(faulty, case, name, place):
    assert findings(faulty, general(case), Fault.NONE) == []
    (finding,) = findings(faulty, general(case), Fault.WRONG_ELEMENT, name)
    blamed = "D" if name == "D_OUT_SCALE_POINTER" else name
    assert (finding["rule"], finding["argument"]) == ("wrong-result", blamed)
    assert place in finding["message"]


@pytest.mark.parametrize("case", TRANSFORMS, ids=name_of)
def test_a_wrong_transform(faulty, case):
    (finding,) = findings(faulty, Transform(**case), Fault.WRONG_ELEMENT, "C")
    assert (finding["rule"], finding["argument"]) == ("wrong-result", "C")


def test_the_short_sums_of_fp8_tensor_cores_pass(faulty):
    """Positive numbers are the worst case, since truncation then always errs the same way."""
    product = Matmul(a="e4m3", d="f32", m=16, n=2, k=4096)
    for name in "AB":
        product.operands[name].values = abs(product.operands[name].values)
    assert findings(faulty, product, Fault.NARROW_SUMS, 128) == []
    (finding,) = findings(faulty, product, Fault.NARROW_SUMS, 4096)
    assert finding["rule"] == "wrong-result"
    product.attributes["FAST_ACCUM"] = 1
    assert findings(faulty, product, Fault.NARROW_SUMS, 4096) == []
    assert final_tally(faulty.worker) == (3, {})


def test_a_descriptor_that_asks_for_tf32(faulty):
    (finding,) = findings(faulty, Matmul(compute="tf32"), Fault.TF32_INPUTS)
    assert (finding["rule"], finding["argument"]) == ("reduced-precision", "computeDesc")
