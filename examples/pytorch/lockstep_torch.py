"""lockstep's sort, argsort, topk and sum for CUDA tensors of float32 and int64. The first import compiles them.

sort(x, descending=False) and argsort(x, descending=False) give what torch.sort(x, stable=True) does, along the last
dimension. topk(x, k, largest=True) gives the first k of such a sort. sum(x) takes any shape. They have PyTorch's
gradients, and work under torch.compile.
"""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).resolve().parent

load(
    name="lockstep_torch_operators",
    sources=[str(HERE / name) for name in ("bindings.cpp", "gradients.cpp", "float32.cu", "int64.cu")],
    extra_include_paths=[str(HERE.parents[1] / "optimized" / "include")],
    extra_cflags=["-std=c++20", "-O2"],
    extra_cuda_cflags=["-std=c++20", "-O3"],
    is_python_module=False,
)


# torch.compile traces with tensors that hold no data. These give it the results' shapes and types.
@torch.library.register_fake("lockstep::sort")
def _fake_sort(x: torch.Tensor, descending: bool = False) -> tuple[torch.Tensor, torch.Tensor]:
    return x.new_empty(x.shape), _fake_argsort(x, descending)


@torch.library.register_fake("lockstep::argsort")
def _fake_argsort(x: torch.Tensor, descending: bool = False) -> torch.Tensor:
    return x.new_empty(x.shape, dtype=torch.int64)


@torch.library.register_fake("lockstep::topk")
def _fake_topk(x: torch.Tensor, k: int, largest: bool = True) -> tuple[torch.Tensor, torch.Tensor]:
    shape = (*x.shape[:-1], k)
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


@torch.library.register_fake("lockstep::sum")
def _fake_sum(x: torch.Tensor) -> torch.Tensor:
    return x.new_empty(())


sort = torch.ops.lockstep.sort
argsort = torch.ops.lockstep.argsort
topk = torch.ops.lockstep.topk
sum = torch.ops.lockstep.sum
