#include "sass/containers.hpp"

#include <elf.h>

#include <algorithm>

#include "sass/elf.hpp"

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

struct entry_header {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t unused[3];
  std::uint32_t architecture;
  std::uint64_t identifier;
  std::uint64_t flags;
};
constexpr std::uint16_t ptx_kind = 1, cubin_kind = 2;
constexpr std::uint64_t specific_flag = 1U << 20, family_flag = 1U << 21;  // as in sm_90a and sm_100f

// The linker lays them end to end, with zeros between.
void add_fatbins(std::string_view bytes, std::vector<device_image>& images) {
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
    images.push_back({reader.take(header.header_bytes + header.payload_bytes)});
  }
}

// A program that loads its kernels itself, with cuModuleLoadData, has them among its constants.
void add_embedded(std::string_view data, std::vector<device_image>& images) {
  constexpr char first_bytes[] = {ELFMAG0, fatbin_magic[0]};
  for (std::size_t at = 0; at < data.size(); ++at) {
    if (data[at] != first_bytes[0] && data[at] != first_bytes[1]) continue;
    const std::string_view rest = data.substr(at);
    try {
      if (is_cubin(rest)) {
        images.push_back({leading_cubin(rest), true});
      } else if (rest.starts_with(fatbin_magic)) {
        const auto header = byte_reader(rest).read<fatbin_header>();
        const std::string_view fatbin = byte_reader(rest).take(header.header_bytes + header.payload_bytes);
        if (header.version != 1 || entries_in(fatbin).empty()) continue;
        images.push_back({fatbin, true});
      } else {
        continue;
      }
      at += std::max<std::size_t>(images.back().bytes.size(), 1) - 1;
    } catch (const std::invalid_argument&) {
      continue;  // other data that happens to begin alike
    }
  }
}

void add_member(std::string_view bytes, std::vector<device_image>& images) {
  if (bytes.starts_with(fatbin_magic)) return add_fatbins(bytes, images);
  if (is_cubin(bytes)) return images.push_back({bytes});
  if (is_archive(bytes)) {
    for (const std::string_view member : archive_members(bytes)) add_member(member, images);
  }
  if (!is_elf(bytes)) return;

  for (const auto& [name, contents] : data_sections(bytes)) {
    if (name != ".nv_fatbin" && name != "__nv_relfatbin") add_embedded(contents, images);
  }
  const std::vector<std::string_view> executable = sections_named(bytes, ".nv_fatbin");
  for (const std::string_view section : executable) add_fatbins(section, images);
  // A program keeps the relocatable code that went into its device link, and runs none of it.
  if (is_linked(bytes) && !executable.empty()) return;
  for (const std::string_view section : sections_named(bytes, "__nv_relfatbin")) add_fatbins(section, images);
}

}  // namespace

bool is_container(std::string_view bytes) {
  return is_elf(bytes) || is_archive(bytes) || bytes.starts_with(thin_archive_magic) || bytes.starts_with(fatbin_magic);
}

std::vector<device_image> device_images(std::string_view bytes) {
  if (bytes.starts_with(thin_archive_magic)) {
    throw std::invalid_argument("it is a thin archive, which only names its objects; compare those, or a full archive");
  }
  std::vector<device_image> images;
  add_member(bytes, images);
  return images;
}

std::vector<fatbin_entry> entries_in(std::string_view fatbin) {
  using enum fatbin_entry::form;
  std::vector<fatbin_entry> entries;
  for (byte_reader reader(fatbin, byte_reader(fatbin).read<fatbin_header>().header_bytes); !reader.done();) {
    const auto header = byte_reader(reader).read<entry_header>();
    if (header.header_bytes < sizeof header || header.payload_bytes > fatbin.size())
      throw std::invalid_argument("its device code is cut short or damaged");
    const std::string_view bytes = reader.take(header.header_bytes + header.payload_bytes);
    const char* suffix = (header.flags & specific_flag) != 0 ? "a" : (header.flags & family_flag) != 0 ? "f" : "";
    entries.push_back({.holds = header.kind == cubin_kind ? cubin
                                : header.kind == ptx_kind ? ptx
                                                          : other,
                       .architecture = "sm_" + std::to_string(header.architecture) + suffix,
                       .bytes = bytes,
                       .payload = bytes.substr(header.header_bytes)});
  }
  return entries;
}

std::string fatbin_of(std::span<const fatbin_entry> entries) {
  std::string bytes(sizeof(fatbin_header), '\0');
  for (const fatbin_entry& entry : entries) bytes += entry.bytes;
  fatbin_header header{.version = 1, .header_bytes = sizeof header, .payload_bytes = bytes.size() - sizeof header};
  std::memcpy(&header.magic, fatbin_magic.data(), sizeof header.magic);
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

}  // namespace lockstep::detail::sass
