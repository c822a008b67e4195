#include "support/unicode.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <system_error>

#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

[[noreturn]] void refuse_text_after(std::string_view good, const char* encoding, const char* advice) {
  throw std::invalid_argument(
      fmt::format("line {}: it is not text in {}; {}", std::ranges::count(good, '\n') + 1, encoding, advice));
}

std::string convert_to_utf8(std::string_view bytes, const char* encoding, const char* advice) {
  const iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw std::system_error(errno, std::generic_category(), fmt::format("this system cannot read {}", encoding));
  std::string text(bytes.size() + bytes.size() / 2, '\0');  // two bytes of UTF-16 become at most three
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t in_left = bytes.size(), out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  if (in_left > 0) refuse_text_after(text, encoding, advice);
  return text;
}

}  // namespace

std::string as_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    return convert_to_utf8(bytes, "UTF-16", "the file starts as one, and is cut short or damaged");
  consume(bytes, "\xef\xbb\xbf");
  return std::string(bytes);
}

void require_utf8(std::string_view text) {
  const std::size_t zero = text.find('\0');
  convert_to_utf8(text.substr(0, zero), "UTF-8", "if the file is in Latin-1 or Windows-1252, save it as UTF-8");
  if (zero != std::string_view::npos)
    refuse_text_after(text.substr(0, zero), "UTF-8", "it has a zero byte. If the file is text, save it as UTF-8");
}

}  // namespace lockstep::detail
