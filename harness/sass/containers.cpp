#include "sass/containers.hpp"

#include <ar.h>

#include "sass/elf.hpp"
#include "sass/words.hpp"

namespace lockstep::detail::sass {
namespace {

constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";
constexpr std::string_view thin_archive_magic = "!<thin>\n";

struct fatbin_header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t payload_bytes;
};

// The linker lays them end to end, with zeros between.
void add_fatbins(std::string_view bytes, std::vector<std::string_view>& images) {
  for (byte_reader reader(bytes); !reader.done();) {
    if (reader.rest().front() == '\0') {
      reader.take(1);
      continue;
    }
    const auto header = byte_reader(reader).read<fatbin_header>();
    if (!reader.rest().starts_with(fatbin_magic) || header.header_bytes < sizeof header ||
        header.payload_bytes > bytes.size()) {
      throw std::invalid_argument("its device code is cut short or damaged");
    }
    images.push_back(reader.take(header.header_bytes + header.payload_bytes));
  }
}

void add_member(std::string_view bytes, std::vector<std::string_view>& images) {
  if (bytes.starts_with(fatbin_magic)) return add_fatbins(bytes, images);
  if (is_cubin(bytes)) return images.push_back(bytes);
  if (!is_elf(bytes)) return;

  const std::vector<std::string_view> executable = sections_named(bytes, ".nv_fatbin");
  for (const std::string_view section : executable) add_fatbins(section, images);
  // A program keeps the relocatable code that went into its device link, and runs none of it.
  if (is_linked(bytes) && !executable.empty()) return;
  for (const std::string_view section : sections_named(bytes, "__nv_relfatbin")) add_fatbins(section, images);
}

}  // namespace

bool is_container(std::string_view bytes) {
  return is_elf(bytes) || bytes.starts_with(ARMAG) || bytes.starts_with(thin_archive_magic) ||
         bytes.starts_with(fatbin_magic);
}

std::vector<std::string_view> device_images(std::string_view bytes) {
  if (bytes.starts_with(thin_archive_magic)) {
    throw std::invalid_argument("it is a thin archive, which only names its objects; compare those, or a full archive");
  }
  std::vector<std::string_view> images;
  if (!bytes.starts_with(ARMAG)) {
    add_member(bytes, images);
    return images;
  }
  for (byte_reader members(bytes, SARMAG); !members.done();) {
    const auto header = members.read<ar_hdr>();
    const std::uint64_t size = to_number(trimmed({header.ar_size, sizeof header.ar_size})).value_or(UINT64_MAX);
    add_member(members.take(size), images);
    if (!members.done()) members.take(size % 2);
  }
  return images;
}

}  // namespace lockstep::detail::sass
