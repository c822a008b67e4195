#include <lockstep/testing/buffer.hpp>

#include <lockstep/simulator/controls.hpp>
#include <lockstep/testing/device.hpp>

namespace lockstep::testing {
namespace {

constexpr std::size_t guard_bytes = 512;

}  // namespace

void check(const status& result, std::source_location where) { require(result.ok(), result.message(), where); }

void check_refused(const status& result, const std::string& cause, std::source_location where) {
  const std::string message = result.message();
  require(!result.ok() && result.code() != cudaSuccess, "the call was not refused", where);
  require(message.find(cause) != std::string::npos, "\"" + message + "\" does not say \"" + cause + "\"", where);
}

raw_buffer::raw_buffer(std::size_t bytes, std::size_t offset_bytes, bool guard_after) : bytes_(bytes) {
  require(bytes <= PTRDIFF_MAX && offset_bytes <= PTRDIFF_MAX, "a buffer's size or offset is negative");
  if (const detail::simulator_controls* simulated = detail::find_simulator()) {
    allocation_ =
        static_cast<unsigned char*>(simulated->allocate(bytes, offset_bytes, poison, __builtin_return_address(0)));
    require(allocation_ != nullptr, "the simulator cannot allocate " + std::to_string(bytes) + " bytes");
    check(cudaDeviceSynchronize());
    return;
  }
  before_ = guard_bytes + offset_bytes;
  after_ = guard_after ? guard_bytes : 0;
  void* allocation = nullptr;
  check(cudaMalloc(&allocation, before_ + bytes_ + after_));
  allocation_ = static_cast<unsigned char*>(allocation);
  check(cudaMemset(allocation_, poison, before_ + bytes_ + after_));
  check(cudaDeviceSynchronize());
}

raw_buffer::~raw_buffer() { cudaFree(allocation_); }

void raw_buffer::fill(unsigned char byte) const {
  check(cudaDeviceSynchronize());
  check(cudaMemset(address(), byte, bytes_));
  check(cudaDeviceSynchronize());
}

void raw_buffer::write(const void* source, std::size_t bytes) const {
  require(bytes <= bytes_, "the test writes more than its buffer holds");
  check(cudaDeviceSynchronize());
  if (bytes > 0) check(cudaMemcpy(address(), source, bytes, cudaMemcpyHostToDevice));
  check(cudaDeviceSynchronize());
}

void raw_buffer::read(void* target) const {
  check_guards();
  if (bytes_ > 0) check(cudaMemcpy(target, address(), bytes_, cudaMemcpyDeviceToHost));
}

void raw_buffer::check_guards() const {
  check(cudaDeviceSynchronize());
  std::vector<unsigned char> guards(before_ + after_);
  if (before_ > 0) check(cudaMemcpy(guards.data(), allocation_, before_, cudaMemcpyDeviceToHost));
  if (after_ > 0) check(cudaMemcpy(&guards[before_], allocation_ + before_ + bytes_, after_, cudaMemcpyDeviceToHost));
  require(std::ranges::count(guards, poison) == std::ssize(guards), "bytes outside a range were written");
}

}  // namespace lockstep::testing
