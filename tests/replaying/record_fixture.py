"""Records the fixture. Usage, on a GPU: python -m replaying.record_fixture BUILD"""

import sys
import tempfile
from pathlib import Path

from harness.product import Product
from harness.trace_reader import read_trace
from harness.trace_writer import write_trace
from replaying.support import FIXTURE, record

with tempfile.TemporaryDirectory() as scratch:
    trace = read_trace(
        record(Product(Path(sys.argv[1]).resolve(), Path(scratch)), "cublas", "sample")
    )

# Nothing of the machine stays but its GPU and the libraries' versions.
trace.sites = {}
trace.properties = {
    name: value
    for name, value in trace.properties.items()
    if name == "backend" or name.startswith("gpu.") or name.endswith("-version")
}
write_trace(FIXTURE, trace)
