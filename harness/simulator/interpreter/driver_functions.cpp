// The device functions that the driver provides: printf, assert, malloc and free.
#include <cstdio>
#include <cstring>

#include "interpreter/findings.hpp"
#include "interpreter/memory.hpp"

namespace lockstep::detail::ptx {
namespace {

// One lane's call.
struct driver_call {
  executor& x;
  const signature& call;
  unsigned lane;

  [[nodiscard]] word argument(std::size_t index) const {
    word value = 0;
    const byte_range place = call.parameters[index];
    std::memcpy(&value, x.local_at(x.frame().first_local + place.begin, lane), std::min(place.bytes, 8U));
    return value;
  }

  [[nodiscard]] word value_at(word address, std::uint32_t bytes) const {
    word value = 0;
    const places found = locate_one(x, {state_space::generic, access_kind::read, bytes}, address, lane);
    if (const origin_id origin = origin_of_bytes(x, found, lane, 0, bytes)) report_use(x, lane, origin, "prints it");
    std::memcpy(&value, found.at[lane], bytes);
    return value;
  }

  [[nodiscard]] std::string string_at(word address, std::size_t longest = std::string::npos) const {
    if (address == 0) return "(null)";
    std::string text;
    while (text.size() < longest) {
      const word letter = value_at(address++, 1);
      if (letter == 0) break;
      text += static_cast<char>(letter);
    }
    return text;
  }
};

template <class T>
std::string printed(const std::string& format, T value) {
  std::string text(static_cast<std::size_t>(std::max(0, std::snprintf(nullptr, 0, format.c_str(), value))), ' ');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

// The arguments lie one after another, each aligned to its size.
word print(const driver_call& made) {
  const std::string format = made.string_at(made.argument(0));
  word next = made.argument(1), count = 0;
  const auto take = [&](std::uint32_t bytes) {
    ++count;
    next = (next + bytes - 1) / bytes * bytes + bytes;
    return made.value_at(next - bytes, bytes);
  };
  std::string text;
  for (std::size_t at = 0; at < format.size(); ++at) {
    const std::size_t end =
        format[at] == '%' ? format.find_first_not_of("-+ #0123456789.*hlzjt", at + 1) : std::string::npos;
    if (end == std::string::npos) {
      text += format[at];
      continue;
    }
    std::string flags;
    bool is_long = false;
    for (const char letter : format.substr(at, end - at)) {
      is_long |= std::strchr("lzjt", letter) != nullptr;
      if (std::strchr("*lzjt", letter) == nullptr) flags += letter;
      if (letter == '*') flags += std::to_string(static_cast<int>(take(4)));
    }
    const char conversion = format[end];
    if (std::strchr("diouxXc", conversion) != nullptr) {
      text += is_long && conversion != 'c'
                  ? printed(flags + "ll" + conversion, static_cast<unsigned long long>(take(8)))
                  : printed(flags + conversion, static_cast<unsigned>(take(4)));
    } else if (std::strchr("fFeEgGaA", conversion) != nullptr) {
      text += printed(flags + conversion, std::bit_cast<double>(take(8)));
    } else if (conversion == 's') {
      const std::size_t dot = flags.find('.');
      text +=
          printed(flags + conversion,
                  made.string_at(take(8), dot == std::string::npos ? dot : std::strtoull(&flags[dot + 1], nullptr, 10))
                      .c_str());
    } else if (conversion == 'p') {
      text += printed(flags + conversion, static_cast<void*>(pointer_to(take(8))));
    } else {
      text += conversion == '%' ? "%" : format.substr(at, end + 1 - at);
    }
    at = end;
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  return count;
}

word fail_assertion(const driver_call& made) {
  report(made.x.thread_at(made.lane), made.x.site(), "failed assertion",
         "finds that this is false: " + made.string_at(made.argument(0)));
}

std::unordered_map<word, allocation>& device_heap() {
  static auto* const by_address = new std::unordered_map<word, allocation>;
  return *by_address;
}

constinit std::size_t heap_in_use = 0;

word allocate(const driver_call& made) {
  const word bytes = made.argument(0);
  const bool fits = bytes <= 1U << 30 && heap_in_use + bytes <= heap_limit;
  const allocation memory = fits ? reserve_allocation(bytes, cudaMemoryTypeDevice, made.x.site()) : nullptr;
  if (!memory) {
    static bool is_noted = false;
    if (!std::exchange(is_noted, true))
      note(formatted("a kernel's malloc gave null, on a heap of %zu bytes (cudaLimitMallocHeapSize)", heap_limit));
    return 0;
  }
  heap_in_use += bytes;
  begin_life(*memory);
  // The running kernel may have used these addresses under an earlier allocation.
  forget_accesses(memory->offset, bytes);
  memory->first_actor = 0;
  device_heap()[number_of(memory->address())] = memory;
  return number_of(memory->address());
}

word release(const driver_call& made) {
  if (made.argument(0) == 0) return 0;
  const auto found = device_heap().find(made.argument(0));
  if (found == device_heap().end()) {
    report(made.x.thread_at(made.lane), made.x.site(), "invalid free",
           "frees an address that malloc has not given, or that is free already");
  }
  heap_in_use -= found->second->bytes;
  end_life(*found->second, made.x.site());
  device_heap().erase(found);
  return 0;
}

struct provided_function {
  std::string_view name;
  std::size_t parameters;
  word (*run)(const driver_call&);
};

constexpr provided_function provided_functions[] = {
    {"vprintf", 2, print}, {"__assertfail", 5, fail_assertion}, {"malloc", 1, allocate}, {"free", 1, release}};

}  // namespace

handler driver_function(std::string_view name, const signature& call) {
  const auto* const found = std::ranges::find(provided_functions, name, &provided_function::name);
  if (found == std::end(provided_functions) || call.parameters.size() != found->parameters) return nullptr;
  return [call, run = found->run](executor& x, const op&, lane_mask mask) {
    for_each_bit(mask, [&](unsigned lane) {
      const word result = run({x, call, lane});
      if (call.results.empty() || call.results[0].bytes == 0) return;
      places returned{.local = 1U << lane};
      returned.at[lane] = x.local_at(x.frame().first_local + call.results[0].begin, lane);
      std::memcpy(returned.at[lane], &result, sizeof(result));
      set_origin_of_bytes(x, returned, lane, 0, sizeof(result), 0);
    });
  };
}

}  // namespace lockstep::detail::ptx
