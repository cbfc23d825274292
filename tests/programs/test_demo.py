from harness.compilers import can_use_gpu
from harness.product import SOURCE_DIR, execute, has_gpu

DEMO = SOURCE_DIR / "scripts/demo"


def test_the_demo_shows_a_log_a_right_answer_and_a_mistake(shim):
    outcome = execute([DEMO, shim.build])
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    where, rest = outcome.stdout.split("\n", 1)
    solve, mistake = rest.split("\n2. ")
    on_gpu = has_gpu() and can_use_gpu(shim.build / "examples/conjugate_gradient")
    assert ("on the GPU" if on_gpu else "on the CPU back end") in where
    assert "cublasDgemm" in solve
    assert "3.000000 -1.000000 4.000000 1.000000 -5.000000 9.000000" in solve
    assert "cublas-shim: error" in mistake
    assert "lda" in mistake
    assert "row-major" in mistake


def test_the_demo_explains_a_folder_that_is_not_built(tmp_path):
    outcome = execute([DEMO, tmp_path])
    assert outcome.status == 2
    assert "bin/cublas-shim" in outcome.stderr
