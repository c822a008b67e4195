#include <lockstep/testing/compare.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

namespace lockstep::testing {
namespace {

// The shortest text that reads back as the same number.
template <class T>
std::string number_text(T number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

template <class T>
T number_at(const unsigned char* item, std::size_t bytes = sizeof(T)) {
  T number{};
  std::memcpy(&number, item, bytes);
  return number;
}

std::string in_hexadecimal(const unsigned char* item, std::size_t bytes) {
  constexpr const char* digits = "0123456789abcdef";
  std::string text = "0x";
  while (bytes-- > 0) text += {digits[item[bytes] / 16], digits[item[bytes] % 16]};
  return text;
}

std::string item_text(const unsigned char* item, std::size_t bytes, item_form form) {
  if (form == item_form::bytes) return in_hexadecimal(item, bytes);
  if (form == item_form::floating)
    return bytes == 4 ? number_text(number_at<float>(item)) : number_text(number_at<double>(item));
  const auto bits = number_at<std::uint64_t>(item, bytes);
  const std::uint64_t sign = std::uint64_t{1} << (8 * bytes - 1);
  return form == item_form::signed_integer ? number_text(static_cast<std::int64_t>((bits ^ sign) - sign))
                                           : number_text(bits);
}

std::string item_name(const char* what, std::size_t index, std::size_t items) {
  return std::string(what) + ": item " + std::to_string(index) + " of " + std::to_string(items);
}

}  // namespace

void require_same_size(std::size_t got, std::size_t expected, const char* what, std::source_location where) {
  require(got == expected, what + (" has " + std::to_string(got) + " items, not " + std::to_string(expected)), where);
}

void require_same_bytes(const void* got, const void* expected, std::size_t items, std::size_t item_bytes,
                        const char* what, std::source_location where, item_form form) {
  if (items == 0 || std::memcmp(got, expected, items * item_bytes) == 0) return;
  const auto* ours = static_cast<const unsigned char*>(got);
  const auto* right = static_cast<const unsigned char*>(expected);
  const auto index =
      static_cast<std::size_t>(std::mismatch(ours, ours + items * item_bytes, right).first - ours) / item_bytes;
  const auto text = [&](const unsigned char* all) {
    const unsigned char* item = all + index * item_bytes;
    const std::string bits = form == item_form::bytes ? "" : " (" + in_hexadecimal(item, item_bytes) + ")";
    return item_text(item, item_bytes, form) + bits;
  };
  require(false, item_name(what, index, items) + " is " + text(ours) + ", not " + text(right), where);
}

void require_close(const std::vector<double>& got, const std::vector<double>& expected, tolerance allowed,
                   const char* what, std::source_location where) {
  require(allowed.absolute >= 0 && allowed.relative >= 0, "a tolerance must not be negative or NaN", where);
  require_same_size(got.size(), expected.size(), what, where);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == expected[i] || (std::isnan(got[i]) && std::isnan(expected[i]))) continue;
    const double most = allowed.absolute + allowed.relative * std::fabs(expected[i]);
    const bool are_finite = std::isfinite(got[i]) && std::isfinite(expected[i]);
    if (are_finite && std::fabs(got[i] - expected[i]) <= most) continue;
    require(false,
            item_name(what, i, got.size()) + " is " + number_text(got[i]) + ", not " + number_text(expected[i]) +
                (are_finite ? " within " + number_text(static_cast<float>(most)) : ""),
            where);
  }
}

void show_bytes(const char* name, const void* items, std::size_t count, std::size_t item_bytes, item_form form) {
  const std::size_t shown = std::min<std::size_t>(count, item_bytes > 16 ? 1 : 8);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i)
    text +=
        (i == 0 ? "" : ", ") + item_text(static_cast<const unsigned char*>(items) + i * item_bytes, item_bytes, form);
  show(name, "[" + text + (shown < count ? ", and " + std::to_string(count - shown) + " more]" : "]"));
}

}  // namespace lockstep::testing
