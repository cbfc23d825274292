"""PyTorch training and linear algebra. Usage: python -m frameworks.torch_workload [SCENARIO...]"""

import os

import torch
from frameworks import autograd_thread
from frameworks.scenarios import check_close, main
from torch.nn import functional

DEVICE = os.environ.get("TEST_TORCH_DEVICE", "cuda")
BATCH, TOKENS, WIDTH = 4, 32, 128


def to_device(array, dtype=None):
    return torch.from_numpy(array).to(DEVICE, dtype)


def to_host(tensor):
    tensor = tensor.detach().cpu().resolve_conj()
    return (tensor.float() if tensor.dtype in (torch.bfloat16, torch.float16) else tensor).numpy()


class Trainer:
    """One attention block. A layer with a bias is what makes PyTorch call cublasLtMatmul."""

    def __init__(self, inputs, dtype):
        def parameter(*shape):
            return to_device(inputs.normal(*shape) / WIDTH**0.5, dtype).requires_grad_()

        self.layers = [(parameter(WIDTH, WIDTH), parameter(WIDTH)) for _ in range(5)]
        self.parameters = [each for layer in self.layers for each in layer]
        self.x = to_device(inputs.normal(BATCH, TOKENS, WIDTH), dtype)
        self.loss = torch.zeros((), device=DEVICE)

    def forward(self):
        query, key, value = (functional.linear(self.x, *layer) for layer in self.layers[:3])
        attended = torch.softmax(query @ key.mT / WIDTH**0.5, dim=-1) @ value
        hidden = torch.relu(functional.linear(attended + self.x, *self.layers[3]))
        return functional.linear(hidden, *self.layers[4])

    def step(self):
        loss = functional.mse_loss(self.forward().float(), self.x.float())
        gradients = torch.autograd.grad(loss, self.parameters)
        with torch.no_grad():
            self.loss.copy_(loss)
            for parameter, gradient in zip(self.parameters, gradients, strict=True):
                parameter.sub_(gradient, alpha=0.5)

    def learn(self, step):
        losses = []
        for _ in range(5):
            step()
            losses.append(self.loss.item())
        assert losses[-1] < losses[0], f"the loss did not fall: {losses}"
        return map(to_host, [self.loss, *self.parameters])


def train_fp32(inputs):
    trainer = Trainer(inputs, torch.float32)
    return trainer.learn(trainer.step)


def train_bf16(inputs):
    trainer = Trainer(inputs, torch.bfloat16)
    return trainer.learn(trainer.step)


def train_graph(inputs):
    trainer = Trainer(inputs, torch.float32)
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        trainer.step()  # handles and workspaces must exist before the capture
    autograd_thread.wait()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        trainer.step()
    return trainer.learn(graph.replay)


def products(inputs):
    """Views, broadcasts and in-place updates: correct code that can look wrong."""
    for dtype in (torch.float16, torch.float32, torch.float64, torch.complex64):
        a, b = (to_device(inputs.normal(64, 64), dtype) for _ in range(2))
        batch = to_device(inputs.normal(6, 64, 64), dtype)
        yield to_host(a[8:40, 16:] @ b[16:, :24])
        yield to_host(a.mH @ b[:, 3])
        yield to_host(torch.dot(a[:, 1], b[2]))
        yield to_host(torch.bmm(a.expand(6, 64, 64), batch))
        yield to_host(torch.baddbmm(batch, batch[:, :, :16], batch[:, 16:32], beta=0.5))
        yield to_host(a[:, :32].addmm_(a[:, 32:], b[:32, :32]))


def large_product(inputs):
    """Operands that span several of an expandable segment's mappings."""
    a = to_device(inputs.normal(64, 64)).repeat(64, 64)
    yield to_host((a @ a.mT)[::61, ::67])


def systems(inputs):
    """Single and batched systems, on each side of the sizes where PyTorch changes its method."""
    for dtype in ("float32", "float64", "complex64"):
        for shape in ((160,), (12, 16), (3, 48)):
            a = inputs.positive_definite(*shape, dtype=dtype)
            yield to_device(a), to_device(inputs.normal(*shape, 5, dtype=dtype))


def solve(inputs):
    for a, b in systems(inputs):
        x = torch.linalg.solve(a.requires_grad_(), b)
        yield check_close(to_host(a @ x), to_host(b))
        yield to_host(*torch.autograd.grad(x.abs().sum(), a))


def factorise(inputs):
    linalg = torch.linalg
    for a, b in systems(inputs):
        lower = linalg.cholesky(a)
        q, r = linalg.qr(a)
        u, singular_values, vh = linalg.svd(a)
        eigenvalues, v = linalg.eigh(a)
        for rebuilt in (
            lower @ lower.mH,
            lower @ linalg.solve_triangular(lower, a, upper=False),
            q @ r,
            u * singular_values.unsqueeze(-2) @ vh,
            v * eigenvalues.unsqueeze(-2) @ v.mH,
        ):
            yield check_close(to_host(rebuilt), to_host(a))
        for x in (
            linalg.lu_solve(*linalg.lu_factor(a), b),
            torch.cholesky_solve(b, lower),
            linalg.inv(a) @ b,
            linalg.lstsq(a, b).solution,
        ):
            yield check_close(to_host(a @ x), to_host(b))


if __name__ == "__main__":
    torch.backends.cuda.preferred_linalg_library("cusolver")
    main(train_fp32, train_bf16, train_graph, products, large_product, solve, factorise)
