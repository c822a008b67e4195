#include "compare/quantities.hpp"

#include <fmt/core.h>

#include <cmath>

#include "compare/typography.hpp"
#include "compare/words.hpp"
#include "report/numbers.hpp"
#include "storage/json_node.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// Of "k", "Mi" and so on, in lower case; 1 for none.
std::optional<double> multiple_named(view prefix) {
  if (prefix.empty()) return 1;
  const std::size_t power = view("kmgtp").find(prefix[0]);
  if (power == nowhere || !is_one_of(prefix.substr(1), {"", "i"})) return std::nullopt;
  return std::pow(prefix.size() == 2 ? 1024.0 : 1000.0, static_cast<double>(power + 1));
}

std::optional<double> multiple_of(view name, std::initializer_list<view> bases) {
  for (const view base : bases) {
    if (!name.ends_with(base)) continue;
    if (const auto multiple = multiple_named(name.substr(0, name.size() - base.size()))) return multiple;
  }
  return std::nullopt;
}

std::optional<double> microseconds_in(view name) {
  if (const std::size_t per = name.find('/'); per != nowhere) {
    if (!is_one_of(name.substr(per + 1), {"op", "it", "iter", "iteration", "call", "launch", "run"})) return {};
    name = name.substr(0, per);
  }
  if (name == "ps") return 1e-6;
  if (is_one_of(name, {"ns", "nsec", "nsecond", "nanosecond", "nanoseconds"})) return 1e-3;
  if (is_one_of(name, {"us", "usec", "usecond", "microsecond", "microseconds"})) return 1;
  if (is_one_of(name, {"ms", "msec", "msecond", "millisecond", "milliseconds"})) return 1e3;
  if (is_one_of(name, {"s", "sec", "secs", "second", "seconds"})) return 1e6;
  return std::nullopt;
}

std::string with_slash_for_per(view text) {
  return replaced(text, {{"_per_second", "/s"}, {" per second", "/s"}, {"_per_sec", "/s"}, {"_per_s", "/s"}});
}

// Of "million", "x10^-3" or "1e9".
std::optional<double> scale_named(view name) {
  const std::string small = lower(with_carets(trimmed(name, "x*")));
  double scale = 1;
  for (const std::string word : {"thousand", "million", "billion", "trillion"}) {
    scale *= 1000;
    if (small == word || small == word + "s") return scale;
  }
  if (!small.starts_with("10^") && !small.starts_with("1e")) return std::nullopt;
  const std::optional<double> exponent = parse_number(small.substr(small[1] == 'e' ? 2 : 3));
  return exponent && std::abs(*exponent) <= 15 ? std::optional(std::pow(10.0, *exponent)) : std::nullopt;
}

// The unit that the piece names, with a multiple before it as in "M keys/s", "(10^-3 s)" or "billions of keys/s".
// Widens the piece to hold that.
std::optional<unit> unit_at(const std::vector<view>& pieces, std::size_t place, view& piece) {
  std::optional<unit> named = unit_named(piece);
  if (place == 0 || !named) return named;
  const view before = pieces[place - (place > 1 && pieces[place - 1] == "of" ? 2 : 1)];
  const view both(before.data(), piece.data() + piece.size());
  // In "10^6 (ms)" the number is a size.
  if (both.find_first_of("([,:") != nowhere) return named;
  if (const std::optional<double> scale =
          before == "B" && named->of == dimension::item_rate ? 1e9 : scale_named(before)) {
    named->factor *= *scale;
    piece = both;
  } else if (contains(piece, "/") && before.size() == 1 && is_upper(before[0])) {
    if (const auto joined = unit_named(both); joined && joined->of != dimension::other_rate) {
      piece = both;
      return joined;
    }
  }
  return named;
}

bool is_grouped(view digits) {
  const std::vector<view> groups = split(digits, ",");
  return groups.size() == static_cast<std::size_t>(std::ranges::count(digits, ',')) + 1 && groups[0].size() <= 3 &&
         groups[0][0] != '0' && std::all_of(groups.begin() + 1, groups.end(), [](view one) { return one.size() == 3; });
}

// Takes the digits, points and commas off the front, and joins groups of three digits that spaces or ' part.
std::string take_digits(view& text) {
  std::string digits;
  while (true) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789.,"), text.size());
    digits += text.substr(0, end);
    text.remove_prefix(end);
    const bool goes_on = is_digits(digits) && text.size() >= 4 && (text[0] == ' ' || text[0] == '\'') &&
                         is_digits(text.substr(1, 3)) && (text.size() == 4 || !is_digit(text[4]));
    if (!goes_on) return digits;
    text.remove_prefix(1);
  }
}

// With a decimal point and no grouping; empty if that cannot be told.
std::string with_point(const std::string& digits, comma commas) {
  if (commas == comma::decimal) {
    const std::string swapped = replaced(digits, {{",", "."}, {".", ","}});
    return contains(swapped, ",") ? with_point(swapped, comma::grouping) : swapped;
  }
  if (!contains(digits, ",")) return digits;
  const bool shows_it = contains(digits, ".") || std::ranges::count(digits, ',') > 1;
  if (!is_grouped(view(digits).substr(0, digits.find('.'))) || !(shows_it || commas == comma::grouping)) return "";
  const std::size_t point = std::min(digits.find('.'), digits.size());
  if (contains(digits.substr(point), ",")) return "";
  return replaced(digits.substr(0, point), {{",", ""}}) + digits.substr(point);
}

// Of "e-3", or of "x 10^-3" as papers write it; 0 if there is none.
double take_exponent(view& text) {
  const view power = trimmed(text, " x*");
  const bool is_power = power.starts_with("10^") && power.data() != text.data();
  if (!is_power && !text.starts_with('e') && !text.starts_with('E')) return 0;
  const view rest = text.substr(is_power ? text.find('^') + 1 : 1);
  const std::size_t end = std::min(rest.find_first_not_of("0123456789", 1), rest.size());
  const std::optional<double> exponent = parse_number(rest.substr(0, end));
  if (exponent) text = rest.substr(end);
  return exponent.value_or(0);
}

std::optional<bounds> take_number(view& text, comma commas) {
  const double sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::string digits = with_point(take_digits(text), commas);
  const std::optional<double> value = parse_number(digits);
  if (!value) return std::nullopt;

  const double exponent = take_exponent(text);
  const double decimals = contains(digits, ".") ? static_cast<double>(digits.size() - digits.find('.') - 1) : 0;
  const double middle = sign * *value * std::pow(10.0, exponent);
  const double half_step = std::pow(10.0, exponent - decimals) / 2;
  if (!(std::abs(middle) + half_step < 1e30)) return std::nullopt;
  return bounds{middle - half_step, middle + half_step};
}

// What follows a number, without its spread and remarks: "us" of "± 0.2 us", "us ± 0.2 us", "us (1.2x)" or "(us)".
view unit_part(view rest) {
  if (const std::size_t open = rest.find_first_of("(["); open != nowhere) {
    const view bracketed = trimmed(rest.substr(open + 1, rest.find_first_of(")]", open) - open - 1));
    const view before = unit_part(rest.substr(0, open));
    return before.empty() && unit_named(bracketed) ? bracketed : before;
  }
  rest = trimmed(rest, " *");
  const std::size_t spread = rest.find("+-");
  if (spread == nowhere) return rest;
  if (spread > 0) return trimmed(rest.substr(0, spread));
  rest.remove_prefix(std::min(rest.find_first_not_of("+- 0123456789.,"), rest.size()));
  return rest == "%" ? "" : rest;
}

// Without what authors put before or after a figure: emoji, arrows, footnote marks, and a figure that is struck out.
view without_marks(view text) {
  // In UTF-8: daggers; arrows; shapes, symbols and dingbats; variation selectors; emoji.
  const auto is_mark = [](view one) {
    return is_one_of(one, {"\u2020", "\u2021"}) ||
           (one.size() == 3 && is_one_of(one.substr(0, 2), {"\xE2\x86", "\xE2\x96", "\xE2\x98", "\xE2\x9A", "\xE2\x9C",
                                                            "\xE2\x9D", "\xE2\xAC", "\xE2\xAD", "\xEF\xB8"})) ||
           (one.size() == 4 && one.starts_with("\xF0\x9F"));
  };
  text = trimmed(text);
  if (text.starts_with("~~") && contains(text.substr(2), "~~")) text.remove_prefix(text.find("~~", 2) + 2);
  for (std::size_t before = nowhere; text.size() != before;) {
    before = text.size();
    text = trimmed(text, " \t*^_");
    for (const std::size_t size : {3U, 4U}) {
      if (is_mark(text.substr(0, size))) text.remove_prefix(size);
      if (text.size() >= size && is_mark(text.substr(text.size() - size))) text.remove_suffix(size);
    }
  }
  return text;
}

std::optional<printed_figure> read_unmarked(view text, comma commas, const std::optional<unit>& usual) {
  view rest = trimmed(text, " \t~");
  if (usual && usual->is_relative()) consume(rest, "x");
  const std::optional<bounds> number = take_number(rest, commas);
  if (!number) return std::nullopt;

  const view name = unit_part(rest);
  std::optional<unit> in = name.empty() ? usual : unit_named(name);
  if (in && usual && in->is_relative() && usual->is_relative()) in = usual;
  double factor = in ? in->factor : 1;
  if (!name.empty() && !in) {
    // NVBench prints "264.1G" under Elem/s.
    const std::optional<double> multiple = multiple_named(lower(name));
    if (!multiple || !usual || usual->of == dimension::time) return std::nullopt;
    in = usual;
    factor = usual->factor * *multiple;
  }
  return printed_figure{{number->low * factor, number->high * factor}, in};
}

// "1.4x slower" and "1.4x (faster)" state their own direction, which overrides the header's. In "0.7x (slower)" the
// word is only a remark, so ratios below 1 are not read here.
std::optional<printed_figure> read_worded_ratio(view text, comma commas, const std::optional<unit>& usual) {
  const std::string small = lower(trimmed(text, " \t)"));
  const bool is_slower = small.ends_with("slower");
  if (!is_slower && !small.ends_with("faster")) return std::nullopt;
  const view number = trimmed(view(small).substr(0, small.size() - 6), " (");
  std::optional<printed_figure> found = contains(number, "(") ? std::nullopt : read_unmarked(number, commas, usual);
  if (!found || !found->in || !found->in->is_relative() || found->value.middle() < 1) return std::nullopt;
  if (is_slower != found->in->grows_with_time()) found->value = {1 / found->value.high, 1 / found->value.low};
  return found;
}

}  // namespace

std::optional<unit> unit_named(view name) {
  if (name.size() > 40) return std::nullopt;
  const std::string spelt = replaced(with_slash_for_per(plain_figure(name)), {{" ", ""}});
  const std::string small = replaced(lower(spelt), {{"/second", "/s"}, {"/sec", "/s"}, {"-second", "second"}});
  if (const auto us = microseconds_in(small)) return unit{dimension::time, "us", *us};
  if (is_one_of(small, {"%", "pp", "percent", "pct"})) return unit{dimension::percentage, "%"};
  if (is_one_of(small, {"x", "speedup", "speed-up"})) return unit{dimension::speed_up, "x"};
  if (small == "slowdown") return unit{dimension::slowdown, "x"};

  // A small b after a capital is for bits.
  const bool is_bits = !spelt.empty() && is_upper(spelt[0]) && (contains(spelt, "b/s") || contains(spelt, "bps"));
  if (const auto times = multiple_of(small, {"b/s", "bps", "byte/s", "bytes/s"})) {
    return unit{dimension::bandwidth, "GB/s", *times / (is_bits ? 8e9 : 1e9)};
  }
  if (const auto times = multiple_of(
          small, {"item/s", "items/s", "elem/s", "elems/s", "element/s", "elements/s", "key/s", "keys/s", "pairs/s"})) {
    return unit{dimension::item_rate, "Gitems/s", *times / 1e9};
  }
  if (const auto times = multiple_of(small, {"flops", "flop/s", "flops/s"})) {
    return unit{dimension::other_rate, "TFLOP/s", *times / 1e12};
  }
  if (const auto times = multiple_of(small, {"op/s", "ops/s"})) return unit{dimension::other_rate, "ops/s", *times};
  if (is_one_of(small, {"mops", "gops", "tops"})) return unit_named(small + "/s");
  // A small t is for tokens.
  if (const auto times = multiple_of(small, {"/s"}); times && spelt[0] != 't')
    return unit{dimension::other_rate, "/s", *times};
  const bool is_a_rate = small.ends_with("/s") && std::all_of(small.begin(), small.end() - 2, is_letter);
  if (is_a_rate || is_one_of(small, {"fps", "qps"})) return unit{dimension::other_rate, spelt};
  return std::nullopt;
}

named_unit split_header(view header) {
  const std::string text = replaced(with_slash_for_per(plain_figure(header)), {{"ime/", "ime "}, {" / ", " "}});
  const std::vector<view> pieces = split(text, " _,:()[]");
  for (std::size_t place = pieces.size(); place-- > 0;) {
    view piece = pieces[place];
    const std::optional<unit> in = unit_at(pieces, place, piece);
    if (!in || (in->is_relative() && piece.size() > 1)) continue;
    // A letter by itself is more likely a size, such as S for a sequence's length, and (S) may be single precision.
    const std::size_t at = piece.data() - text.data();
    const bool is_set_off =
        at > 0 && ((contains("([", text.substr(at - 1, 1)) && piece != "S") || has_word(text, {"time", "latency"}));
    if (is_one_of(lower(piece), {"s", "x", "pp", "ps", "second"}) && !is_set_off) continue;
    const std::string rest = replaced(text.substr(0, at) + text.substr(at + piece.size()), {{"()", ""}, {"[]", ""}});
    view name = trimmed(rest, " _,:");
    if (name.ends_with(" in")) name.remove_suffix(3);
    return {std::string(name), in};
  }
  return {std::string(trimmed(text))};
}

std::optional<unit> unit_in_name(view name) {
  const std::size_t open = name.find_last_of("([");
  return open == nowhere ? std::nullopt : split_header("_" + std::string(name.substr(open))).in;
}

std::optional<unit> unit_stated_in(view sentence) {
  const std::string text = with_slash_for_per(plain_figure(sentence));
  const std::vector<view> pieces = split(text, " .,;:()[]");
  std::optional<unit> stated;
  for (std::size_t place = 0; place < pieces.size(); ++place) {
    view piece = pieces[place];
    const std::optional<unit> in = unit_at(pieces, place, piece);
    const view before = place > 0 ? pieces[place - 1] : "";
    // After a number it belongs to that number. "us" and "s" are also ordinary words.
    const bool follows_number =
        is_digits(before) && before.data() + before.size() + 1 == piece.data() && *(piece.data() - 1) == ' ';
    if (!in || is_one_of(lower(piece), {"%", "pp", "percent", "pct", "x"}) || follows_number) continue;
    const bool is_set_off = is_one_of(lower(before), {"in", "time"}) ||
                            (piece.data() != text.data() && contains("([", {piece.data() - 1, 1}));
    if (in->of == dimension::time && !is_set_off) continue;
    if (stated && in->is_relative() && has_word(text, {"parentheses", "brackets"})) continue;
    if (stated && (stated->standard != in->standard || stated->factor != in->factor)) return std::nullopt;
    stated = in;
  }
  return stated;
}

comma comma_in(std::span<const view> cells) {
  bool shows_decimal = false;
  bool shows_grouping = false;
  for (const view cell : cells) {
    const std::string plain = plain_figure(cell);
    view text = trimmed(plain, " +-~");
    const std::string digits = take_digits(text);
    if (digits.empty()) continue;
    if (with_point(digits, comma::grouping).empty()) {
      shows_decimal = true;
    } else if (!with_point(digits, comma::unknown).empty()) {
      shows_grouping = true;
    }
  }
  return shows_decimal ? comma::decimal : shows_grouping ? comma::grouping : comma::unknown;
}

std::optional<printed_figure> read_figure(view text, comma commas, const std::optional<unit>& usual) {
  // LaTeX often sets a spread as a subscript.
  const std::string plain = replaced(plain_figure(text), {{"_+-", "+-"}});
  const view bare = without_marks(plain);
  if (auto found = read_worded_ratio(bare, commas, usual)) return found;
  if (auto found = read_unmarked(plain, commas, usual)) return found;
  // "20 us / 400 GB/s" says one thing twice.
  if (const std::size_t slash = plain.find(" / "); slash != nowhere) {
    auto first = read_unmarked(bare.substr(0, bare.find(" / ")), commas, {});
    const auto second = read_unmarked(view(plain).substr(slash + 3), comma::grouping, {});
    if (first && second && first->in && second->in && first->in->of != second->in->of) return first;
  }

  // Beside a ratio or a percentage, an arrow or a red dot may stand for the sign.
  const std::optional<printed_figure> found = read_unmarked(bare, commas, usual);
  const bool has_direction = found && found->in && (found->in->is_relative() || found->in->of == dimension::percentage);
  return has_direction ? std::nullopt : found;
}

bool is_missing(view text) {
  const std::string small = lower(trimmed(plain_figure(text), " \t-"));
  return is_one_of(small, {"", "n/a", "na", "none", "null", "nan", "nan%", "oom", "/"});
}

std::string figure_text(double value, const unit& in) {
  if (in.of == dimension::time) return duration_text(value);
  return fmt::format("{:.6g}{}{}", value, in.standard.size() == 1 ? "" : " ", in.standard);
}

}  // namespace lockstep::detail
