#include "ptx/tokens.hpp"

#include <algorithm>
#include <charconv>

#include "ptx/syntax.hpp"

namespace lockstep::detail::ptx {
namespace {

bool starts_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' || letter == '$' ||
         letter == '%';
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_in_word(char letter) { return starts_name(letter) || is_digit(letter) || letter == '.'; }

std::size_t word_length(std::string_view text) {
  const bool is_decimal =
      is_digit(text[0]) && (text.size() < 2 || is_digit(text[1]) || text[1] == '.' || text[1] == 'e');
  std::size_t length = 1;
  while (length < text.size()) {
    const char next = text[length];
    if ((is_in_word(next) && next != '%') ||
        (is_decimal && (next == '+' || next == '-') && (text[length - 1] | 32) == 'e')) {
      ++length;
    } else if (text.substr(length).starts_with("::")) {
      length += 2;
    } else {
      break;
    }
    // Inline PTX often runs the directives of a declaration together, as in ".reg.b32".
    if (text[0] == '.' && length < text.size() && text[length] == '.') break;
  }
  return length;
}

}  // namespace

bool tokens::at_name() const { return !next_.empty() && starts_name(next_[0]); }

void tokens::skip_space() {
  while (!rest_.empty()) {
    std::size_t length = 1;
    if (rest_.starts_with("//")) {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (rest_.starts_with("/*")) {
      length = std::min(rest_.find("*/", 2), rest_.size() - 2) + 2;
    } else if (rest_[0] != ' ' && (rest_[0] < '\t' || rest_[0] > '\r')) {
      return;
    }
    line_ += static_cast<std::uint32_t>(std::count(rest_.begin(), rest_.begin() + length, '\n'));
    rest_.remove_prefix(length);
  }
}

void tokens::advance() {
  skip_space();
  std::size_t length = rest_.empty() ? 0 : 1;
  if (length != 0 && is_in_word(rest_[0])) {
    length = word_length(rest_);
  } else if (rest_.starts_with('"')) {
    while (length < rest_.size() && rest_[length] != '"') length += rest_[length] == '\\' ? 2 : 1;
    if (length++ >= rest_.size()) throw malformed("line " + std::to_string(line_) + ": a string has no end");
  }
  next_ = rest_.substr(0, length);
  rest_.remove_prefix(length);
}

std::string_view tokens::take() {
  if (next_.empty()) reject("more");
  const std::string_view taken = next_;
  advance();
  return taken;
}

bool tokens::take_if(std::string_view wanted) {
  if (next_ != wanted) return false;
  advance();
  return true;
}

void tokens::expect(std::string_view wanted) {
  if (!take_if(wanted)) reject('"' + std::string(wanted) + '"');
}

std::string_view tokens::take_name() {
  if (!at_name()) reject("a name");
  return take();
}

std::uint64_t tokens::take_integer() {
  std::string_view digits = next_;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (base == 8 && digits.size() > 2 && ((digits[1] | 32) == 'x' || (digits[1] | 32) == 'b')) {
    base = (digits[1] | 32) == 'x' ? 16 : 2;
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end()) reject("a whole number");
  advance();
  return value;
}

std::string tokens::take_string() {
  if (!next_.starts_with('"')) reject("a string");
  const std::string_view quoted = take();
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    unsigned code = static_cast<unsigned char>(quoted[i]);
    if (code == '\\') {
      const char* first = &quoted[++i];
      const char* end = std::from_chars(first, std::min(first + 3, quoted.end()), code, 8).ptr;
      if (end == first) code = static_cast<unsigned char>(*first);
      if (end != first) i += static_cast<std::size_t>(end - first) - 1;
    }
    text += static_cast<char>(code);
  }
  return text;
}

// Most functions of a program never run, so their bodies are passed over without being cut into tokens.
std::string_view tokens::take_braces() {
  const char* first = next_.data();
  if (next_ != "{") reject("\"{\"");
  for (std::size_t depth = 1; depth != 0;) {
    const auto stop = std::find_if(rest_.begin(), rest_.end(), [this](char letter) {
      line_ += letter == '\n' ? 1 : 0;
      return letter == '{' || letter == '}' || letter == '"' || letter == '/';
    });
    rest_ = {stop, rest_.end()};
    advance();
    if (next_.empty()) reject("\"}\"");
    if (next_ == "{") ++depth;
    if (next_ == "}") --depth;
  }
  return {first, take().end()};
}

void tokens::skip_past(std::string_view last) {
  while (!take_if(last)) take();
}

void tokens::reject(const std::string& wanted) const {
  std::string found(next_.substr(0, 40));
  std::ranges::replace_if(found, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  throw malformed("line " + std::to_string(line_) + ": expected " + wanted + ", but found " +
                  (found.empty() ? "the end" : '"' + found + '"'));
}

}  // namespace lockstep::detail::ptx
