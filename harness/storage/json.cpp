#include "storage/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "storage/encoding.hpp"

namespace lockstep::detail {
namespace {

using nlohmann::json;

constexpr const char* result_format = "lockstep-result";
constexpr int result_version = 1;
constexpr std::int64_t longest_sample_ns = 1'000'000'000'000'000;

void expect(bool holds, const std::string& path, const char* wanted) {
  if (!holds) throw std::invalid_argument(fmt::format("{} should be {}", path, wanted));
}

std::vector<std::int64_t> unpack(const stored::packed_samples& packed, const std::string& path) {
  expect(packed.step > 0 && packed.least <= longest_sample_ns, path, "times in nanoseconds, with a positive step");
  const auto most_steps = static_cast<std::uint64_t>((longest_sample_ns - packed.least) / packed.step);
  std::vector<std::int64_t> times;
  for (const std::uint64_t steps : packed.steps) {
    expect(steps <= most_steps, path, "times of at most 10^15 nanoseconds");
    times.push_back(packed.least + static_cast<std::int64_t>(steps) * packed.step);
  }
  return times;
}

template <class T>
void decode(const json& source, const std::string& path, T& value) {
  if constexpr (std::same_as<T, std::string>) {
    expect(source.is_string(), path, "text");
    value = source.get<T>();
  } else if constexpr (std::same_as<T, bool>) {
    expect(source.is_boolean(), path, "true or false");
    value = source.get<T>();
  } else if constexpr (std::floating_point<T>) {
    expect(source.is_number(), path, "a number");
    value = source.get<T>();
  } else if constexpr (std::integral<T>) {
    expect(source.is_number_unsigned() && std::in_range<T>(source.get<std::uint64_t>()), path,
           "a whole number, neither negative nor too large");
    value = static_cast<T>(source.get<std::uint64_t>());
  } else if constexpr (std::is_enum_v<T>) {
    const auto known = stored::names(value);
    std::string name;
    decode(source, path, name);
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) throw std::invalid_argument(fmt::format("{} has the unknown value \"{}\"", path, name));
    value = static_cast<T>(found - known.begin());
  } else if constexpr (stored::nullable<T>) {
    if (!source.is_null()) decode(source, path, value.emplace());
  } else if constexpr (std::same_as<T, std::vector<std::int64_t>>) {
    stored::packed_samples packed;
    decode(source, path, packed);
    value = unpack(packed, path);
  } else if constexpr (stored::list<T>) {
    expect(source.is_array(), path, "a list");
    for (std::size_t i = 0; i < source.size(); ++i) {
      decode(source[i], fmt::format("{}[{}]", path, i), value.emplace_back());
    }
  } else if constexpr (stored::name_map<T>) {
    expect(source.is_object(), path, "an object");
    for (const auto& [name, item] : source.get_ref<const json::object_t&>()) {
      decode(item, fmt::format("{}.{}", path, name), value[name]);
    }
  } else {
    expect(source.is_object(), path, "an object");
    stored::fields(value, [&](const char* name, auto& member, auto... absent) {
      const std::string inner = path.empty() ? name : path + "." + name;
      if (source.contains(name)) return decode(source[name], inner, member);
      if (sizeof...(absent) == 0) throw std::invalid_argument(inner + " is missing");
    });
  }
}

}  // namespace

std::string to_json(const result& contents) {
  using stored::dump, stored::one_a_line;
  const json document = stored::encode(contents);
  return fmt::format(
      "{{\"format\":\"{}\",\"version\":{},\n\"study\":{},\n\"platform\":{},\n\"runs\":{},\n\"rows\":{}{}}}\n",
      result_format, result_version, dump(document["study"]), dump(document["platform"]), one_a_line(document["runs"]),
      one_a_line(document["rows"]), document.contains("code") ? ",\n\"code\":" + dump(document["code"]) : "");
}

result result_from_json(std::string_view text) { return result_from(parse_json(text)); }

result result_from(const json_node& root) {
  const json& document = root.value();
  if (!document.contains("format") || document["format"] != result_format) {
    throw std::invalid_argument(fmt::format(R"(it is not a result file: its "format" is not "{}")", result_format));
  }
  if (!document.contains("version")) throw std::invalid_argument("version is missing");
  int version = 0;
  decode(document["version"], "version", version);
  if (version != result_version) {
    throw std::invalid_argument(fmt::format("it is version {}, and this program reads {}", version, result_version));
  }
  result contents;
  decode(document, "", contents);
  validate(contents);
  return contents;
}

}  // namespace lockstep::detail
