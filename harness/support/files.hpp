// Files on disk. Every error is a std::runtime_error that names the file and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace lockstep::detail {

// NVBench writes about 14 KiB for a state. The limit is there to stop at an endless input.
inline constexpr std::uintmax_t largest_file = 1U << 30;

// All the bytes of a file or a pipe, of any size.
std::string contents_of(const std::filesystem::path& path);

// The same for a text that the user names: at most largest_file bytes, and from standard input for "-".
std::string read_file(const std::filesystem::path& path);

// parse(text) says what is wrong with the contents by throwing std::invalid_argument.
auto parse_file(const std::filesystem::path& path, auto parse) {
  try {
    return parse(read_file(path));
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(path.string() + ": " + error.what());
  }
}

// Readers see the old contents or the new, whenever the process or the machine stops. Makes the folder if need be.
void write_atomically(const std::filesystem::path& path, std::string_view text);

// A new folder under $TMPDIR, which the destructor removes with all its contents.
class temporary_folder {
 public:
  temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace lockstep::detail
