// NVIDIA does not document the format. The offsets below were found by trial with nvcc 13.0.
#include "ptx/fat_binary.hpp"

#include <dlfcn.h>

#include <cstring>

#include "ptx/syntax.hpp"

namespace lockstep::detail::ptx {
namespace {

constexpr std::uint32_t fat_binary_magic = 0xba55ed50;
constexpr std::uint16_t ptx_entry = 1;
constexpr std::uint64_t lz4_flag = 0x2000, zstd_flag = 0x8000;

std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw malformed("a fat binary is cut short");
  return bytes.substr(offset, size);
}

template <class T>
T field_at(std::string_view bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, part_of(bytes, offset, sizeof(T)).data(), sizeof(T));
  return value;
}

// Both libraries come with the system. Loading them on demand spares every build their headers.
template <class Function>
Function* decompressor(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  void* found = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (found == nullptr)
    throw unsupported(std::string("compressed PTX without ") + library + " (build with --no-compress)");
  return reinterpret_cast<Function*>(found);
}

std::string text_of_entry(std::string_view header, std::string_view payload) {
  const auto flags = field_at<std::uint64_t>(header, 40);
  if ((flags & (lz4_flag | zstd_flag)) == 0) return std::string(payload);
  const std::string_view packed = part_of(payload, 0, field_at<std::uint32_t>(header, 16));
  const auto size = field_at<std::uint64_t>(header, 56);
  if (size >= 1U << 30 || packed.size() >= 1U << 30) throw malformed("a fat binary claims a gigabyte of PTX");
  std::string text(size, '\0');
  std::size_t unpacked = 0;
  if ((flags & zstd_flag) != 0) {
    using zstd = std::size_t(void*, std::size_t, const void*, std::size_t);
    unpacked = decompressor<zstd>("libzstd.so.1", "ZSTD_decompress")(text.data(), size, packed.data(), packed.size());
  } else {
    const auto lz4 = decompressor<int(const char*, char*, int, int)>("liblz4.so.1", "LZ4_decompress_safe");
    unpacked = static_cast<std::size_t>(
        lz4(packed.data(), text.data(), static_cast<int>(packed.size()), static_cast<int>(size)));
  }
  if (unpacked > size) throw malformed("the PTX in a fat binary does not decompress");
  return text;
}

struct entry {
  std::string_view header, payload;
};

// The newest PTX that the device could run, or else the oldest. The header is empty if there is none.
entry choose_entry(std::string_view bytes, int compute_capability) {
  if (field_at<std::uint32_t>(bytes, 0) != fat_binary_magic) throw malformed("a fat binary does not start as one");
  std::string_view rest = part_of(bytes, field_at<std::uint16_t>(bytes, 6), field_at<std::uint64_t>(bytes, 8));
  entry best;
  std::int64_t best_distance = 0;
  while (!rest.empty()) {
    const std::string_view header = part_of(rest, 0, field_at<std::uint32_t>(rest, 4));
    const std::string_view payload = part_of(rest, header.size(), field_at<std::uint64_t>(header, 8));
    rest.remove_prefix(header.size() + payload.size());
    if (field_at<std::uint16_t>(header, 0) != ptx_entry) continue;
    const std::int64_t architecture = field_at<std::uint32_t>(header, 28);
    const std::int64_t distance = architecture <= compute_capability ? compute_capability - architecture : architecture;
    if (!best.header.empty() && distance >= best_distance) continue;
    best = {header, payload};
    best_distance = distance;
  }
  return best;
}

}  // namespace

int architecture_of_ptx(std::string_view bytes, int compute_capability) {
  const std::string_view header = choose_entry(bytes, compute_capability).header;
  return header.empty() ? 0 : field_at<std::int32_t>(header, 28);
}

std::optional<std::string> ptx_of_fat_binary(std::string_view bytes, int compute_capability) {
  const auto [header, payload] = choose_entry(bytes, compute_capability);
  if (header.empty()) return std::nullopt;
  std::string text = text_of_entry(header, payload);
  text.resize(std::strlen(text.c_str()));
  return text;
}

}  // namespace lockstep::detail::ptx
