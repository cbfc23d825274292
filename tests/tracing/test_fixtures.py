"""Recordings in format version 1, which every later release must open whole."""

import pytest
from harness import trace_format as tf
from harness.product import SOURCE_DIR
from harness.trace_reader import Reader, read_trace

CRASHED, HASHED = (SOURCE_DIR / f"tests/data/{name}.trace" for name in ("crashed", "hashed"))


def test_they_have_every_kind_of_record():
    reader, tags = Reader(CRASHED.read_bytes()), set()

    def spying(block, records_of=reader.records):
        records = records_of(block)
        next_tag = records.tag
        records.tag = lambda: tags.add(min(tag := next_tag(), tf.CALL)) or tag
        return records

    reader.records = spying
    assert {block.kind for block in reader.read().blocks} == {tf.CALLS, tf.CATALOG, tf.DATA}
    assert tags == {*range(tf.LT_ATTRIBUTE + 1), *range(tf.PROPERTY, tf.SITE + 1), tf.CALL}


@pytest.mark.parametrize(
    ("path", "count"), [(CRASHED, 97), (HASHED, 95)], ids=["crashed", "hashed"]
)
def test_both_readers_find_the_same(traced, path, count):
    shown, remarks = traced.dump(path=path)
    assert (len(shown), remarks) == (count, "")
    for ours, call in zip(shown, read_trace(path).calls, strict=True):
        times = call.start, call.duration, *(call.gpu_time or (None, None))
        assert (ours["start_ns"], ours["host_ns"], ours["gpu_start_ns"], ours["gpu_ns"]) == times
        place = call.routine, call.thread, call.number, call.mark or None
        assert (ours["routine"], ours["thread"], ours["call"], ours["mark"]) == place
        assert ours["args"].keys() == call.args.keys()
        assert [each["argument"] for each in ours.get("captured", [])] == [
            each.name for each in call.contents
        ]


def test_they_show_what_the_program_did(traced):
    crashed, hashed = (traced.dump(path=path)[0] for path in (CRASHED, HASHED))
    batched, matmul, asum, overrun = (crashed[seq - 1] for seq in (5, 12, 13, 14))
    assert batched["args"].items() >= {"transb": "CUBLAS_OP_T", "batchCount": 2, "alpha": 1}.items()
    assert (matmul["lt"]["epilogue"], matmul["lt"]["D"]["ld"]) == ("CUBLASLT_EPILOGUE_BIAS", 4)
    assert (asum["thread"], asum["results"], asum["mark"]) == (2, {"result": 10}, "solve")
    assert [each["rule"] for each in overrun["findings"]] == ["operand-out-of-bounds"]
    assert [each["bytes"] for each in overrun["memory"] if each["argument"] == "x"] == [16]
    assert [call["args"]["n"] for call in crashed[14:94]] == [*range(1, 81)]
    assert [call["seq"] for call in crashed if call["status"] is None] == [97]
    assert {call["caller"]["module"] for call in crashed} == {"/opt/demo/traced_on_gpu"}
    product = hashed[4]["captured"][-1]["statistics"]
    assert (product["min"], product["max"], product["sum"]) == (10, 100, 404)
