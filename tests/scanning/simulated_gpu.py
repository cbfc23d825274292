"""Gives the fake driver memory, and a queue of kernels that run only when someone waits."""

import ctypes
import os
import re
import traceback
from ctypes import POINTER, c_char_p, c_int, c_uint64, c_void_p

import numpy as np

MOST_JOBS, READY_FLAG = 6, 80


def host_bytes(address: int, size: int):
    return np.frombuffer((ctypes.c_char * size).from_address(address), np.uint8)


def run_scan(kernels: ctypes.CDLL, memory: dict, grid: tuple, threads: int, argument: bytes):
    """Runs the kernel in simulated_kernels.cpp. `memory` has arrays of bytes by their addresses."""
    blocks = np.array([(at, len(data), data.ctypes.data) for at, data in memory.items()], np.uint64)
    kernels.run_scan(blocks.ctypes, len(blocks), *grid, threads, argument, len(argument))


class SimulatedGpu:
    def __init__(self, driver):
        self.memory, self.queue, self.graph = {}, [], []
        self.waits = self.launches = 0
        self.kernels, self.ptx = ctypes.CDLL("libsimulated_kernels.so"), None
        self.hook = ctypes.CFUNCTYPE(c_int, c_char_p, POINTER(c_uint64))(self.dispatch)
        c_void_p.in_dll(driver, "fake_gpu").value = ctypes.cast(self.hook, c_void_p).value

    def dispatch(self, function, arguments):
        try:
            getattr(self, function.decode().removesuffix("_v2"))(arguments)
        except Exception:
            traceback.print_exc()
            os._exit(1)
        return 0

    def run(self):
        while self.queue:
            work = self.queue.pop(0)
            work() if callable(work) else run_scan(self.kernels, self.memory, *work)

    def skip(self):
        """Answers the queued scans as if all were finite. A job ends with its answer's address."""
        for (_, jobs), _, argument in self.queue:
            answers = np.frombuffer(argument, np.uint64).reshape(MOST_JOBS, -1)[:jobs, -1]
            for answer in answers:
                host_bytes(int(answer) + READY_FLAG, 1)[0] = 1
        self.queue.clear()

    def bytes_at(self, address: int, size: int):
        for start, data in self.memory.items():
            if start <= address < start + len(data):
                return data[address - start :][:size]
        return host_bytes(address, size)

    def size_of(self, name: str) -> int:
        """The size of a variable or parameter, as the PTX that the shim loaded declares it."""
        return int(re.search(rf"\.b8 {name}\[(\d+)\]", self.ptx)[1])

    def cuModuleLoadData(self, arguments):
        self.ptx = ctypes.string_at(arguments[0]).decode()
        self.argument_size = self.size_of("scan_param_0")

    def cuModuleGetGlobal(self, arguments):
        name, address = ctypes.string_at(arguments[2]).decode(), 1 << 40
        size = self.size_of(name)
        self.memory[address] = np.zeros(size, np.uint8)
        c_uint64.from_address(arguments[0]).value = address
        c_uint64.from_address(arguments[1]).value = size

    def cuMemHostRegister(self, arguments):
        self.memory[arguments[0]] = host_bytes(arguments[0], arguments[1])

    def cuLaunchKernel(self, arguments):
        across, down, threads, pointers, is_captured = arguments[:5]
        first = c_uint64.from_address(pointers).value
        launch = (across, down), threads, ctypes.string_at(first, self.argument_size)
        (self.graph if is_captured else self.queue).append(launch)
        self.launches += 1

    def cuLaunchHostFunc(self, arguments):
        function, data = ctypes.CFUNCTYPE(None, c_void_p)(arguments[0]), arguments[1]
        self.queue.append(lambda: function(data))

    def cuGraphLaunch(self, _):
        self.queue += self.graph

    def cuStreamSynchronize(self, _):
        self.waits += 1
        self.run()

    def cuMemcpy(self, arguments):
        self.cuStreamSynchronize(arguments)
        to, source, size = arguments[:3]
        self.bytes_at(to, size)[:] = self.bytes_at(source, size)

    def cuMemcpy2DAsync(self, arguments):
        self.cuStreamSynchronize(arguments)
        to, to_pitch, source, pitch, width, height = arguments[:6]
        for at in range(height):
            host_bytes(to + at * to_pitch, width)[:] = self.bytes_at(source + at * pitch, width)

    cuCtxSynchronize, cuMemcpyAsync = cuStreamSynchronize, cuMemcpy
