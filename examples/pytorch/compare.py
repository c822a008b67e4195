"""Checks the extension against PyTorch's own operators, and then times it beside them: python3 compare.py"""

import math
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product

import torch

TYPES = (torch.float32, torch.int64)


def require(condition: object, what: str) -> None:
    if not condition:
        sys.exit(f"Wrong: {what}")


def random_items(dtype: torch.dtype, n: int) -> torch.Tensor:
    if dtype.is_floating_point:
        return torch.randn(n, device="cuda")
    return torch.randint(-(2**62), 2**62, (n,), device="cuda")


def awkward_inputs() -> Iterator[torch.Tensor]:
    special = torch.tensor([0.0, -0.0, 1.0, torch.inf, -torch.inf, torch.nan, -torch.nan], device="cuda")
    # Quiet and signalling, of both signs, and with payloads.
    nans = torch.tensor([0x7FC01234, 0x7F800001, -0x00000001, -0x007FFFFF], device="cuda").int().view(torch.float32)
    special = torch.cat([special, nans])
    yield nans
    for n in (0, 1, 1000, 100_003, 1_000_003):
        yield special[torch.randint(len(special), (n,), device="cuda")]
        for dtype in TYPES:
            yield random_items(dtype, n + 1)[1:]
            yield torch.randint(-3, 4, (2 * n,), device="cuda").to(dtype)[::2]
    yield special[2]
    for shape in ((0, 5), (5, 0), (3, 50, 7), (300, 300), (40, 5000), (3, 70_000)):
        yield special[torch.randint(len(special), shape, device="cuda")]
        for dtype in TYPES:
            yield random_items(dtype, math.prod(shape)).view(shape[::-1]).transpose(0, -1)


def check_sorts(x: torch.Tensor, descending: bool) -> None:
    what = f"{tuple(x.shape)} items of {x.dtype}, descending={descending}"
    # On the CPU, where the position of a NaN does not depend on its sign.
    indices = torch.argsort(x.cpu(), stable=True, descending=descending)
    bits = torch.int32 if x.is_floating_point() else x.dtype
    values = x.cpu().view(bits).gather(-1, indices)
    our_values, our_indices = (result.cpu() for result in torch.ops.lockstep.sort(x, descending))
    require(torch.equal(our_indices, indices), f"sort's indices for {what}")
    require(torch.equal(our_values.view(bits), values), f"sort's bits for {what}")
    require(torch.equal(torch.ops.lockstep.argsort(x, descending).cpu(), indices), f"argsort of {what}")
    for k in {min(k, x.shape[-1]) for k in (0, 3, 300, 5000)} if x.dim() > 0 else ():
        our_values, our_indices = (result.cpu() for result in torch.ops.lockstep.topk(x, k, descending))
        require(torch.equal(our_indices, indices[..., :k]), f"the indices of the best {k} of {what}")
        require(torch.equal(our_values.view(bits), values[..., :k]), f"the bits of the best {k} of {what}")


def check_stream_and_allocator() -> None:
    """A graph replays only the work of its own stream. The scratch must show in PyTorch's own accounts."""
    x = random_items(torch.int64, 1_000_003)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        indices, total = torch.ops.lockstep.argsort(x), torch.ops.lockstep.sum(x)
    x.copy_(random_items(torch.int64, len(x)))
    graph.replay()
    require(torch.equal(indices, torch.argsort(x, stable=True)) and total == x.sum(), "a graph's replay")

    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    torch.ops.lockstep.argsort(x)
    require(torch.cuda.max_memory_allocated() - before > 2 * x.nbytes, "the scratch is not PyTorch's")
    require(torch.cuda.memory_allocated() == before, "the scratch was not freed")


def check_gradients() -> None:
    """Of the first and second order, eagerly and compiled. All values are small integers, so nothing is rounded."""

    def ours(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        values, indices = torch.ops.lockstep.sort(x, True)
        order = torch.ops.lockstep.argsort(x)
        best = torch.ops.lockstep.topk(x.view(2, -1), 7)[0]
        return torch.ops.lockstep.sum((values * values * weights + (indices + order) % 3).view(2, -1)) + best.sum()

    def theirs(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        values, indices = torch.sort(x, stable=True, descending=True)
        order = torch.argsort(x, stable=True)
        best = torch.sort(x.view(2, -1), stable=True, descending=True)[0][:, :7]
        return torch.sum((values * values * weights + (indices + order) % 3).view(2, -1)) + best.sum()

    def results(loss: Callable[..., torch.Tensor], x: torch.Tensor, weights: torch.Tensor, orders: int) -> torch.Tensor:
        found = [loss(x, weights)]
        for order in range(1, orders + 1):
            found += torch.autograd.grad(found[-1].sum(), x, create_graph=order < orders)
        return torch.cat([each.flatten() for each in found])

    compiled = torch.compile(ours, fullgraph=True, dynamic=True)
    for n in (1000, 50_000):
        x, weights = torch.randint(-3, 4, (2, n), device="cuda").float()
        x, weights = x.clone().requires_grad_(), weights.clone()
        for name, loss, orders in (("eager", ours, 2), ("compiled", compiled, 1)):
            got, expected = results(loss, x, weights, orders), results(theirs, x, weights, orders)
            require(torch.equal(got, expected), f"{name} gradients of {n} items")


def check_refusal(x: torch.Tensor, cause: str) -> None:
    try:
        torch.ops.lockstep.topk(x, 2)
    except (TypeError, ValueError) as error:
        require(cause in str(error), f"the message {error}")
    else:
        require(False, f"a {x.dtype} tensor of shape {x.shape} was taken")


def check() -> None:
    for x, descending in product(awkward_inputs(), (False, True)):
        check_sorts(x, descending)
    for dtype, n in product(TYPES, (0, 1, 1_000_003)):
        # No partial sum reaches 2^24, so none is rounded.
        x = torch.randint(-3, 4, (3, n), device="cuda").to(dtype).T
        require(torch.ops.lockstep.sum(x) == x.sum(), f"the sum of {x.numel()} items of {dtype}")
    check_stream_and_allocator()
    check_gradients()
    check_refusal(torch.zeros(2, 1, device="cuda"), "the last dimension has 1")
    check_refusal(torch.zeros(2, device="cuda", dtype=torch.float64), "float32 and int64")


def microseconds(calls: Sequence[Callable[[], object]], rounds: int = 21) -> list[float]:
    """Each call's median time between two events. The calls are interleaved, and the cache is flushed before each."""
    flush = torch.empty(2**28, dtype=torch.uint8, device="cuda")
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times: list[list[float]] = [[] for _ in calls]
    for _, (call, own) in product(range(rounds + 1), zip(calls, times, strict=True)):
        flush.zero_()
        start.record()
        call()
        end.record()
        end.synchronize()
        own.append(1000 * start.elapsed_time(end))
    return [statistics.median(own[1:]) for own in times]


def time_beside_pytorch() -> None:
    theirs = {
        "sort": partial(torch.sort, stable=True),
        "argsort": partial(torch.argsort, stable=True),
        "sum": torch.sum,
    }
    print("| Operator | Type | Items | PyTorch, us | lockstep, us | Speed-up |\n|---|---|--:|--:|--:|--:|")
    for name, dtype, power in product(theirs, TYPES, (12, 16, 20, 24, 26)):
        x = random_items(dtype, 2**power)
        calls = [partial(theirs[name], x), partial(getattr(torch.ops.lockstep, name), x)]
        if name != "sum":
            results = [call()[1] if name == "sort" else call() for call in calls]
            require(torch.equal(*results), f"{name} of 2^{power} items of {dtype}")
        peer, ours = microseconds(calls)
        print(f"| {name} | {dtype} | 2^{power} | {peer:.1f} | {ours:.1f} | {peer / ours:.2f} |")


def time_rows_beside_pytorch() -> None:
    """Of normal float32. PyTorch's amax is there as the time of one read of the input."""
    print(
        "\n| Operator | Rows x length | amax, us | PyTorch, us | lockstep, us | Speed-up |\n|---|--:|--:|--:|--:|--:|"
    )
    shapes = ((1, 2**17), (32, 2**17), (256, 2**17), (64, 2**20), (16_384, 256), (4096, 8192))
    for k, shape in product((None, 8, 50, 2048), shapes):
        x = torch.randn(shape, device="cuda")
        if k is None:
            calls = [partial(torch.sort, x, stable=True), partial(torch.ops.lockstep.sort, x)]
        elif k <= shape[1]:
            calls = [partial(torch.topk, x, k), partial(torch.ops.lockstep.topk, x, k)]
        else:
            continue
        name = "sort" if k is None else f"topk, k = {k}"
        require(torch.equal(*(call()[0] for call in calls)), f"{name} of {shape}")
        peer, ours, reading = microseconds([*calls, partial(torch.amax, x, -1)])
        print(f"| {name} | {shape[0]} x {shape[1]} | {reading:.1f} | {peer:.1f} | {ours:.1f} | {peer / ours:.2f} |")


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("This needs a GPU, and a PyTorch that is built for CUDA 13.")
    import lockstep_torch  # noqa: F401 (it builds and registers the operators)

    torch.manual_seed(1)
    check()
    print(f"All results equal PyTorch's. PyTorch {torch.__version__} on {torch.cuda.get_device_name()}:\n")
    time_beside_pytorch()
    time_rows_beside_pytorch()
