#include "support/buffer.hpp"

#include <iomanip>
#include <sstream>

namespace lockstep::testing {
namespace {

constexpr std::size_t guard_bytes = 512;

std::string in_hexadecimal(const unsigned char* item, std::size_t bytes) {
  std::ostringstream text;
  text << "0x" << std::hex << std::setfill('0');
  while (bytes-- > 0) text << std::setw(2) << int{item[bytes]};
  return text.str();
}

}  // namespace

void check(const status& result, std::source_location where) { require(result.ok(), result.message(), where); }

void check_refused(const status& result, const std::string& cause, std::source_location where) {
  const std::string message = result.message();
  require(!result.ok() && result.code() != cudaSuccess, "the call was not refused", where);
  require(message.find(cause) != std::string::npos, "\"" + message + "\" does not say \"" + cause + "\"", where);
}

raw_buffer::raw_buffer(std::size_t bytes, std::size_t offset_bytes, bool guard_after)
    : before_(guard_bytes + offset_bytes), bytes_(bytes), after_(guard_after ? guard_bytes : 0) {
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
  check(cudaMemcpy(guards.data(), allocation_, before_, cudaMemcpyDeviceToHost));
  if (after_ > 0) check(cudaMemcpy(&guards[before_], allocation_ + before_ + bytes_, after_, cudaMemcpyDeviceToHost));
  require(std::ranges::count(guards, poison) == std::ssize(guards), "bytes outside a range were written");
}

void require_same_bytes(const void* got, const void* expected, std::size_t items, std::size_t item_bytes,
                        const char* what, std::source_location where) {
  if (items == 0 || std::memcmp(got, expected, items * item_bytes) == 0) return;
  const auto* ours = static_cast<const unsigned char*>(got);
  const auto* right = static_cast<const unsigned char*>(expected);
  const auto index =
      static_cast<std::size_t>(std::mismatch(ours, ours + items * item_bytes, right).first - ours) / item_bytes;
  require(false,
          std::string(what) + ": item " + std::to_string(index) + " of " + std::to_string(items) + " is " +
              in_hexadecimal(ours + index * item_bytes, item_bytes) + ", not " +
              in_hexadecimal(right + index * item_bytes, item_bytes),
          where);
}

}  // namespace lockstep::testing
