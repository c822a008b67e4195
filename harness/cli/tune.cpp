// lockstep tune: the entry of the command, and the search of a primitive's policies.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "cli/commands.hpp"
#include "cli/tuning_session.hpp"
#include "report/listing.hpp"
#include "storage/json_node.hpp"
#include "support/architecture.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"
#include "tuning/candidates.hpp"

namespace lockstep::detail {
namespace {

std::vector<std::int64_t> sizes_from(std::vector<std::string> texts) {
  if (texts.empty()) texts = {"2^16", "2^20", "2^24", "2^28"};
  std::set<std::int64_t> sizes;
  for (const std::string& text : texts) {
    const bool is_power = text.starts_with("2^");
    const double number = parse_number(text.substr(is_power ? 2 : 0)).value_or(-1);
    const double items = is_power ? std::exp2(number) : number;
    if (!(items >= 1 && items < 0x1p31) || items != std::floor(items)) {
      throw std::runtime_error(fmt::format("--items {}: a size is from 1 to below 2^31, such as 50000 or 2^20", text));
    }
    sizes.insert(std::llround(items));
  }
  return {sizes.begin(), sizes.end()};
}

std::vector<policy_names> groups_from(const tuner& subject, const tune_arguments& arguments) {
  policy_grid grid;
  for (const std::string& text : arguments.varied) {
    const auto [field, values] = name_and_value(text, "--vary");
    std::ranges::copy(pieces_of(values, ','), std::back_inserter(grid[field]));
  }
  return policy_groups(subject, grid.empty() ? subject.space : std::vector{grid});
}

// One for each type.
std::vector<choices> choices_from(const tuner& subject, const tune_arguments& arguments) {
  choices given;
  for (const std::string& text : arguments.settings) {
    if (!given.insert(name_and_value(text, "--set")).second)
      throw std::runtime_error("--set " + text + ": it is set already");
  }
  if (given.contains("type")) throw std::runtime_error("types go with --type");
  std::vector<choices> all;
  for (const std::string& type : arguments.types) {
    given["type"] = type;
    if (const choices chosen = choose(subject, given); std::ranges::count(all, chosen) == 0) all.push_back(chosen);
  }
  if (all.empty()) all.push_back(choose(subject, given));
  return all;
}

std::string architecture_from(const tune_arguments& arguments) {
  const std::string& given = arguments.architecture;
  if (given.empty()) {
    if (const std::optional<std::string> found = gpu_architecture()) return *found;
    throw std::runtime_error(
        "tuning needs a GPU, and CUDA finds none. --compile-only with --arch, --list and --show work without one");
  }
  require_architecture(given);
  return given;
}

std::string tuners_listed(const tune_arguments& arguments) {
  if (!arguments.subject.empty()) {
    const tuner subject = tuner_named(arguments.subject);
    std::string text;
    for (const policy_names& group : groups_from(subject, arguments)) {
      for (const std::string& policy : group) text += policy == default_policy ? "" : spelling(subject, policy) + "\n";
    }
    return text;
  }
  table overview{.header = {"Primitive", "Times", "Settings, the default first", "Fields"}};
  for (const tuner& subject : registered_tuners()) {
    std::vector<std::string> settings;
    for (const tuner_setting& one : subject.settings) settings.push_back(one.name + "=" + join(one.values, ","));
    std::vector<std::string> fields;
    for (const policy_field& one : subject.fields) {
      fields.push_back(one.enumerators.empty() ? one.name : one.name + "=" + join(one.enumerators, ","));
    }
    overview.lines.push_back({subject.primitive, subject.call, join(settings, " "), join(fields, " ")});
  }
  return to_text(overview, arguments.format);
}

// What a measuring process needs to find the same compiled policies.
std::vector<std::string> process_arguments(const tune_arguments& arguments, const std::string& architecture) {
  std::vector<std::string> words{arguments.subject, "--arch=" + architecture};
  for (const std::string& type : arguments.types) words.push_back("--type=" + type);
  for (const std::string& setting : arguments.settings) words.push_back("--set=" + setting);
  for (const std::string& field : arguments.varied) words.push_back("--vary=" + field);
  return words;
}

int tune_primitive(const tune_arguments& arguments) {
  const tuner subject = tuner_named(arguments.subject);
  const checking_arguments& checking = arguments.checking;
  if (!arguments.flags.empty() || !arguments.variants.empty() || !arguments.filter.empty() || !checking.axes.empty() ||
      checking.simulates)
    throw std::runtime_error(
        "--variant, --filter, --axis, --simulate and nvcc's flags are for a file, and not for a primitive");
  const std::vector<policy_names> groups = groups_from(subject, arguments);
  const std::vector<std::int64_t> sizes = sizes_from(arguments.items);
  const std::vector<choices> all = choices_from(subject, arguments);
  const std::string architecture = architecture_from(arguments);
  std::vector<tuning> blanks;
  std::vector<candidates> code;
  for (const choices& chosen : all) {
    blanks.push_back(blank_tuning(subject, chosen, groups, sizes));
    code.emplace_back(subject, chosen, groups, architecture);
  }

  catch_interruptions();
  tuning_session session(arguments);
  if (!arguments.tuning_files.empty()) {
    std::vector<const policy_code*> each;
    std::ranges::transform(code, std::back_inserter(each), [](const candidates& one) { return &one; });
    session.measure(each);
    return exit_nothing_to_flag;
  }
  const auto build = [&](std::vector<tuning>& tunings) {
    candidates::build(code, [&] { return session.must_stop(); });
    for (std::size_t i = 0; i < tunings.size(); ++i) {
      for (const auto& [policy, reason] : code[i].rejected()) drop(tunings[i], policy, {reason});
    }
  };
  if (!arguments.compiles_only) return session.run(blanks, build, process_arguments(arguments, architecture));
  build(blanks);
  for (const tuning& one : blanks) {
    for (const auto& [policy, why] : one.dropped) print_note(policy + ": " + printable(why.reason));
  }
  return exit_nothing_to_flag;
}

}  // namespace

int run_tune(const tune_arguments& arguments) {
  if (!arguments.shown.empty()) return show_tuning_files({arguments.shown.begin(), arguments.shown.end()}, arguments);
  if (arguments.subject.find_first_of("./") != std::string::npos) return run_tune_file(arguments);
  if (arguments.list) {
    print_output(tuners_listed(arguments));
    return exit_nothing_to_flag;
  }
  if (arguments.subject.empty())
    throw std::runtime_error("name a primitive, which `lockstep tune --list` has, or a benchmark's FILE.cu");
  return tune_primitive(arguments);
}

}  // namespace lockstep::detail
