"""Real cuBLAS writes through getrsBatched's `info` before it looks at anything else."""

import numpy as np
import pytest
from harness.routines import Status
from harness.worker import Worker


@pytest.mark.parametrize("n", [2, 0])
def test_a_null_info_is_refused(shim, backend, n):
    worker = Worker(shim, backend)
    a, b = (np.eye(2, dtype=np.float32, order="F") for _ in range(2))
    given = {"trans": "N", "n": n, "nrhs": 1, "Aarray": [a], "lda": 2, "Barray": [b], "ldb": 2}
    reply = worker.call("cublasSgetrsBatched", **given, devIpiv=None, info=None, batchSize=1)
    worker.close()
    assert reply.returned == Status.INVALID_VALUE
    assert [(each["rule"], each["argument"]) for each in reply.findings] == [
        ("null-operand", "info")
    ]
    assert "CPU back end" not in reply.stderr, "the call reached the back end"
