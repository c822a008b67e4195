// torch.ops.lockstep.sort, argsort, topk and sum, on PyTorch's current stream and with its allocator.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <tuple>
#include <vector>

#include "kernels.hpp"

namespace lockstep_torch {

// Its blocks are aligned to 512 bytes, and a freed one is reused only on its own stream.
void* torch_allocator::allocate(cudaStream_t stream, std::size_t bytes, std::size_t /*alignment*/) {
  return c10::cuda::CUDACachingAllocator::raw_alloc_with_stream(bytes, stream);
}

void torch_allocator::deallocate(cudaStream_t /*stream*/, void* pointer, std::size_t /*bytes*/,
                                 std::size_t /*alignment*/) {
  c10::cuda::CUDACachingAllocator::raw_delete(pointer);
}

namespace {

// Makes call(the tensor's items, stream) on the tensor's device.
template <class Call>
void with_items(const at::Tensor& tensor, Call call) {
  const bool is_float = tensor.scalar_type() == at::kFloat;
  TORCH_CHECK_TYPE(is_float || tensor.scalar_type() == at::kLong, "lockstep takes float32 and int64, not ",
                   tensor.scalar_type());
  const c10::cuda::CUDAGuard device(tensor.device());
  const at::Tensor dense = tensor.contiguous();
  const cudaStream_t stream = c10::cuda::getCurrentCUDAStream().stream();
  const lockstep::status result =
      is_float ? call(dense.const_data_ptr<float>(), stream) : call(dense.const_data_ptr<std::int64_t>(), stream);
  TORCH_CHECK_WITH(OutOfMemoryError, result.code() != cudaErrorMemoryAllocation, "lockstep: ", result.message());
  TORCH_CHECK(result.ok(), "lockstep: ", result.message());
}

// A scalar is one row of one item.
shape rows_of(const at::Tensor& tensor) {
  const std::int64_t length = tensor.dim() > 0 ? tensor.size(-1) : 1;
  return {length > 0 ? tensor.numel() / length : 0, length};
}

at::Tensor empty_indices(const at::Tensor& like) { return at::empty(like.sizes(), like.options().dtype(at::kLong)); }

std::tuple<at::Tensor, at::Tensor> sort(const at::Tensor& input, bool descending) {
  const at::Tensor sorted = at::empty(input.sizes(), input.options()), indices = empty_indices(input);
  with_items(input, [&]<class T>(const T* items, cudaStream_t stream) {
    return kernels<T>::sort(items, sorted.data_ptr<T>(), indices.data_ptr<std::int64_t>(), rows_of(input), descending,
                            stream);
  });
  return {sorted, indices};
}

at::Tensor argsort(const at::Tensor& input, bool descending) {
  const at::Tensor indices = empty_indices(input);
  with_items(input, [&]<class T>(const T* items, cudaStream_t stream) {
    return kernels<T>::argsort(items, indices.data_ptr<std::int64_t>(), rows_of(input), descending, stream);
  });
  return indices;
}

std::tuple<at::Tensor, at::Tensor> topk(const at::Tensor& input, std::int64_t k, bool largest) {
  TORCH_CHECK_VALUE(input.dim() > 0, "lockstep's topk needs a tensor of one dimension or more");
  const shape size = rows_of(input);
  TORCH_CHECK_VALUE(k >= 0 && k <= size.length, "k is ", k, ", and the last dimension has ", size.length, " items");
  std::vector<std::int64_t> sizes = input.sizes().vec();
  sizes.back() = k;
  const at::Tensor best = at::empty(sizes, input.options()), indices = empty_indices(best);
  with_items(input, [&]<class T>(const T* items, cudaStream_t stream) {
    return kernels<T>::topk(items, best.data_ptr<T>(), indices.data_ptr<std::int64_t>(), size, k, largest, stream);
  });
  return {best, indices};
}

at::Tensor sum(const at::Tensor& input) {
  const at::Tensor total = at::empty({}, input.options());
  with_items(input, [&]<class T>(const T* items, cudaStream_t stream) {
    return kernels<T>::sum(items, total.data_ptr<T>(), input.numel(), stream);
  });
  return total;
}

}  // namespace
}  // namespace lockstep_torch

TORCH_LIBRARY(lockstep, library) {
  library.def("sort(Tensor input, bool descending=False) -> (Tensor, Tensor)");
  library.def("argsort(Tensor input, bool descending=False) -> Tensor");
  library.def("topk(Tensor input, int k, bool largest=True) -> (Tensor, Tensor)");
  library.def("sum(Tensor input) -> Tensor");
}

TORCH_LIBRARY_IMPL(lockstep, CUDA, library) {
  library.impl("sort", &lockstep_torch::sort);
  library.impl("argsort", &lockstep_torch::argsort);
  library.impl("topk", &lockstep_torch::topk);
  library.impl("sum", &lockstep_torch::sum);
}
