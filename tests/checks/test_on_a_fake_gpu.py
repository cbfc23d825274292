"""Runs the GoogleTest tests of on_a_fake_gpu.cpp."""

from harness.product import execute


def test_what_a_call_reads_and_does(shim):
    outcome = execute([shim.program("on_a_fake_gpu"), "--gtest_brief=1"])
    assert outcome.status == 0 and "[  PASSED  ]" in outcome.stdout, outcome.stdout + outcome.stderr
