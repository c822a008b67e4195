#include "results/json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "results/tables.hpp"
#include "statistics/fits.hpp"
#include "statistics/medians.hpp"
#include "statistics/paired.hpp"

namespace lockstep::detail {
namespace {

using nlohmann::json;

constexpr const char* result_format = "lockstep-result";
constexpr int result_version = 1;
constexpr std::int64_t longest_sample_ns = 1'000'000'000'000'000;

// Marks a field that is left out of the file while it has its default value.
struct may_be_absent {};

// Each stored type lists its fields once, for both directions.

void fields(harness::comparison& value, auto&& field) {
  field("name", value.name);
  field("baseline", value.baseline);
  field("contender", value.contender);
}

void fields(harness::margin& value, auto&& field) {
  field("share", value.share);
  field("us", value.us);
}

void fields(harness::target& value, auto&& field) {
  field("name", value.name);
  field("baseline", value.baseline);
  field("contender", value.contender);
  field("where", value.where);
  field("mean", value.mean);
  field("floor", value.floor);
  field("extra_us", value.extra_us);
}

void fields(harness::verdict_target& value, auto&& field) {
  field("name", value.name);
  field("comparison", value.comparison);
  field("counted", value.counted);
  field("least", value.least);
  field("most", value.most);
  field("verdicts", value.verdicts);
}

void fields(harness::figure& value, auto&& field) {
  field("title", value.title);
  field("shows", value.shows);
  field("where", value.where);
  field("panels", value.panels);
  field("colour", value.colour);
}

void fields(harness::study_description& value, auto&& field) {
  field("name", value.name);
  field("question", value.question);
  field("notes", value.notes);
  field("axes", value.axes);
  field("variants", value.variants);
  field("comparisons", value.comparisons);
  field("answer_by", value.answer_by);
  field("targets", value.targets);
  field("figures", value.figures);
  field("margin", value.margin, may_be_absent{});
  field("flags_slow_rows", value.flags_slow_rows, may_be_absent{});
  field("allocation_free", value.allocation_free, may_be_absent{});
  field("verdict_targets", value.verdict_targets, may_be_absent{});
  field("most_seconds_per_row", value.most_seconds_per_row, may_be_absent{});
  field("shows_scratch", value.shows_scratch, may_be_absent{});
}

void fields(platform& value, auto&& field) {
  field("gpu", value.gpu);
  field("compute_capability", value.compute_capability);
  field("multiprocessors", value.multiprocessors);
  field("l2_bytes", value.l2_bytes);
  field("peak_bytes_per_second", value.peak_bytes_per_second);
  field("driver", value.driver);
  field("toolkit", value.toolkit);
  field("host_compiler", value.host_compiler);
  field("architectures", value.architectures);
  field("libraries", value.libraries);
  field("commit", value.commit);
}

void fields(run& value, auto&& field) {
  field("started", value.started);
  field("gpu_uuid", value.gpu_uuid);
  field("seed", value.seed);
  field("repeat", value.repeat, may_be_absent{});
  field("seconds", value.seconds, may_be_absent{});
}

void fields(variant_samples& value, auto&& field) {
  field("outcome", value.result, may_be_absent{});
  field("reason", value.reason, may_be_absent{});
  field("host_ns", value.host_ns, may_be_absent{});
  field("ns", value.ns, may_be_absent{});
  field("scratch_bytes", value.scratch_bytes, may_be_absent{});
}

void fields(measurement& value, auto&& field) {
  field("run", value.run);
  field("skipped", value.skipped, may_be_absent{});
  field("variants", value.variants, may_be_absent{});
  field("clock_mhz", value.clock_mhz, may_be_absent{});
  field("clock_drops", value.clock_drops, may_be_absent{});
}

void fields(call_counts& value, auto&& field) {
  field("allocations", value.allocations, may_be_absent{});
  field("frees", value.frees, may_be_absent{});
  field("synchronisations", value.synchronisations, may_be_absent{});
  field("pool_requests", value.pool_requests, may_be_absent{});
  field("functions", value.functions, may_be_absent{});
}

void fields(variant_audit& value, auto&& field) {
  field("skipped", value.skipped, may_be_absent{});
  field("first", value.first, may_be_absent{});
  field("steady", value.steady, may_be_absent{});
  field("steady_launches", value.steady_launches, may_be_absent{});
}

void fields(row_result& value, auto&& field) {
  field("values", value.description.values);
  field("items", value.description.items);
  field("bytes", value.description.bytes);
  field("published_us", value.description.published_us, may_be_absent{});
  field("measurements", value.measurements);
  field("audits", value.audits, may_be_absent{});
  field("alone", value.alone, may_be_absent{});
}

void fields(table& value, auto&& field) {
  field("title", value.title);
  field("header", value.header);
  field("lines", value.lines);
}

void fields(code_report& value, auto&& field) {
  field("made", value.made);
  field("answer", value.answer);
  field("tables", value.tables);
}

void fields(result& value, auto&& field) {
  field("study", value.study);
  field("platform", value.measured_on);
  field("runs", value.runs);
  field("rows", value.rows);
  field("code", value.code, may_be_absent{});
}

// Event times fall on a grid of a few dozen nanoseconds, so counting steps from the least halves the file.
struct packed_samples {
  std::int64_t least = 0;
  std::int64_t step = 0;
  std::vector<std::uint64_t> steps;
};

void fields(packed_samples& value, auto&& field) {
  field("least", value.least);
  field("step", value.step);
  field("steps", value.steps);
}

packed_samples pack(const std::vector<std::int64_t>& times) {
  packed_samples packed{.least = times.empty() ? 0 : std::ranges::min(times)};
  for (const std::int64_t time : times) packed.step = std::gcd(packed.step, time - packed.least);
  packed.step = std::max<std::int64_t>(packed.step, 1);
  for (const std::int64_t time : times) packed.steps.push_back((time - packed.least) / packed.step);
  return packed;
}

constexpr std::array<const char*, 2> names(harness::quantity) { return {"time", "ratio"}; }
constexpr std::array<const char*, 4> names(verdict) { return {"FAST", "SAME", "SLOW", "UNSURE"}; }
constexpr std::array<const char*, 4> names(outcome) { return {"timed", "unavailable", "failed", "wrong"}; }

template <class T>
concept name_map = requires { typename T::mapped_type; };
template <class T>
concept list = requires(T items) { items.emplace_back(); };
template <class T>
concept nullable = requires(T value) { value.has_value(); };

// Takes a copy, because the field lists want something that they could write to.
template <class T>
json encode(T value) {
  if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names(value).at(static_cast<std::size_t>(value));
  } else if constexpr (nullable<T>) {
    return value ? encode(*value) : json();
  } else if constexpr (std::same_as<T, std::vector<std::int64_t>>) {
    return encode(pack(value));
  } else if constexpr (list<T>) {
    json array = json::array();
    for (auto& item : value) array.push_back(encode(std::move(item)));
    return array;
  } else if constexpr (name_map<T>) {
    json object = json::object();
    for (auto& [name, item] : value) object[name] = encode(std::move(item));
    return object;
  } else {
    json object = json::object();
    fields(value, [&]<class Field>(const char* name, Field& member, auto... absent) {
      if (sizeof...(absent) == 0 || member != Field{}) object[name] = encode(std::move(member));
    });
    return object;
  }
}

void expect(bool holds, const std::string& path, const char* wanted) {
  if (!holds) throw std::invalid_argument(fmt::format("{} should be {}", path, wanted));
}

std::vector<std::int64_t> unpack(const packed_samples& packed, const std::string& path) {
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
    const auto known = names(value);
    std::string name;
    decode(source, path, name);
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) throw std::invalid_argument(fmt::format("{} has the unknown value \"{}\"", path, name));
    value = static_cast<T>(found - known.begin());
  } else if constexpr (nullable<T>) {
    if (!source.is_null()) decode(source, path, value.emplace());
  } else if constexpr (std::same_as<T, std::vector<std::int64_t>>) {
    packed_samples packed;
    decode(source, path, packed);
    value = unpack(packed, path);
  } else if constexpr (list<T>) {
    expect(source.is_array(), path, "a list");
    for (std::size_t i = 0; i < source.size(); ++i) {
      decode(source[i], fmt::format("{}[{}]", path, i), value.emplace_back());
    }
  } else if constexpr (name_map<T>) {
    expect(source.is_object(), path, "an object");
    for (const auto& [name, item] : source.get_ref<const json::object_t&>()) {
      decode(item, fmt::format("{}.{}", path, name), value[name]);
    }
  } else {
    expect(source.is_object(), path, "an object");
    fields(value, [&](const char* name, auto& member, auto... absent) {
      const std::string inner = path.empty() ? name : path + "." + name;
      if (source.contains(name)) return decode(source[name], inner, member);
      if (sizeof...(absent) == 0) throw std::invalid_argument(inner + " is missing");
    });
  }
}

std::string dump(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

std::string one_a_line(const json& array) {
  std::string lines;
  for (const json& item : array) lines += (lines.empty() ? "" : ",\n") + dump(item);
  return "[\n" + lines + "\n]";
}

json summarise_row(const harness::study_description& study, const row_result& row, const std::vector<flush>& modes) {
  json summary = json::object();
  summary["values"] = encode(row.description.values);
  summary["items"] = row.description.items;
  summary["bytes"] = row.description.bytes;
  summary["processes"] = runs_of(row);
  summary["published_us"] = encode(row.description.published_us);
  summary["clock_drops"] = clock_drops(row);
  summary["audits"] = encode(row.audits);
  for (const std::string& variant : study.variants) {
    summary["host_us"][variant] = encode(host_us(row, variant));
    summary["no_time"][variant] = why_no_time(row, variant);
  }
  for (const flush mode : modes) {
    json& times = summary["median_us"][name_of(mode)] = json::object();
    json& ratios = summary["ratios"][name_of(mode)] = json::object();
    for (const std::string& variant : study.variants) times[variant] = encode(median_us(row, variant, mode));
    for (const harness::comparison& pair : study.comparisons) {
      ratios[pair.name] = encode(median_ratio(paired_medians(row, pair.baseline, pair.contender, mode)));
    }
  }
  return summary;
}

void add_intervals(const result& contents, flush mode, json& rows) {
  for (json& row : rows) row["intervals"][name_of(mode)] = json::object();
  for (const harness::comparison& pair : contents.study.comparisons) {
    const std::vector<std::optional<ruling>> rulings = paired_rulings(contents, pair, mode);
    for (std::size_t row = 0; row < rulings.size(); ++row) {
      json& entry = rows[row]["intervals"][name_of(mode)][pair.name];
      if (!rulings[row]) continue;
      entry["ratio"] = 1 / rulings[row]->ratio;
      entry["low"] = 1 / rulings[row]->high;
      entry["high"] = 1 / rulings[row]->low;
      entry["verdict"] = name_of(rulings[row]->said);
      entry["why"] = rulings[row]->why;
    }
  }
}

json summarise_fits(const result& contents) {
  json all = json::array();
  for (const series_fit& series : fit_series(contents)) {
    json& entry = all.emplace_back();
    entry["values"] = encode(series.values);
    for (const auto& [variant, line] : series.lines) {
      json& fitted = entry["variants"][variant];
      fitted["fixed_us"] = line.fixed_us;
      fitted["us_per_item"] = line.us_per_item;
      fitted["bytes_per_second"] = encode(line.bytes_per_second);
      fitted["worst_error"] = line.worst_error;
    }
    entry["crossings"] = json::array();
    for (const crossing& found : series.crossings) {
      json& crossed = entry["crossings"].emplace_back();
      crossed["items"] = found.items;
      crossed["faster_below"] = found.faster_below;
      crossed["faster_above"] = found.faster_above;
    }
  }
  return all;
}

// The samples of a few rows, from the smallest to the largest. All of them would make the summary as large as the file.
json summarise_samples(const result& contents, flush mode) {
  constexpr std::size_t most_rows = 4;
  constexpr std::size_t most_set_ups = 8;
  constexpr std::size_t most_samples = 100;
  std::vector<const row_result*> timed;
  for (const row_result& row : contents.rows) {
    const auto has_time = [&](const std::string& variant) { return median_us(row, variant, mode).has_value(); };
    if (std::ranges::any_of(contents.study.variants, has_time)) timed.push_back(&row);
  }
  std::ranges::stable_sort(timed, {}, [](const row_result* row) { return row->description.items; });

  json shown = json::array();
  const std::size_t count = std::min(most_rows, timed.size());
  for (std::size_t i = 0; i < count; ++i) {
    const row_result& row = *timed[i * (timed.size() - 1) / std::max<std::size_t>(count - 1, 1)];
    json& entry = shown.emplace_back();
    entry["values"] = encode(row.description.values);
    entry["us"] = json::object();
    for (const std::string& variant : contents.study.variants) {
      for (std::size_t set_up = 0; set_up < std::min(most_set_ups, row.measurements.size()); ++set_up) {
        const auto* ns = is_faulty(row, variant) ? nullptr : samples_of(row.measurements[set_up], variant, mode);
        if (ns == nullptr) continue;
        json& times = entry["us"][variant].emplace_back();
        for (std::size_t k = 0; k < std::min(most_samples, ns->size()); ++k)
          times.push_back(static_cast<double>((*ns)[k]) / 1000);
      }
    }
  }
  return shown;
}

json summarise(const result& contents) {
  json summary = encode(contents.study);
  summary["platform"] = encode(contents.measured_on);
  summary["recorded"] = where_and_when(contents);
  summary["answer"] = encode(answer(contents));
  summary["notes"] = encode(notes(contents));
  summary["flagged"] = flagged(contents);
  summary["tables"] = encode(tables(contents));
  const std::vector<flush> modes = flushes_in(contents);
  summary["cache"] = name_of(modes[0]);
  summary["fits"] = summarise_fits(contents);
  summary["samples"] = summarise_samples(contents, modes[0]);

  json rows = json::array();
  for (const row_result& row : contents.rows) rows.push_back(summarise_row(contents.study, row, modes));
  for (const flush mode : modes) add_intervals(contents, mode, rows);
  summary["rows"] = json::array();
  for (json& row : rows) {
    if (row["processes"] != 0) summary["rows"].push_back(std::move(row));
  }
  return summary;
}

}  // namespace

std::string to_json(const result& contents) {
  const json document = encode(contents);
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

std::string json_string(const std::string& text) { return dump(text); }

std::string summary_json(std::span<const result> results) {
  json studies = json::array();
  for (const result& contents : results) studies.push_back(summarise(contents));
  return fmt::format("{{\"format\":\"lockstep-summary\",\"version\":1,\"studies\":{}}}\n", one_a_line(studies));
}

}  // namespace lockstep::detail
