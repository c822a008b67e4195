// The gradients of torch.ops.lockstep.sort, topk and sum. argsort gives integers, which have none.
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include <cstdint>
#include <tuple>

namespace lockstep_torch {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// For an operator that gives values and their indices along the last dimension.
variable_list keep_for_scatter(AutogradContext* context, const at::Tensor& input,
                               const std::tuple<at::Tensor, at::Tensor>& results) {
  const auto& [values, indices] = results;
  context->save_for_backward({indices});
  context->saved_data["sizes"] = input.sym_sizes();
  context->mark_non_differentiable({indices});
  context->set_materialize_grads(false);
  return {values, indices};
}

// Each value's gradient goes back to the place that the value came from.
at::Tensor scatter_back(AutogradContext* context, const at::Tensor& of_values) {
  if (!of_values.defined()) return {};
  const at::Tensor zeros = of_values.new_zeros_symint(context->saved_data["sizes"].toSymIntVector());
  return zeros.scatter(-1, context->get_saved_variables()[0], of_values);
}

// These call their operator through the dispatcher again, so that torch.compile's fake tensors never reach a kernel.
struct sort_function : torch::autograd::Function<sort_function> {
  static variable_list forward(AutogradContext* context, const at::Tensor& input, bool descending) {
    static const auto sort = c10::Dispatcher::singleton()
                                 .findSchemaOrThrow("lockstep::sort", "")
                                 .typed<std::tuple<at::Tensor, at::Tensor>(const at::Tensor&, bool)>();
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    return keep_for_scatter(context, input, sort.call(input, descending));
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    return {scatter_back(context, gradients[0]), {}};
  }
};

struct topk_function : torch::autograd::Function<topk_function> {
  static variable_list forward(AutogradContext* context, const at::Tensor& input, std::int64_t k, bool largest) {
    static const auto topk = c10::Dispatcher::singleton()
                                 .findSchemaOrThrow("lockstep::topk", "")
                                 .typed<std::tuple<at::Tensor, at::Tensor>(const at::Tensor&, std::int64_t, bool)>();
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    return keep_for_scatter(context, input, topk.call(input, k, largest));
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    return {scatter_back(context, gradients[0]), {}, {}};
  }
};

struct sum_function : torch::autograd::Function<sum_function> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input) {
    static const auto sum =
        c10::Dispatcher::singleton().findSchemaOrThrow("lockstep::sum", "").typed<at::Tensor(const at::Tensor&)>();
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    context->saved_data["sizes"] = input.sym_sizes();
    return sum.call(input);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    return {gradients[0].expand_symint(context->saved_data["sizes"].toSymIntVector())};
  }
};

std::tuple<at::Tensor, at::Tensor> sort_with_gradient(const at::Tensor& input, bool descending) {
  const variable_list results = sort_function::apply(input, descending);
  return {results[0], results[1]};
}

std::tuple<at::Tensor, at::Tensor> topk_with_gradient(const at::Tensor& input, std::int64_t k, bool largest) {
  const variable_list results = topk_function::apply(input, k, largest);
  return {results[0], results[1]};
}

at::Tensor sum_with_gradient(const at::Tensor& input) { return sum_function::apply(input); }

}  // namespace
}  // namespace lockstep_torch

TORCH_LIBRARY_IMPL(lockstep, Autograd, library) {
  library.impl("sort", &lockstep_torch::sort_with_gradient);
  library.impl("argsort", torch::CppFunction::makeFallthrough());
  library.impl("topk", &lockstep_torch::topk_with_gradient);
  library.impl("sum", &lockstep_torch::sum_with_gradient);
}
