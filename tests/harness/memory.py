"""Device memory for either back end, and ways to say where an argument lies."""

import ctypes
from ctypes import byref, c_size_t, c_void_p
from dataclasses import dataclass

import numpy as np


@dataclass
class Host:
    """An array that is passed as host memory."""

    array: np.ndarray


@dataclass
class Inside:
    """A device pointer to an element of an array other than its first."""

    array: np.ndarray
    index: int


def succeed(status: int):
    assert status == 0, f"device memory failed with error {status}"


class CpuMemory:
    """cublasAlloc gives device memory whether or not the runtime's stand-in is loaded."""

    def __init__(self, library: ctypes.CDLL):
        self.library = library

    def upload(self, array: np.ndarray) -> int:
        address = c_void_p()
        succeed(self.library.cublasAlloc(max(1, array.nbytes), 1, byref(address)))
        ctypes.memmove(address, array.ctypes.data, array.nbytes)
        return address.value

    def take_back(self, address: int, array: np.ndarray):
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
        succeed(self.library.cublasFree(c_void_p(address)))


class GpuMemory:
    """Straight from the driver, so that it owes nothing to the library under test."""

    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        context = c_void_p()
        succeed(self.driver.cuInit(0))
        succeed(self.driver.cuDevicePrimaryCtxRetain(byref(context), 0))
        succeed(self.driver.cuCtxSetCurrent(context))
        # While one small allocation lives, the driver keeps the block that the others come from.
        self.upload(np.zeros(1))

    def upload(self, array: np.ndarray) -> int:
        address = c_void_p()
        succeed(self.driver.cuMemAlloc_v2(byref(address), c_size_t(max(1, array.nbytes))))
        succeed(self.driver.cuMemcpyHtoD_v2(address, *self._host_side(array)))
        return address.value

    def take_back(self, address: int, array: np.ndarray):
        pointer, size = self._host_side(array)
        succeed(self.driver.cuCtxSynchronize())
        succeed(self.driver.cuMemcpyDtoH_v2(pointer, c_void_p(address), size))
        succeed(self.driver.cuMemFree_v2(c_void_p(address)))

    @staticmethod
    def _host_side(array: np.ndarray):
        return c_void_p(array.ctypes.data), c_size_t(array.nbytes)
