#include "tuning/batches.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <new>

#include "storage/result_files.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"
#include "timing/distributions.hpp"
#include "timing/provenance.hpp"
#include "timing/workspace_access.hpp"

namespace lockstep::detail {
namespace {

// Records in a file which candidate is running. The destructor removes the file, so it is left only if the process
// crashes or is killed.
class running_candidate_file {
 public:
  running_candidate_file(std::filesystem::path file, std::size_t tuning, std::size_t row)
      : file_(std::move(file)), latest_{tuning, row} {}
  running_candidate_file(const running_candidate_file&) = delete;
  running_candidate_file& operator=(const running_candidate_file&) = delete;
  ~running_candidate_file() { unlink(file_.c_str()); }

  void announce(const std::string& policy) {
    if (file_.empty() || std::exchange(latest_.policy, policy) == policy) return;
    std::ofstream(file_) << latest_.tuning << ' ' << latest_.row << ' ' << policy;
  }

 private:
  std::filesystem::path file_;
  running_candidate latest_;
};

// Launches each policy with its own trial and a time limit, and turns a sticky CUDA error into a kernel_fault that
// names the policy.
class batch_stopwatch final : public stopwatch {
 public:
  batch_stopwatch(const batch_context& context, const std::vector<harness::trial>& trials, unsigned limit_seconds)
      : context_(context), limit_seconds_(limit_seconds) {
    for (const harness::trial& trial : trials) {
      for (const harness::variant& variant : trial.variants) trial_of_[variant.name] = &trial;
    }
  }

  void run_once(const harness::trial& /*joint*/, const harness::variant& variant) override {
    watch_launch(variant, [&] { context_.gpu.run_once(*trial_of_.at(variant.name), variant); });
  }
  sample time(const harness::trial& /*joint*/, const harness::variant& variant, flush mode) override {
    sample taken;
    watch_launch(variant, [&] { taken = context_.gpu.time(*trial_of_.at(variant.name), variant, mode); });
    return taken;
  }
  double clock_mhz() override { return context_.gpu.clock_mhz(); }

 private:
  void watch_launch(const harness::variant& variant, const std::function<void()>& launch) {
    context_.announce(variant.name);
    alarm(limit_seconds_);
    try {
      launch();
    } catch (const std::runtime_error& error) {
      const bool is_healthy = context_.gpu.is_healthy();
      alarm(0);
      if (!is_healthy) throw kernel_fault(variant.name, error.what());
      throw;
    }
    alarm(0);
  }

  const batch_context& context_;
  unsigned limit_seconds_;
  std::map<std::string, const harness::trial*> trial_of_;
};

// All the trials' variants, each with its own trial's check. Those that need too much scratch are unavailable.
harness::trial joint_trial_of(const std::vector<harness::trial>& trials, const tuning& contents) {
  harness::trial joint;
  for (const harness::trial& trial : trials) {
    for (const harness::variant& variant : trial.variants) {
      harness::variant& entry = joint.variants.emplace_back(variant);
      if (!entry.check) entry.check = trial.check;
      if (entry.name != default_policy && contents.most_scratch >= 0 &&
          std::cmp_greater(entry.scratch_bytes, contents.most_scratch)) {
        entry = {.name = variant.name, .unavailable = fmt::format("it needs {} bytes of scratch", entry.scratch_bytes)};
      }
    }
  }
  return joint;
}

class batch_runner {
 public:
  batch_runner(const batch_settings& settings, std::span<const std::filesystem::path> files)
      : settings_(settings), bar_("", static_cast<double>(files.size())) {
    gpu_->displace_memory(settings.seed);
    for (const auto& file : files) bar_.advance(share_done(parse_file(file, tuning_from_json), settings.processes));
  }

  // Returns whether the process can go on.
  bool advance(std::size_t index, const std::filesystem::path& file, const policy_code& code) {
    tuning contents = parse_file(file, tuning_from_json);
    std::optional<batch_plan> plan = next_batch(contents, settings_.processes);
    if (!plan) return true;
    const bool confirms = plan->confirms;
    require_same_platform(contents, file, code);
    result& part = confirms ? contents.confirmation : contents.search;
    part.runs.push_back({.started = utc_now(), .gpu_uuid = gpu_->uuid(), .seed = settings_.seed});

    double shown = share_done(contents, settings_.processes);
    std::set<std::size_t> confirmed_here;
    for (; plan && plan->confirms == confirms; plan = next_batch(contents, settings_.processes, confirmed_here)) {
      if (settings_.must_stop()) return false;
      const std::string where = row_words(contents, plan->row);
      bool has_faulted = false;
      try {
        measurement batch = measure(index, contents, *plan, code);
        batch.run = part.runs.size() - 1;
        record_batch(contents, *plan, batch);
      } catch (const kernel_fault& fault) {
        drop(contents, fault.policy, {fmt::format("at {}, its kernel faulted: {}", where, fault.what()), true});
        has_faulted = true;
      } catch (const harness::skip_row& skip) {
        if (!contents.source) throw;
        leave_out_row(contents, plan->row, skip.what());
      } catch (const std::bad_alloc&) {
        throw std::runtime_error(fmt::format("{} do not fit in memory", where));
      }
      write_atomically(file, to_json(contents));
      if (has_faulted) return false;
      if (confirms) confirmed_here.insert(plan->row);
      const double done = share_done(contents, settings_.processes);
      bar_.advance(done - std::exchange(shown, done));
    }
    return true;
  }

 private:
  void require_same_platform(tuning& contents, const std::filesystem::path& file, const policy_code& code) const {
    result here = contents.search;
    here.measured_on = gpu_->describe();
    here.measured_on.libraries = code.provenance();
    if (contents.search.runs.empty())
      contents.search.measured_on = contents.confirmation.measured_on = here.measured_on;
    require_resumable(file, [&] { require_compatible(contents.search, here); });
  }

  // Every batch has a set-up of its own, in buffers at other addresses.
  measurement measure(std::size_t index, const tuning& contents, const batch_plan& plan, const policy_code& code) {
    running_candidate_file running(settings_.running_file, index, plan.row);
    const batch_context context{*gpu_, memory_, random_word(settings_.seed, ++batches_),
                                [&](const std::string& policy) { running.announce(policy); }};
    workspace_access::shift_all(memory_, context.seed);
    const std::vector<harness::trial> trials = code.set_up(contents, plan, context);
    const harness::trial joint = joint_trial_of(trials, contents);
    gpu_->take_scratch(joint, memory_);
    gpu_->require_healthy();

    batch_stopwatch watch(context, trials, settings_.launch_limit_seconds);
    const sampling_budget budget{.caches = {contents.cache}, .stop = harness::stopping::count, .count = plan.rounds};
    return sample_variants(joint, watch, clock_, budget, context.seed);
  }

  const batch_settings& settings_;
  progress bar_;
  std::unique_ptr<device> gpu_ = open_device();
  harness::workspace memory_{gpu_->stream()};
  clock_guard clock_;
  std::uint64_t batches_ = 0;
};

}  // namespace

running_candidate read_running_candidate(const std::filesystem::path& file) {
  running_candidate named;
  std::ifstream text(file);
  std::getline(text >> named.tuning >> named.row >> std::ws, named.policy);
  return named;
}

void run_batches(std::span<const std::filesystem::path> files, std::span<const policy_code* const> code,
                 const batch_settings& settings) {
  batch_runner runner(settings, files);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!runner.advance(i, files[i], *code[i])) return;
  }
}

}  // namespace lockstep::detail
