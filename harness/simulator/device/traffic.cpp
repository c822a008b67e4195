#include "device/traffic.hpp"

#include <algorithm>
#include <span>

#include "device/threads.hpp"

namespace lockstep::detail::engine {
namespace {

void count_sectors(const request& made, instruction executed, simulator::counters& counted) {
  std::array<std::uint32_t, 32> starts;  // filled up to `count`
  std::size_t count = 0;
  for_each_bit(made.lanes, [&](unsigned lane) { starts[count++] = made.addresses[lane]; });
  const std::span sorted(starts.data(), count);
  if (!std::ranges::is_sorted(sorted)) std::ranges::sort(sorted);

  // Goes through the runs of touched bytes. A sector is whole when one run covers it.
  std::uint64_t sectors = 0, whole = 0, next_sector = 0;
  for (std::size_t i = 0; i < count;) {
    const std::uint64_t begin = sorted[i];
    std::uint64_t end = begin;
    for (; i < count && sorted[i] <= end; ++i) end = std::uint64_t{sorted[i]} + executed.bytes;
    sectors += (end + 31) / 32 - std::max(begin / 32, next_sector);
    next_sector = (end + 31) / 32;
    whole += std::max(end / 32, (begin + 31) / 32) - (begin + 31) / 32;
  }
  if (executed.is_store) {
    ++counted.global_store_requests;
    counted.sectors_written += sectors;
    counted.sectors_partly_written += sectors - whole;
  } else {
    ++counted.global_load_requests;
    counted.sectors_read += sectors;
  }
}

// The most distinct items of 2^width bytes that these lanes want from one bank.
unsigned passes(const request& made, lane_mask lanes, unsigned width) {
  const unsigned banks = 128U >> width;
  std::array<lane_mask, 32> first_users{};
  std::array<std::uint8_t, 32> items{};
  unsigned most = 1;
  for_each_bit(lanes, [&](unsigned lane) {
    const std::uint32_t item = made.addresses[lane] >> width;
    const unsigned bank = item & (banks - 1);
    bool broadcast = false;
    for_each_bit(first_users[bank], [&](unsigned other) { broadcast |= made.addresses[other] >> width == item; });
    if (broadcast) return;
    first_users[bank] |= 1U << lane;
    most = std::max<unsigned>(most, ++items[bank]);
  });
  return most;
}

// One pass moves 128 bytes, so 8-byte accesses go by half warps and 16-byte accesses by quarters.
void count_conflicts(const request& made, instruction executed, simulator::counters& counted) {
  const unsigned width = std::max(2U, static_cast<unsigned>(std::countr_zero(executed.bytes)));
  const unsigned together = 128U >> width;
  ++counted.shared_requests;
  for (unsigned first = 0; first < 32; first += together) {
    const lane_mask lanes = made.lanes & (~0U >> (32 - together) << first);
    if ((lanes & (lanes - 1)) != 0) counted.bank_conflicts += passes(made, lanes, width) - 1;
  }
}

}  // namespace

void count_request(const request& made, instruction executed, simulator::counters& counted) {
  (executed.is_shared ? count_conflicts : count_sectors)(made, executed, counted);
}

}  // namespace lockstep::detail::engine
