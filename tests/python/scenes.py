"""Programs for any CPython. Usage: scenes.py SCENE. A test finds a line by its comment."""

import asyncio
import ctypes
import os
import sys
import threading
import time

import blas

HUGE, SMALL_LD = 3e38, 1
ones = blas.matrix(1)


def mistake(**how):
    blas.product(ones, ones, ld=SMALL_LD, **how)  # wrapper


def two_lines():
    for _ in range(300):  # enough for the interpreter to specialise the code
        mistake()  # first
        mistake()  # second


def unusual_frames():
    class Größe:
        def __init__(self):
            self.values = [each for each in self.生成()]  # comprehension

        def 生成(self):
            yield asyncio.run(self.later())  # generator

        async def later(self):
            (lambda: mistake() and self)()  # coroutine

    Größe()  # constructor


def reused_code():
    for number in range(20):
        exec(compile("\n" * number + "mistake()", f"cell{number}", "exec"))


def deep():
    def descend(depth):
        return descend(depth - 1) if depth else mistake()

    descend(600)


def held_gil():
    """One thread holds the GIL in its calls, and the others must get by without it."""

    def repeat(through):
        for _ in range(200):
            mistake(through=through)

    ways = blas.library, blas.holding_the_gil, blas.library
    threads = [threading.Thread(target=repeat, args=[way]) for way in ways]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)


def marked():
    os.environ["PYTEST_CURRENT_TEST"] = "test_it.py::test_sum[a b] (call)"
    ctypes.CDLL(None).cublasShimMark(b"step 7")
    mistake()


def model(overflowing_layer=None):
    from torch import nn

    class Linear(nn.Module):
        def __init__(self, value):
            super().__init__()
            self.weight = blas.matrix(value)

        def forward(self, x):
            return blas.product(self.weight, x)  # linear

    class Mlp(nn.Module):
        def __init__(self, value):
            super().__init__()
            self.up_proj, self.down_proj = Linear(0.5), Linear(value)

        def forward(self, x):
            return self.down_proj(self.up_proj(x))  # mlp

    class Holder(nn.Module):
        def __init__(self, name, child):
            super().__init__()
            setattr(self, name, child)
            self.parts = list(child) if isinstance(child, nn.ModuleList) else [child]

        def forward(self, x):
            for part in self.parts:
                x = part(x)
            return x

    values = [HUGE if at == overflowing_layer else 0.125 for at in range(3)]
    layers = nn.ModuleList([Holder("mlp", Mlp(value)) for value in values])
    return Holder("model", Holder("layers", layers))


def sound_model():
    for _ in range(5):  # a new model may lie where the last one did
        model()(ones)


def overflow():
    model(overflowing_layer=2)(ones)  # step


def overflow_in_both_passes():
    """A loss scaler's overflow in the backward pass comes first, as it does in training."""
    sound = model()
    sound(ones)
    weight = sound.model.layers._modules["1"].mlp.up_proj.weight
    blas.product_with_no_frames(weight, blas.matrix(HUGE))
    overflow()


def overflows_under_a_loss_scaler():
    from torch.amp import grad_scaler

    grad_scaler.scale()
    overflow_in_both_passes()


def overflows_in_two_layers_under_a_loss_scaler():
    from torch.amp import grad_scaler

    grad_scaler.scale()
    blas.product_with_no_frames(ones, blas.matrix(HUGE))
    overflow_in_both_passes()


def train(installed, steps):
    for _ in range(steps):
        installed(ones)  # forward pass
        for recompute in installed.recomputations:
            recompute()


def overflow_under_checkpointing():
    from installed_model import Model

    installed = Model()
    train(installed, 4)
    installed.layers._modules["1"].down_proj.weight = blas.matrix(HUGE)
    train(installed, 1)


def mistake_in_each_layer():
    from installed_model import Model

    installed = Model()
    for layer in installed.layers:
        layer.down_proj.weight = None
    installed(ones)


def mistake_in_a_recomputation():
    from installed_model import Model

    installed = Model()
    installed(ones)
    installed.layers._modules["2"].up_proj.weight = None
    installed.recomputations[0]()


def overflow_after_a_recomputation_that_stops_early():
    """Only the backward pass reads the copy of the weight, in a thread that also has no frames."""
    import _thread
    import functools
    import operator

    from installed_model import Model

    installed, done = Model(), threading.Event()
    installed(ones)
    pool, layer = ctypes.CDLL(None), installed.layers._modules["2"].down_proj
    block = ctypes.c_size_t(4 * blas.SIZE**2)
    first, layer.copy_for_autocast = blas.matrix(0), blas.matrix(HUGE)
    product = blas.arguments_of_product(layer.copy_for_autocast, ones, blas.matrix(0))
    steps = [
        functools.partial(pool.cublasShimPoolAlloc, first, block),
        installed.recomputations[0],
        functools.partial(blas.library.cublasSgemm_v2, *product),
        done.set,
    ]
    _thread.start_new_thread(list, (map(operator.methodcaller("__call__"), steps),))
    done.wait()
    while _thread._count() != 0:
        time.sleep(0.001)


def warm_up_of_a_graph():
    from torch.cuda import graphs

    gradient = graphs.make_graphed_callables(ones)
    blas.multiply_with_no_frames(ones, gradient, blas.matrix(7))  # this one is no warm-up


def races_early_and_late():
    """The same race in the first step, after many equal steps, and after something new."""
    result, other, size = blas.matrix(0), blas.matrix(0), ctypes.c_size_t(4)
    side = ctypes.c_void_p()
    blas.runtime.cudaStreamCreateWithFlags(ctypes.byref(side), 1)

    def fill(target):
        blas.runtime.cudaMemsetAsync(target, 0, size, side)  # fill

    def race():
        blas.runtime.cudaDeviceSynchronize()
        fill(result)
        blas.multiply(ones, ones, result)  # racing call

    race()
    for _ in range(11_000):
        fill(other)
    race()
    blas.runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), size)
    race()


def race_with_a_first_stream():
    result, size, side = blas.matrix(0), ctypes.c_size_t(4), ctypes.c_void_p()
    for _ in range(11_000):
        blas.multiply(ones, ones, result)
    blas.runtime.cudaStreamCreateWithFlags(ctypes.byref(side), 1)
    blas.runtime.cudaMemsetAsync(result, 0, size, side)  # late fill


def many_stacks():
    """Fills and correct calls each have more distinct stacks than the shim keeps."""
    result, size = blas.matrix(0), ctypes.c_size_t(4)

    def work():
        blas.runtime.cudaMemset(result, 0, size)
        blas.multiply(ones, ones, result)

    names = {"work": work}
    exec("def inner():\n" + " work()\n" * 260, names)
    exec("inner()\n" * 260, names)
    mistake()


def modules_come_and_go():
    """One thread unloads layers while others run them, as a server of adapters does."""
    from torch import nn

    class Layer(nn.Module):
        def forward(self, result):
            blas.multiply(ones, ones, result)

    class Server(nn.Module):
        def forward(self, layer, result):
            layer(result)

    server, newest, end = Server(), [], time.time() + 4

    def load(number):
        layers = nn.ModuleList([Layer() for _ in range(8000)])
        server._modules[str(number)], newest[:] = layers, list(layers)[-500:]
        server._modules.pop(str(number - 4), None)

    def infer():
        result, turn = blas.matrix(0), 0
        while time.time() < end:
            server(newest[(turn := turn + 1) % 500], result)

    load(number := 0)
    threads = [threading.Thread(target=infer) for _ in range(3)]
    for each in threads:
        each.start()
    while time.time() < end:
        load(number := number + 1)
    for each in threads:
        each.join()


def renamed_module():
    from torch import nn

    class Faulty(nn.Module):
        def forward(self):
            mistake()

    class Model(nn.Module):
        def forward(self):
            next(iter(self._modules.values()))()

    root = Model()
    root.old = Faulty()
    for _ in range(2):
        root()
        root._modules["new"] = root._modules.pop(next(iter(root._modules)))


def long_list():
    from torch import nn

    class Expert(nn.Module):
        def forward(self):
            mistake()

    class Mixture(nn.Module):
        def __init__(self):
            super().__init__()
            self.experts = nn.ModuleList([Expert() for _ in range(300)])

        def forward(self):
            experts = self.experts._modules
            del experts["3"]  # which leaves a hole in the dict
            for name in map(str, [*range(20, 300, 7), 250, 100, 2, 299, 298]):
                print(f"experts.{name}")
                experts[name]()

    Mixture()()


globals()[sys.argv[1]]()
blas.close()
