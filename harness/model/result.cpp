#include "model/result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void require_named(const std::vector<std::string>& names, const std::string& name, const char* kind) {
  if (!is_among(names, name)) throw std::invalid_argument(fmt::format("the study has no {} \"{}\"", kind, name));
}

void validate_study(const harness::study_description& study) {
  const auto fits_a_file_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  require(!study.name.empty() && std::ranges::all_of(study.name, fits_a_file_name),
          "a study's name is made of letters, digits, '-' and '_'");
  require(!study.axes.empty(), "the study has no axes");
  require(std::set(study.axes.begin(), study.axes.end()).size() == study.axes.size(), "two axes have one name");
  require(study.margin.share >= 0 && study.margin.share < 1 && study.margin.us >= 0,
          "the margin's share is from 0 to below 1, and its time is not negative");

  const auto require_axis = [&](const std::string& axis) { require_named(study.axes, axis, "axis"); };
  const auto require_variants = [&](const auto& pair) {
    require_named(study.variants, pair.baseline, "variant");
    require_named(study.variants, pair.contender, "variant");
  };
  if (!study.answer_by.empty()) require_axis(study.answer_by);
  for (const auto& [axis, values] : study.mean_over) require_axis(axis);
  std::ranges::for_each(study.comparisons, require_variants);
  for (const harness::target& target : study.targets) {
    require_variants(target);
    for (const auto& [axis, values] : target.where) require_axis(axis);
    require(target.mean || target.floor || target.extra_us, fmt::format("target \"{}\" sets no limit", target.name));
    require(target.mean.value_or(1) > 0 && target.floor.value_or(1) > 0,
            fmt::format("target \"{}\" has a ratio that is not positive", target.name));
  }
  for (const std::string& variant : study.allocation_free) require_named(study.variants, variant, "variant");
  for (const harness::verdict_target& target : study.verdict_targets) {
    require(std::ranges::count(study.comparisons, target.comparison, &harness::comparison::name) == 1,
            fmt::format("target \"{}\" does not name one comparison", target.name));
  }
  for (const harness::figure& figure : study.figures) {
    for (const auto& [axis, values] : figure.where) require_axis(axis);
    std::ranges::for_each(figure.panels, require_axis);
    if (!figure.colour.empty()) require_axis(figure.colour);
  }
}

void validate_measurement(const result& contents, const measurement& taken) {
  require(taken.run < contents.runs.size(), fmt::format("there is no run {}", taken.run));
  for (const auto& [variant, samples] : taken.variants) {
    require_named(contents.study.variants, variant, "variant");
    require(samples.result == outcome::timed || samples.ns.empty(), "a variant that was not timed has samples");
    for (const auto& [mode, times] : samples.ns) {
      require(!times.empty() && std::ranges::min(times) > 0, "a list of samples is empty, or has a time of 0");
    }
  }
}

void validate_row(const result& contents, const row_result& row) {
  require(row.description.values.size() == contents.study.axes.size(), "it does not have one value for each axis");
  require(row.description.flops >= 0, "its flops are negative");
  for (const auto& [variant, time] : row.description.published_us) {
    require_named(contents.study.variants, variant, "variant");
    require(time > 0, "a published time is not positive");
  }
  for (const auto& [variant, audit] : row.audits) {
    require_named(contents.study.variants, variant, "variant");
    require(!audit.skipped.empty() || audit.steady_launches > 0, "an audit has no launches");
  }
  for (const measurement& taken : row.measurements) validate_measurement(contents, taken);
  for (const measurement& taken : row.alone) validate_measurement(contents, taken);
}

std::string list_libraries(const platform& where) {
  std::vector<std::string> list;
  for (const auto& [name, version] : where.libraries) list.push_back(name + " " + version);
  return join(list, ", ");
}

}  // namespace

flush flush_named(const std::string& name) {
  for (const flush mode : every_flush) {
    if (name == name_of(mode)) return mode;
  }
  throw std::invalid_argument(fmt::format("there is no cache mode \"{}\"", name));
}

std::string row_name(const harness::study_description& study, const harness::row_description& row) {
  std::string name = study.name;
  for (std::size_t i = 0; i < study.axes.size(); ++i) name += "/" + study.axes[i] + "=" + row.values.at(i);
  return name;
}

bool selects(const harness::selection& where, const harness::study_description& study,
             const harness::row_description& row) {
  for (std::size_t i = 0; i < study.axes.size(); ++i) {
    const auto wanted = where.find(study.axes[i]);
    if (wanted != where.end() && !is_among(wanted->second, row.values.at(i))) return false;
  }
  return true;
}

std::size_t runs_of(const row_result& row) {
  std::set<std::size_t> runs;
  for (const measurement& taken : row.measurements) runs.insert(taken.run);
  return runs.size();
}

std::size_t runs_of(const result& contents, const row_result& row, std::size_t repeat) {
  std::set<std::size_t> runs;
  for (const measurement& taken : row.measurements) {
    if (contents.runs[taken.run].repeat == repeat) runs.insert(taken.run);
  }
  return runs.size();
}

std::vector<flush> flushes_in(const result& contents) {
  std::set<std::string> names;
  for (const row_result& row : contents.rows) {
    for (const measurement& taken : row.measurements) {
      for (const auto& [variant, samples] : taken.variants) {
        for (const auto& [mode, times] : samples.ns) names.insert(mode);
      }
    }
  }
  std::vector<flush> modes;
  std::ranges::copy_if(every_flush, std::back_inserter(modes),
                       [&](flush mode) { return names.contains(name_of(mode)); });
  return modes.empty() ? std::vector{flush::nvbench} : modes;
}

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

void validate(const result& contents) {
  validate_study(contents.study);
  for (const table& shown : contents.code.tables) {
    const auto fits = [&](const std::vector<std::string>& line) { return line.size() == shown.header.size(); };
    require(std::ranges::all_of(shown.lines, fits), "a line of a table does not have one cell for each column");
  }
  std::set<std::vector<std::string>> seen;
  for (std::size_t i = 0; i < contents.rows.size(); ++i) {
    try {
      validate_row(contents, contents.rows[i]);
      require(seen.insert(contents.rows[i].description.values).second, "an earlier row has the same values");
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("rows[{}]: {}", i, error.what()));
    }
  }
}

void require_compatible(const result& first, const result& second) {
  const auto require_same = [](const char* what, const std::string& one, const std::string& other) {
    require(one == other, fmt::format(R"(the {} differs: "{}" and "{}")", what, one, other));
  };
  const platform& one = first.measured_on;
  const platform& other = second.measured_on;
  require_same("study", first.study.name, second.study.name);
  require_same("commit", one.commit, other.commit);
  require_same("GPU", one.gpu, other.gpu);
  require_same("driver", one.driver, other.driver);
  require_same("toolkit", one.toolkit, other.toolkit);
  require_same("peer", list_libraries(one), list_libraries(other));
  require(one == other, "the host compiler, the architectures or the GPU's configuration differs");
  require(first.study == second.study &&
              std::ranges::equal(first.rows, second.rows, {}, &row_result::description, &row_result::description),
          "the study's description or rows differ");
}

void merge_into(code_report& whole, const code_report& part) {
  const auto add_new = [](auto& held, const auto& more) {
    const auto earlier = held;
    for (const auto& one : more) {
      if (std::ranges::count(earlier, one) == 0) held.push_back(one);
    }
  };
  if (whole.made.empty()) whole.made = part.made;
  add_new(whole.answer, part.answer);
  for (const table& shown : part.tables) {
    const auto held = std::ranges::find_if(
        whole.tables, [&](const table& one) { return one.title == shown.title && one.header == shown.header; });
    if (held == whole.tables.end()) {
      whole.tables.push_back(shown);
    } else {
      add_new(held->lines, shown.lines);
    }
  }
}

void merge_into(result& whole, const result& part) {
  require_compatible(whole, part);
  merge_into(whole.code, part.code);

  std::vector<std::size_t> run_in_whole;
  for (const run& process : part.runs) {
    const auto is_it = [&](const run& held) {
      return held.started == process.started && held.gpu_uuid == process.gpu_uuid && held.seed == process.seed;
    };
    run_in_whole.push_back(std::ranges::find_if(whole.runs, is_it) - whole.runs.begin());
    if (run_in_whole.back() == whole.runs.size()) whole.runs.push_back(process);
  }
  for (std::size_t i = 0; i < part.rows.size(); ++i) {
    for (const auto list : {&row_result::measurements, &row_result::alone}) {
      std::vector<measurement>& held = whole.rows[i].*list;
      for (measurement taken : part.rows[i].*list) {
        taken.run = run_in_whole[taken.run];
        if (std::ranges::find(held, taken) == held.end()) held.push_back(std::move(taken));
      }
    }
    for (const auto& [variant, audit] : part.rows[i].audits) {
      variant_audit& held = whole.rows[i].audits[variant];
      if (held.steady_launches == 0) held = audit;
    }
  }
}

}  // namespace lockstep::detail
