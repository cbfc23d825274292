"""Gives PyTorch's autograd thread time to finish. Importing this module makes the exit wait.

That thread can still be releasing tensors when the backward call has returned, and on a busy
machine it needs a moment. PyTorch aborts, with or without the shim, if the thread asks for the GIL
once Python has begun to shut down, or if its cudaFreeAsync fails, as it may during a graph capture.
"""

import atexit
import time


@atexit.register
def wait():
    time.sleep(1)
