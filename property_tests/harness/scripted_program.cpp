// Benchmarks on a scripted GPU, so that all of `study` and `tune` but the timer itself runs without one. A launch
// states its own time; the device adds noise, and an error of its own for each variant in each process.
#include <lockstep/harness/benchmark.hpp>
#include <lockstep/harness/tuner.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "cli/study_runner.hpp"
#include "support/files.hpp"
#include "timing/device.hpp"
#include "timing/distributions.hpp"
#include "timing/peaks.hpp"

namespace lockstep {
namespace {

// What the latest launch did.
struct {
  double us = 0;
  double deviation_between_processes = 0;
  int output = 0;
  detail::call_counts calls;
} launched;

bool has_faulted = false;

[[maybe_unused]] const bool is_unoptimised = detail::studies_are_unoptimised =
    std::getenv("SCRIPTED_UNOPTIMISED") != nullptr;

class scripted_device final : public detail::device {
 public:
  [[nodiscard]] detail::platform describe() const override {
    const char* name = std::getenv("SCRIPTED_GPU");
    return {.gpu = name != nullptr ? name : "A scripted GPU",
            .compute_capability = "9.0",
            .peak_bytes_per_second = 2'000'000'000'000,
            .peak_flops = detail::peak_flops(90, 100, 1e9)};
  }
  [[nodiscard]] std::string uuid() const override { return "0"; }
  [[nodiscard]] cudaStream_t stream() const override { return nullptr; }
  void displace_memory(std::uint64_t seed) override { seed_ = seed; }
  void take_scratch(const harness::trial& /*trial*/, harness::workspace& /*memory*/) override { ++set_ups_; }
  void require_healthy() override {
    if (has_faulted) throw std::runtime_error("an illegal address");
  }
  double clock_mhz() override { return ++readings_ == 5 ? 900 : 1980; }
  [[nodiscard]] std::chrono::steady_clock::time_point now() const override {
    return std::chrono::steady_clock::time_point(std::chrono::microseconds(200 * samples_));
  }

  void run_once(const harness::trial& /*trial*/, const harness::variant& variant) override {
    variant.launch({});
    require_healthy();
  }

  detail::call_counts audit(const harness::trial& /*trial*/, const harness::variant& variant) override {
    variant.launch({});
    return launched.calls;
  }

  detail::sample time(const harness::trial& /*trial*/, const harness::variant& variant, detail::flush mode) override {
    variant.launch({});
    const double of_process = gauss(std::hash<std::string>{}(variant.name) + set_ups_);
    const double error = launched.deviation_between_processes * of_process + 0.002 * gauss(++samples_);
    return {.gpu_ns =
                32 * std::llround(launched.us * (mode == detail::flush::hot ? 0.5 : 1) * (1 + error) * 1000 / 32)};
  }

 private:
  [[nodiscard]] double gauss(std::uint64_t index) const {
    return detail::normal<double>{}(detail::random_word(seed_, index));
  }

  std::uint64_t seed_ = 0;
  std::uint64_t set_ups_ = 0;
  std::int64_t samples_ = 0;
  int readings_ = 0;
};

harness::variant taking(const std::string& name, double us, double deviation = 0, int output = 1) {
  return {name, [=](const harness::launch_context&) { launched = {us, deviation, output}; }};
}

harness::trial trial_of(std::vector<harness::variant> variants) {
  return {.variants = std::move(variants), .check = [] { return harness::mismatch<int>({launched.output}, {1}); }};
}

harness::trial set_up_case(harness::workspace& /*memory*/, const harness::point& at) {
  const std::string& name = at.text("Case");
  if (const char* signal = std::getenv("SCRIPTED_SIGNAL"); signal != nullptr && name == "faster") {
    // As `timeout` does it: the command gets the signal, and then both the command and its process do.
    const pid_t command = getppid();
    for (int sent = 0; sent < 2; ++sent, usleep(2000)) kill(command, std::atoi(signal));
    std::raise(SIGINT);
  }
  if (const char* fifo = std::getenv("SCRIPTED_PAUSE"); fifo != nullptr && name == "faster") detail::read_file(fifo);
  if (std::getenv("SCRIPTED_FAULT") != nullptr && name == "faster") throw std::runtime_error("the set-up broke");
  const std::map<std::string, double> times{{"slower", 105}, {"faster", 80}};
  return trial_of({taking("old", 100), taking("new", times.contains(name) ? times.at(name) : 100,
                                              name == "unsteady" ? 0.03 : 0, name == "wrong" ? 2 : 1)});
}

const harness::benchmark_registration cases{{.name = "cases",
                                             .axes = {{"Case", {"same", "slower", "faster", "unsteady", "wrong"}}},
                                             .variants = {"old", "new"},
                                             .set_up = set_up_case}};

// 10 us and 1,000 GB/s, against 4 us and 500 GB/s. At 8 bytes an item they cross at 750,000 items.
harness::trial set_up_size(harness::workspace& /*memory*/, const harness::point& at) {
  const auto items = static_cast<double>(at.number("Items"));
  harness::trial trial = trial_of({taking("wide", 10 + items * 8e-6), taking("light", 4 + items * 16e-6)});
  trial.variants[0].launch = [launch = trial.variants[0].launch,
                              is_first = true](const harness::launch_context& context) mutable {
    launch(context);
    if (std::exchange(is_first, false)) launched.calls = {.allocations = 1, .functions = {"cudaMalloc"}};
  };
  trial.variants[1].launch = [launch = trial.variants[1].launch](const harness::launch_context& context) {
    launch(context);
    launched.calls = {.synchronisations = 2, .functions = {"cudaMemcpy"}};
  };
  return trial;
}

const harness::benchmark_registration sizes{{.name = "sizes",
                                             .axes = {harness::powers_of_two("Items", 12, 28, 4)},
                                             .variants = {"wide", "light"},
                                             .set_up = set_up_size,
                                             .bytes_per_item = 8}};

// Only on request, so that the other tests keep their list of studies.
[[maybe_unused]] const bool has_matrices = [] {
  if (std::getenv("SCRIPTED_MATRICES") == nullptr) return false;
  harness::benchmark matrix{.name = "per_item",
                            .axes = {{"Rows", {"4096"}}, {"Cols", {"2^13"}}},
                            .variants = {"a", "b"},
                            .set_up = [](auto&&...) { return trial_of({taking("a", 50, 0), taking("b", 50, 0)}); },
                            .bytes_per_item = 8};
  const harness::benchmark_registration per_item{matrix};
  matrix.name = "per_row";
  matrix.bytes = [](const harness::point& at) { return 8 * at.number("Rows") * at.number("Cols"); };
  const harness::benchmark_registration per_row{matrix};

  // Its variants take as many microseconds as the Problem says, or twice that.
  const harness::benchmark_registration with_work{
      {.name = "with_work",
       .axes = {{"Type", {"F32", "F64"}}, {"Share", {"0.5"}}, {"Rows", {"1000"}}, {"Cols", {"5000"}}},
       .work =
           [](const harness::point& at) {
             const std::int64_t items = at.number("Rows") * at.number("Cols");
             return harness::work{
                 .items = items,
                 .bytes = 8 * items,
                 .flops = std::atof(std::getenv("SCRIPTED_MATRICES")) * static_cast<double>(items),
                 .arithmetic = at.text("Type") == "F64" ? harness::arithmetic::f64 : harness::arithmetic::f32};
           }},
      +[](harness::workspace&, const harness::point& at, double& us) {
        us = 100 * at.real("Share");
        return trial_of({});
      },
      {{"plain", [](auto& us, auto& /*on*/) { launched = {us, 0, 1}; }},
       {"whole", [](const std::string& name, auto& us) { return taking(name, 2 * us); }},
       {"in two phases", [is_queried = std::make_shared<bool>()](auto& us, void*, std::size_t& bytes, cudaStream_t) {
          if (std::exchange(*is_queried, true)) launched = {us / 2, 0, 1};
          bytes = 96;
          return cudaSuccess;
        }}}};
  return true;
}();

// The processes differ by more than the samples' noise, which misleads NVBench's rule.
harness::study make_control() {
  using enum harness::verdict;
  harness::study study{
      .description =
          {.name = "control",
           .axes = {"Row"},
           .variants = {"a", "b"},
           .comparisons = {{"identical", "a", "b"}},
           .allocation_free = {"a"},
           .verdict_targets =
               {{.name = "alarms", .comparison = "identical", .counted = {fast, slow}, .most = 0, .verdicts = 20},
                {.name = "hopeless", .comparison = "identical", .counted = {slow}, .least = 0.5, .verdicts = 20}},
           .most_seconds_per_row = 1e6},
      .sampling = {.repeats = 2, .runs_alone = 2}};
  for (int row = 0; row < 10; ++row) {
    study.rows.push_back({.description = {.values = {std::to_string(row)}}, .set_up = [](harness::workspace&) {
                            return trial_of({taking("a", 50, 0.003), taking("b", 50, 0.003)});
                          }});
  }
  return study;
}

const harness::study_registration control{make_control};

// A study of machine code alone, on the public interface. Each row is a kernel of that name, whose body is BODY from a
// header in the working folder. It is compared with the same kernel with an empty body.
harness::sass::findings read_cubins(const harness::sass::request& request) {
  harness::table found{.title = "Cubins", .header = {"Kernel", "Grade"}};
  for (const harness::row_description& row : request.rows) {
    const std::string& name = row.values[0];
    const std::string kernel =
        name == "broken" ? "#error on purpose\n" : "__global__ void " + name + "(int* out) { BODY }";
    const auto built = request.compile({{name + "-empty", kernel, "sm_90", {}, {"-DBODY="}},
                                        {name, "#include <body.h>\n" + kernel, "sm_90", {"headers"}}});
    const harness::sass::kernel_pair pair = harness::sass::compare(built[0], built[1]).at(0);
    found.lines.push_back({pair.cmp->short_name, name_of(pair.grade)});
  }
  return {.answer = {"They were compiled."}, .tables = {found}};
}

harness::study make_cubins() {
  harness::study study{.description = {.name = "cubins", .axes = {"Source"}}, .read_sass = read_cubins};
  for (const char* source : {"first", "second", "broken"}) study.rows.push_back({.description = {.values = {source}}});
  return study;
}

const harness::study_registration cubins{make_cubins};

// A policy states its time, and how it goes wrong. The quicker it is, the more scratch it takes.
std::string scripted_source(const harness::choices& /*chosen*/, const std::vector<std::string>& policies) {
  std::string all;
  for (const std::string& policy : policies) all += (policy.empty() ? "policy{}" : policy) + ",";
  return R"(
    enum ways { plain, too_large, refused, wrong, faults };
    struct policy { int us = 100; ways way = plain; };
    constexpr policy all[] = {)" +
         all + R"(};
    static_assert([] { for (policy one : all) if (one.us == 0) return false; return true; }(), "it takes some time");
    extern "C" const char* lockstep_call(int index, void** state, long, void*, void*, unsigned long* bytes, bool asks) {
      const auto [us, way] = all[index];
      if (asks) return *bytes = 1000000 / us, way == too_large ? "it does not fit" : nullptr;
      *(double*)state[0] = us, *(int*)state[1] = way == wrong ? 2 : 1, *(bool*)state[2] |= way == faults;
      return way == refused ? "it does not launch" : nullptr;
    })";
}

harness::tuning_problem set_up_scripted(harness::workspace& /*memory*/, const harness::choices& /*chosen*/,
                                        std::int64_t /*items*/, std::uint64_t seed) {
  static int set_ups = 0;
  fmt::print(stderr, "data from seed {}\n", seed);
  if (const char* signal = std::getenv("SCRIPTED_SIGNAL"); signal != nullptr && ++set_ups == 3) {
    kill(getppid(), std::atoi(signal));
    std::raise(SIGINT);
  }
  return {trial_of({}), {&launched.us, &launched.output, &has_faulted}};
}

harness::tuner make_scripted_tuner() {
  return {.primitive = "scripted",
          .policy_type = "policy",
          .settings = {{"type", {"I32", "F64"}}},
          .fields = {{"us"}, {"way", "ways", {"plain", "too_large", "refused", "wrong", "faults"}}},
          .space = {{{"us", {"120", "100", "90", "80", "85", "150"}}}},
          .policies_per_source = 5,
          .source = scripted_source,
          .set_up = set_up_scripted};
}

const harness::tuner_registration scripted_tuner{make_scripted_tuner};

}  // namespace

// For the sides of `ab`, which can call what is in this namespace.
namespace harness {
void scripted_launch(double us, int output) { launched = {us, 0, output}; }
int scripted_output() { return launched.output; }

// For the candidates of `tune FILE`, which then need no header. Each states its time, and how it goes wrong on the
// second row. No candidate runs the third.
void add_scripted_candidate(int us, const char* fault) {
  const auto set_up = [us, fault](workspace&, const point& at) {
    const std::string way = at.number("Items") == 20 ? fault : "";
    if (way == "skips" || at.number("Items") == 30) throw skip_row("it is too large");
    if (way == "throws") throw std::out_of_range("no such tile");
    const auto launch = [=](const launch_context&) {
      if (way == "refused") throw std::runtime_error("invalid configuration");
      if (way == "exits") std::exit(0);
      if (way == "crashes") std::raise(SIGKILL);
      while (way == "hangs") pause();
      has_faulted = way == "faults";
      scripted_launch(us, way == "wrong" ? 2 : 1);
    };
    trial made = trial_of({{"tuned", launch}, taking("a/b", 100)});
    if (way == "unchecked") made.check = nullptr;
    return made;
  };
  const benchmark_registration added{
      {.name = "mine", .axes = {{"Items", {"10", "20", "30"}}}, .variants = {"tuned", "a/b"}, .set_up = set_up}};
}
}  // namespace harness

std::unique_ptr<detail::device> detail::open_device() { return std::make_unique<scripted_device>(); }
std::string detail::why_no_device() { return ""; }

}  // namespace lockstep
