#include "abuse/problem.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace lockstep::abuse {
namespace {

// An image starts with the count, then has the scalar outputs.
constexpr std::size_t scalars_at = 16, guard_bytes = 64;

enum class texture : std::uint8_t { any_bits, few_bits, runs, rising, falling };

// With the sign clear, integers and floats rise alike. Some of the ordered columns have one stray item.
void fill_column(unsigned char* column, std::int64_t items, const operation& solved, random_engine& random) {
  using enum texture;
  constexpr texture kinds[] = {any_bits, any_bits, few_bits, runs, rising, falling};
  const texture kind = kinds[random() % std::size(kinds)];
  const auto n = static_cast<std::uint64_t>(items);
  const std::uint64_t run = 1U << random() % 3 * 3, stray = random() % (3 * n + 1);
  const double step = std::ldexp(1.0, static_cast<int>(8 * solved.item_bytes) - 1) / static_cast<double>(n + 1);
  std::uint64_t item = 0;
  for (std::uint64_t i = 0; i < n; ++i, column += solved.item_bytes) {
    if ((kind == rising || kind == falling) && i != stray) {
      const std::uint64_t place = kind == rising ? i : n - 1 - i;
      item = static_cast<std::uint64_t>(step * static_cast<double>(place - place % run));
    } else if (kind != runs || random() % 8 == 0) {
      item = random();
    }
    for (int thinning = 0; kind == few_bits && thinning < 3; ++thinning) item &= random();
    item &= solved.input_mask;
    std::memcpy(column, &item, solved.item_bytes);
  }
}

unsigned char* bytes_of(std::vector<std::uint64_t>& image) { return reinterpret_cast<unsigned char*>(image.data()); }

device_bytes upload(const std::vector<std::uint64_t>& image) {
  device_bytes copy = allocate(8 * image.size());
  check(cudaMemcpy(copy.get(), image.data(), 8 * image.size(), cudaMemcpyHostToDevice));
  return copy;
}

}  // namespace

problem::problem(const operation& solved, std::size_t least_bytes, random_engine& random)
    : operation_(&solved), in_place_(solved.may_be_in_place && random() % 4 == 0), descending_(random() % 2 == 0) {
  const std::size_t row_bytes = solved.item_bytes * static_cast<std::size_t>(solved.inputs);
  const std::size_t n = (least_bytes + row_bytes - 1) / row_bytes;
  const std::size_t capacity = n + (random() % 2 == 0 ? 0 : random() % (n / 2 + 100));
  n_ = static_cast<std::int64_t>(n);
  capacity_ = static_cast<std::int64_t>(capacity);

  std::size_t end = scalars_at + 16;
  for (std::size_t& start : column_at_) {
    start = end + guard_bytes + random() % 16 * solved.item_bytes;
    end = start + capacity * solved.item_bytes;
  }
  input_.assign(column_at_[solved.inputs] / 8, poison);
  input_[0] = n;
  for (int column = 0; column < solved.inputs; ++column) {
    fill_column(bytes_of(input_) + column_at_[column], capacity_, solved, random);
  }

  std::vector<std::uint64_t> expected = in_place_ ? input_ : std::vector(column_at_[solved.outputs] / 8, poison);
  output_words_ = expected.size();
  solved.solve(arguments_for(bytes_of(input_), bytes_of(expected)));
  device_input_ = upload(input_);
  device_expected_ = upload(expected);

  for (const variant& each : solved.variants) {
    std::size_t bytes = 0;
    check(each.call({.capacity = capacity_}, {.deferred_count = count_on_device(), .query = &bytes}));
    scratch_bytes_ = std::max(scratch_bytes_, bytes);
  }
}

std::string problem::description() const {
  return std::string(operation_->name) + ", n = " + std::to_string(n_) + ", capacity " + std::to_string(capacity_) +
         (in_place_ ? ", in place" : "") + ", columns from bytes " + std::to_string(column_at_[0]) + " and " +
         std::to_string(column_at_[1]);
}

const std::int64_t* problem::count_on_device() const { return reinterpret_cast<std::int64_t*>(device_input_.get()); }

const std::uint64_t* problem::expected() const { return reinterpret_cast<std::uint64_t*>(device_expected_.get()); }

const std::uint64_t* problem::untouched() const {
  return in_place_ ? reinterpret_cast<std::uint64_t*>(device_input_.get()) : nullptr;
}

arguments problem::prepare(unsigned char* output, cudaStream_t stream) const {
  if (in_place_)
    check(cudaMemcpyAsync(output, device_input_.get(), 8 * input_.size(), cudaMemcpyDeviceToDevice, stream));
  return arguments_for(device_input_.get(), output);
}

bool problem::input_is_intact() const {
  std::vector<std::uint64_t> now(input_.size());
  check(cudaMemcpy(now.data(), device_input_.get(), 8 * now.size(), cudaMemcpyDeviceToHost));
  return now == input_;
}

arguments problem::arguments_for(unsigned char* input, unsigned char* output) const {
  const auto ranges_in = [&](unsigned char* image, int columns) {
    ranges found{image + scalars_at};
    for (int column = 0; column < columns; ++column) found.columns[column] = image + column_at_[column];
    return found;
  };
  return {ranges_in(in_place_ ? output : input, operation_->inputs), ranges_in(output, operation_->outputs), n_,
          capacity_, descending_};
}

}  // namespace lockstep::abuse
