"""A program's own libraries and functions may have names like NVIDIA's."""

import sys

import pytest
from harness.compilers import build_library
from harness.nvidia import installation
from harness.product import has_gpu


def printed(shim, code: str, backend="cublas") -> str:
    outcome = shim.run(sys.executable, "-S", "-c", f"from ctypes import *\n{code}", backend=backend)
    assert outcome.status == 0, outcome.stderr
    return outcome.stdout


def test_a_library_named_like_cublas_is_opened_as_itself(shim):
    library = build_library(shim.scratch / "libcublas-utils.so", "int own(void) { return 42; }")
    assert printed(shim, f"print(CDLL('{library}').own())", "host") == "42\n"


def test_a_library_named_like_cublas_gets_no_calls(shim):
    source = """int cublasGetProperty(int, int*);
int own(void) { int major; return cublasGetProperty(0, &major); }"""
    real = installation(shim).library()
    flags = real, f"-Wl,-rpath,{real.parent}"
    library = build_library(shim.scratch / "libcublas-utils.so", source, *flags)
    assert printed(shim, f"print(CDLL('{library}').own())") == "0\n"


@pytest.mark.skipif(has_gpu(), reason="the name is then taken for the driver's")
def test_a_plugin_reaches_its_own_function_of_a_drivers_name(shim):
    source = "int cuMemcpy(void) { return 42; } int own(void) { return cuMemcpy(); }"
    plugin = build_library(shim.scratch / "plugin.so", source)
    assert printed(shim, f"print(CDLL('{plugin}').own())") == "42\n"


@pytest.mark.unsanitized("a sanitizer's dlsym has a scope of its own")
def test_a_look_up_sees_the_scope_of_the_plugin_that_loaded_its_caller(shim):
    source = '#include <dlfcn.h>\nint finds(void) { return dlsym(0, "cuOwnThing") != 0; }'
    needed = build_library(shim.scratch / "needed.so", source)
    flags = needed, f"-Wl,-rpath,{shim.scratch}"
    plugin = build_library(shim.scratch / "plugin.so", "int cuOwnThing;", *flags)
    assert printed(shim, f"print(CDLL('{plugin}').finds())") == "1\n"
