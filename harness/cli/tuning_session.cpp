#include "cli/tuning_session.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <stdexcept>

#include "cli/commands.hpp"
#include "storage/overwriting.hpp"
#include "storage/result_files.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "tuning/summary.hpp"

namespace lockstep::detail {
namespace {

constexpr unsigned usual_launch_limit_seconds = 10;

unsigned launch_limit_of(const tune_arguments& arguments) {
  return arguments.checking.launch_limit > 0 ? arguments.checking.launch_limit : usual_launch_limit_seconds;
}

std::vector<tuning> read_tunings(const std::vector<std::filesystem::path>& files) {
  std::vector<tuning> tunings;
  tunings.reserve(files.size());
  for (const auto& file : files) tunings.push_back(parse_file(file, tuning_from_json));
  return tunings;
}

}  // namespace

int show_tuning_files(const std::vector<std::filesystem::path>& files, const tune_arguments& arguments) {
  const std::vector<tuning> tunings = read_tunings(files);
  print_output(summary_of(tunings, arguments.format, arguments.top));
  return std::ranges::any_of(tunings, is_flagged) ? exit_flagged : exit_nothing_to_flag;
}

double tuning_session::seconds_left() const {
  return arguments_.time_limit - std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
}

bool tuning_session::must_stop() const { return was_interrupted() || seconds_left() <= 0; }

bool tuning_session::has_work() const {
  return std::ranges::any_of(tunings_,
                             [&](const tuning& one) { return next_batch(one, arguments_.processes).has_value(); });
}

int tuning_session::run(std::vector<tuning> blanks, const std::function<void(std::vector<tuning>&)>& prepare,
                        const std::vector<std::string>& words) {
  tunings_ = std::move(blanks);
  for (tuning& blank : tunings_) {
    if (!arguments_.cache.empty()) blank.cache = flush_named(arguments_.cache);
    blank.most_scratch = arguments_.most_scratch;
    files_.push_back(std::filesystem::path(arguments_.out) / (name_of(blank) + ".tuning.json"));
  }
  const std::list<write_lock> locks(files_.begin(), files_.end());
  if (arguments_.resume) resume();
  if (has_work()) {
    prepare(tunings_);
    for (std::size_t i = 0; i < files_.size(); ++i) {
      if (!arguments_.resume) keep_earlier(files_[i]);
      write_atomically(files_[i], to_json(tunings_[i]));
    }
    progress bar("Tuning " + arguments_.subject);
    bar.begin_part();
    while (has_work() && !must_stop()) start_process(words);
  }
  if (has_work()) {
    throw std::runtime_error(fmt::format("{}. What was measured is in {}; add --resume to go on from here",
                                         was_interrupted() ? "interrupted" : "the time limit is up", arguments_.out));
  }
  return show_tuning_files(files_, arguments_);
}

void tuning_session::resume() {
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (!std::filesystem::exists(files_[i])) continue;
    tuning held = parse_file(files_[i], tuning_from_json);
    require_resumable(files_[i], [&] { require_same_request(held, tunings_[i]); });
    tunings_[i] = std::move(held);
  }
}

void tuning_session::start_process(const std::vector<std::string>& words) {
  std::vector<std::string> command{this_program(), "tune"};
  const auto add = [&](const char* option, const auto& value) {
    command.push_back(fmt::format("{}={}", option, value));
  };
  // Each process gets a new seed, even if the command is resumed with the same --seed.
  std::size_t earlier = 0;
  for (const tuning& one : tunings_) earlier += one.search.runs.size() + one.confirmation.runs.size();
  add("--seed", static_cast<std::uint32_t>(arguments_.seed + earlier));
  add("--processes", arguments_.processes);
  add("--time-limit", std::max(seconds_left(), 0.001));
  for (const std::filesystem::path& file : files_) add("--tuning-file", file.string());
  const temporary_folder folder;
  const std::filesystem::path running_file = folder.path() / "running";
  if (tunings_[0].source) {
    add("--running-file", running_file.string());
    add("--launch-limit", launch_limit_of(arguments_));
  }
  command.insert(command.end(), words.begin(), words.end());

  std::string failure;
  std::string ending;
  try {
    const int status = run_process(command);
    if (status != 0) failure = "it met an error";
    ending = fmt::format("it ended the process with status {}", status);
  } catch (const std::runtime_error& error) {
    failure = error.what();
    const std::string signal = failure.substr(0, failure.find(" ended"));
    ending = signal == fmt::format("signal {}", SIGALRM)
                 ? fmt::format("a launch took over {} s, which is the --launch-limit", launch_limit_of(arguments_))
                 : "it crashed with " + signal;
  }
  tunings_ = read_tunings(files_);
  if (was_interrupted()) return;
  if (std::filesystem::exists(running_file)) return drop_crashed_candidate(running_file, ending);
  if (!failure.empty()) throw std::runtime_error("a measuring process stopped: " + failure);
}

void tuning_session::drop_crashed_candidate(const std::filesystem::path& running_file, const std::string& ending) {
  const running_candidate named = read_running_candidate(running_file);
  if (named.policy.empty()) throw std::runtime_error("a measuring process stopped: " + ending);
  tuning& contents = tunings_.at(named.tuning);
  drop(contents, named.policy, {fmt::format("at {}, {}", row_words(contents, named.row), ending), true});
  write_atomically(files_[named.tuning], to_json(contents));
}

void tuning_session::measure(std::span<const policy_code* const> code) const {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const std::vector<std::filesystem::path> files(arguments_.tuning_files.begin(), arguments_.tuning_files.end());
  run_batches(files, code,
              {.processes = arguments_.processes,
               .seed = arguments_.seed,
               .must_stop = [this] { return must_stop(); },
               .running_file = arguments_.running_file,
               .launch_limit_seconds = arguments_.checking.launch_limit});
}

}  // namespace lockstep::detail
