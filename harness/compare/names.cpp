#include "compare/names.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "compare/quantities.hpp"
#include "compare/typography.hpp"
#include "compare/words.hpp"
#include "storage/json_node.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

std::string usual_axis(const std::string& plain) {
  if (is_one_of(plain, {"t", "dtype", "datatype"})) return "type";
  if (is_one_of(plain, {"elements", "n", "numitems", "numelements"})) return "items";
  if (is_one_of(plain, {"keyt", "valuet"})) return plain.substr(0, plain.size() - 1);
  return plain == "offsett" ? "count" : plain;
}

// N is not among these: beside M and K, it is not what a table calls the size.
bool counts_items(const std::string& name) {
  return is_one_of(plain_axis(name),
                   {"items", "elements", "size", "inputsize", "arraysize", "problemsize", "numinputs"});
}

std::string usual_type(std::string name) {
  if (name.starts_with("torch.")) name.erase(0, 6);
  if (is_one_of(name, {"half", "__half"})) return "f16";
  if (is_one_of(name, {"bfloat16", "__nv_bfloat16"})) return "bf16";
  if (name == "int") return "i32";
  if (name == "float") return "f32";
  if (name == "double") return "f64";
  const view bare = view(name).substr(0, name.size() - (name.ends_with("_t") ? 2 : 0));
  for (const view kind : {"float", "fp", "int", "uint"}) {
    if (bare.starts_with(kind) && is_digits(bare.substr(kind.size())))
      return kind[0] + std::string(bare.substr(kind.size()));
  }
  return name;
}

std::string with_caret_for_power(const std::string& text) {
  if (text.starts_with("2**") || text.starts_with("1<<")) return "2^" + text.substr(3);
  if (text.empty() || !is_digit(text[0])) return text;
  const std::string power = replaced(with_carets(text), {{"\u00D7", "x"}, {" x ", "x"}, {" \u00D7 ", "x"}});
  const std::size_t ten = power.starts_with("10^") ? 0 : power.find("x10^");
  if (ten == nowhere) return power;
  const std::string number = (ten == 0 ? "1" : power.substr(0, ten)) + "e" + power.substr(power.find('^', ten) + 1);
  return parse_number(number) ? number : power;
}

// Markdown's [text](address).
std::string without_link(const std::string& text) {
  const std::size_t end = text.find("](");
  return text.starts_with('[') && text.ends_with(')') && end != nowhere ? text.substr(1, end - 1) : text;
}

// Of "M x N", "(M, N)" or "128x256". A small x is a letter unless spaces, digits or capitals stand around it.
std::vector<std::string> items_of_tuple(view text) {
  std::string list = replaced(trimmed(text, "()[] "), {{"\u00D7", ","}, {" x ", ","}});
  const auto parts_at_x = [](char c) { return is_digit(c) || is_upper(c); };
  for (std::size_t i = 1; i + 1 < list.size(); ++i) {
    if (list[i] == 'x' && parts_at_x(list[i - 1]) && parts_at_x(list[i + 1])) list[i] = ',';
  }
  return pieces_of(list, ',');
}

std::string side_words(view name) {
  std::vector<std::string> words = words_of(name);
  std::erase_if(words, [](const std::string& word) { return is_one_of(word, {"this", "the", "with", "branch"}); });
  return join(words, " ");
}

bool is_listed(const std::string& word, view list) { return contains(list, " " + word + " "); }

bool is_a_year(const std::string& digits) { return digits.size() == 4 && digits >= "2007" && digits < "2040"; }

// As in "Table 2", "CUDA 13.0" or "RTX 4090".
bool takes_a_number(const std::string& word) {
  return is_listed(word,
                   " table figure fig section appendix run pr request issue version release driver cuda ctk cccl cub"
                   " nvcc gcc clang sm rtx gtx ubuntu ");
}

// Whether the word names hardware, such as h100, gb200, mi300x, l40s, sm90, hbm3 or 80gb. f64 and b32 do not: they
// describe the data.
bool is_a_model(const std::string& word) {
  const std::size_t start = word.find_first_of("0123456789");
  if (start == nowhere) return false;
  const std::string family = word.substr(0, start);
  return (start == 0 && word.ends_with("gb")) || is_listed(word, " l4 t4 ") ||
         is_listed(family, " gb gh gtx hbm mi rtx sm sxm ") ||
         (is_listed(family, " a b h l p v ") && word[word.find_last_of("0123456789")] == '0');
}

bool is_ordinary_in_titles(const std::string& word) {
  constexpr view grammar =
      " a against an and are as at between by for from here in is my of on our over the their these"
      " this to under using versus vs we what with ";
  constexpr view reporting =
      " baseline base bench benchmark benchmarking benchmarks before after better bm change changes compared comparison"
      " comparisons description detailed details edit evaluation example experiment experimental experiments figures "
      "final "
      "findings "
      "found higher"
      " initial kernel kernels latest lower measured measurement measurements motivation new note numbers old original "
      "output ours"
      " overview paper profiling published pull purpose readme reference reported result results runs summary tables "
      "test tests testing "
      "update ";
  constexpr view quantities =
      " bandwidth execution latency microseconds milliseconds ms ns perf performance"
      " runtime seconds speed speedup speedups throughput time times timing timings up us ";
  constexpr view machines =
      " ada ampere blackwell card desktop device force ge geforce generation gpu gpus hopper laptop"
      " linux machine nvbench nvidia nvl pcie server sxm tesla ti turing windows workstation ";
  return std::ranges::any_of(std::array{grammar, reporting, quantities, machines},
                             [&](view list) { return is_listed(word, list); });
}

}  // namespace

std::string plain_value(const std::string& text) {
  // A double would not tell large integers apart.
  if (is_digits(view(text).substr(text.starts_with('-') ? 1 : 0)) && !text.starts_with('0')) return text;
  const bool is_power = text.starts_with("2^");
  // NVBench prints "2^10 = 1024" or "2^10 (1024)".
  const std::size_t end = std::min({text.find(" = "), text.find(" ("), text.size()});
  const std::optional<double> number = parse_number(is_power ? text.substr(2, end - 2) : text);
  if (!number) return text;
  const double value = is_power ? std::exp2(*number) : *number;
  if (!std::isfinite(value)) return text;
  std::string plain = value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
  return is_power && end < text.size() && trimmed(view(text).substr(end), " =()") != plain ? text : plain;
}

std::string loose_value(const std::string& text, multiples sizes) {
  std::string loose = lower(trimmed(replaced(with_ascii_digits(without_markup(without_link(text))),
                                             {{"\\_", "_"}, {"\u00A0", " "}, {"$", ""}, {"`", ""}})));
  if (loose.starts_with("2^{") && loose.ends_with('}')) loose = replaced(loose, {{"{", ""}, {"}", ""}});
  loose = plain_value(with_caret_for_power(loose));
  if (loose.empty() || !is_digit(loose[0])) return usual_type(loose);

  // Spaces, or several points, part the thousands as commas do.
  const std::string grouped = replaced(loose, {{" ", ","}, {"\u202F", ","}, {"'", ","}, {".", ","}});
  if (std::ranges::count(loose, '.') != 1 && grouped.find_first_not_of("0123456789,") == nowhere &&
      read_figure(grouped))
    loose = grouped;
  const std::size_t end = std::min(loose.find_first_not_of("0123456789.,"), loose.size());
  const view suffix = trimmed(view(loose).substr(end));
  const std::optional<printed_figure> number = read_figure(loose.substr(0, end));
  if (!number) return loose;
  const std::string digits = replaced(loose.substr(0, end), {{",", ""}});
  if (suffix.empty()) return plain_value(digits);
  if (!is_one_of(suffix, {"k", "m", "g", "ki", "mi", "gi"})) return loose;
  const double base = sizes == multiples::binary || suffix.size() == 2 ? 1024 : 1000;
  const double multiple = std::pow(base, static_cast<double>(view("kmg").find(suffix[0]) + 1));
  return fmt::format("{:.0f}", parse_number(digits).value_or(0) * multiple);
}

std::string plain_axis(view name) {
  return replaced(lower(name.substr(0, name.find('{'))), {{" ", ""}, {"\\_", ""}, {"_", ""}, {"$", ""}});
}

const axis_value* find_axis(const axis_values& axes, const std::string& name) {
  auto found = std::ranges::find(axes, name, &axis_value::name);
  if (found != axes.end()) return &*found;
  const std::string plain = plain_axis(name);
  found = std::ranges::find(axes, plain, [](const axis_value& axis) { return plain_axis(axis.name); });
  if (found != axes.end()) return &*found;
  found = std::ranges::find(axes, usual_axis(plain), [](auto& axis) { return usual_axis(plain_axis(axis.name)); });
  if (found != axes.end() || !counts_items(name)) return found != axes.end() ? &*found : nullptr;
  found = std::ranges::find_if(axes, counts_items, &axis_value::name);
  return found != axes.end() ? &*found : nullptr;
}

std::vector<std::string> distinctive_words(const std::string& name) {
  // A section's number, as in "3.1 Results", has a point.
  const std::size_t start = std::min(name.find_first_not_of("0123456789."), name.size());
  const bool is_numbered = contains(name.substr(0, start), ".") && name[start] == ' ';

  std::vector<std::string> telling;
  bool may_be_label = false;
  bool follows_telling = false;
  std::vector<std::string> pieces;
  for (const view piece : split(view(name).substr(is_numbered ? start : 0), " ()[]")) {
    if (piece.size() < 3 || !unit_named(piece)) pieces.emplace_back(piece);
  }
  for (const std::string& word : words_of(join(pieces, " "))) {
    if (is_digits(word) && (may_be_label || (is_a_year(word) && !follows_telling))) continue;
    may_be_label = takes_a_number(word);
    follows_telling = !may_be_label && !is_a_model(word) && !is_ordinary_in_titles(word);
    if (follows_telling) telling.push_back(word);
  }
  return telling;
}

bool names_the_reference(view name) {
  return is_one_of(side_words(name), {"ref", "reference", "baseline", "base", "before", "before pr", "before change",
                                      "old", "main", "master", "original", "without pr", "previous"});
}

bool names_the_compared(view name) {
  return is_one_of(side_words(name), {"cmp", "new", "after", "after pr", "after change", "pr", "ours", "patch",
                                      "patched", "optimized", "optimised", "proposed"});
}

axis_values parts_of_shape(const axis_value& shape) {
  axis_values parts;
  if (contains(shape.text, "=")) {
    const std::string list = replaced(shape.text, {{" = ", "="}});
    for (view part : split(list, ",; ()")) {
      if (std::ranges::count(part, '=') != 1) return {};
      const view name = take_until(part, '=');
      parts.push_back({std::string(name), std::string(part)});
    }
  } else if (contains(shape.name, "=")) {
    for (const std::string& name : pieces_of(shape.name, '=')) parts.push_back({name, shape.text});
  } else {
    // "Shape (M, N)" names them in its brackets.
    const std::size_t open = shape.name.find_first_of("([");
    const std::vector<std::string> names = items_of_tuple(view(shape.name).substr(open == nowhere ? 0 : open));
    const std::vector<std::string> values = items_of_tuple(shape.text);
    if (names.size() < 2 || names.size() != values.size()) return {};
    for (std::size_t i = 0; i < names.size(); ++i) parts.push_back({names[i], values[i]});
  }
  return parts;
}

const std::string& matching::our_name(const std::string& theirs) const {
  const auto found = renamed.find(theirs);
  return found == renamed.end() ? theirs : found->second;
}

axis_values matching::our_axes(const axis_values& theirs) const {
  axis_values ours;
  for (const auto& [name, text] : theirs) {
    auto entry = renamed.find(name);
    if (entry == renamed.end()) {
      entry = std::ranges::find(renamed, plain_axis(name), [](const auto& one) { return plain_axis(one.first); });
    }
    const bool is_renamed = entry != renamed.end() && !name.empty();
    const bool is_left_out = is_renamed ? entry->second.empty() : name.empty() && our_name(text).empty();
    if (is_left_out) continue;
    const axis_value axis{is_renamed ? entry->second : name, our_name(text)};
    axis_values parts = is_renamed && contains(axis.name, ",") ? parts_of_shape(axis) : axis_values();
    if (parts.empty()) parts = {axis};
    ours.insert(ours.end(), parts.begin(), parts.end());
  }
  return ours;
}

google_name split_google_name(view name) {
  const std::vector<view> parts = split(name, "/");
  if (parts.empty()) return {};
  const std::size_t open = parts[0].ends_with('>') ? parts[0].find('<') : nowhere;
  google_name parsed{std::string(parts[0].substr(0, open))};
  if (open != nowhere) {
    for (const view type : split(parts[0].substr(open + 1, parts[0].size() - open - 2), ",")) {
      parsed.arguments.push_back({"", std::string(trimmed(type))});
    }
  }
  for (const view part : std::span(parts).subspan(1)) {
    const std::size_t colon = contains(part, "::") ? nowhere : part.find(':');
    const view key = part.substr(0, colon);
    if (is_one_of(key, {"manual_time", "real_time", "process_time", "iterations", "repeats", "min_time",
                        "min_warmup_time"})) {
      continue;
    }
    parsed.arguments.push_back({std::string(colon == nowhere ? "" : key), std::string(part.substr(colon + 1))});
  }
  return parsed;
}

void axis_catalogue::add(const axis_values& axes) {
  for (const auto& [name, text] : axes) {
    const auto held = std::ranges::find(values_, name, [](const auto& entry) { return entry.first; });
    (held == values_.end() ? values_.emplace_back(name, std::set<std::string>{}) : *held)
        .second.insert(loose_value(text));
  }
}

void axis_catalogue::name_arguments(axis_values& axes) const {
  // If as many numeric arguments as numeric axes are left, they are matched in order: of Rows and Cols, the first
  // number is Rows. If there are fewer, the axes with a single value are the ones left unsaid.
  const auto is_number = [](const std::string& text) { return parse_number(text).has_value(); };
  for (axis_value& argument : axes) {
    if (!argument.name.empty()) continue;
    const std::string value = loose_value(argument.text);
    std::vector<const std::string*> numeric;
    std::vector<const std::string*> varying;
    for (const auto& [name, values] : values_) {
      if (find_axis(axes, name) != nullptr) continue;
      if (is_number(value) && is_number(*values.begin())) {
        numeric.push_back(&name);
        if (values.size() > 1) varying.push_back(&name);
      }
      if (argument.name.empty() && values.contains(value)) argument.name = name;
    }
    const auto is_open = [&](const axis_value& one) {
      return (&one == &argument || one.name.empty()) && is_number(loose_value(one.text));
    };
    for (const auto* names : {&varying, &numeric}) {
      if (!names->empty() && std::cmp_equal(names->size(), std::ranges::count_if(axes, is_open)))
        argument.name = *names->front();
    }
  }
}

}  // namespace lockstep::detail
