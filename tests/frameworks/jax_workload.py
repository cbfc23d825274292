"""JAX training and linear algebra. Usage: python -m frameworks.jax_workload [SCENARIO...]

JAX's bits vary from run to run by themselves, so every answer is held against NumPy's.
"""

import os

import jax
import jax.numpy as jnp
import numpy as np
from frameworks.scenarios import check_close, main


def gradient(inputs):
    x, target = inputs.normal(2, 512, 256)
    weights, bias = inputs.normal(256, 256) / 16, inputs.normal(256)

    def loss(weights, bias, x, target):
        return jnp.sum((x @ weights + bias - target) ** 2) / 2

    slope = jax.jit(jax.grad(loss))(weights, bias, x, target)
    yield check_close(np.asarray(slope), x.T @ (x @ weights + bias - target))


def batched_product(inputs):
    a, b = inputs.normal(2, 6, 128, 128)
    yield check_close(np.asarray(jnp.matmul(a, b)), a @ b)


def solve(inputs):
    for shape in ((160,), (12, 16)):
        a, b = inputs.positive_definite(*shape), inputs.normal(*shape, 5)
        yield check_close(a @ np.asarray(jnp.linalg.solve(a, b)), b)
        yield check_close(np.asarray(jnp.linalg.cholesky(a)), np.linalg.cholesky(a))


if __name__ == "__main__":
    # Both are read at the first computation. Left alone, XLA multiplies with kernels of its own,
    # and takes three quarters of the GPU's memory.
    os.environ["XLA_FLAGS"] = "--xla_gpu_enable_triton_gemm=false"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax.config.update("jax_default_matmul_precision", "highest")
    main(gradient, batched_product, solve)
