"""Import this in a workload that may end soon after a backward pass.

PyTorch's autograd thread can still be releasing Python objects when the backward call has returned.
If it asks for the GIL once Python has begun to shut down, the process aborts with "terminate called
without an active exception". On a busy machine, that thread needs a moment.
"""

import atexit
import time

atexit.register(time.sleep, 1)
