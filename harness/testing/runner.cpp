// A test program's command line, its tests in GoogleTest, and the report of a failure.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <optional>
#include <sstream>
#include <system_error>

#include "search.hpp"
#include "worker.hpp"

namespace lockstep::detail::testing {
namespace {

constexpr int exit_error = 2, exit_skipped = 77;

constexpr const char* usage =
    "  --gpu                 run the kernels on a GPU, and not in the simulator\n"
    "  --replay=TEST:VALUES  run one case again, in this process; a failure prints the flag\n"
    "  --in-process          start no second process, as a debugger needs; a finding or a crash is then not shrunk\n"
    "  RC_PARAMS='seed=1 max_success=100' in the environment sets the seed and the number of cases\n";

struct session {
  backend device;
  std::string program;
  bool on_gpu = false, in_process = false;
  std::optional<std::size_t> replayed_test = std::nullopt;
  std::vector<std::int64_t> replayed_values = {};
  std::optional<worker> elsewhere = std::nullopt;
};

std::string full_name(const registered_test& test) { return test.suite + std::string(".") + test.name; }

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char each) { return std::isalnum(each) != 0 || std::strchr("/._-+", each); };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char each : text) word += each == '\'' ? std::string("'\\''") : std::string(1, each);
  return word + "'";
}

std::string replay_command(const session& run, const registered_test& test, const std::vector<std::int64_t>& values) {
  std::string command;
  for (char** next = environ; *next != nullptr; ++next) {
    const std::string setting = *next;
    const std::size_t value = setting.find('=') + 1;
    if (setting.starts_with("LOCKSTEP_SIM_"))
      command += setting.substr(0, value) + shell_word(setting.substr(value)) + " ";
  }
  command += shell_word(std::filesystem::read_symlink("/proc/self/exe")) + (run.on_gpu ? " --gpu" : "");
  command += " --replay=" + full_name(test);
  for (std::size_t i = 0; i < values.size(); ++i) command += (i == 0 ? ":" : ",") + std::to_string(values[i]);
  return command;
}

// The simulator's own last line says how to replay a whole program, which is of no use for one case.
std::string cause_of(const outcome& failure) {
  const std::size_t last_line = failure.printed.rfind("  to replay, set LOCKSTEP_SIM_SEED");
  if (last_line != std::string::npos) return failure.printed.substr(0, last_line);
  const bool is_line_open = !failure.printed.empty() && !failure.printed.ends_with('\n');
  return failure.printed + (is_line_open ? "\n" : "") + failure.message + "\n";
}

std::string failure_text(session& run, const registered_test& test, const tried_case& smallest,
                         const case_runner& run_case) {
  if (run.replayed_test) return cause_of(smallest.result);
  std::string text;
  if (!smallest.input.empty()) {
    text = smallest.is_smallest ? "The smallest input that fails:\n"
                                : "The smallest input that fails, after a minute's search:\n";
  }
  text += smallest.input + cause_of(smallest.result);
  if (run.elsewhere) run.elsewhere->stop();
  if (run.elsewhere && replay(smallest.values, run_case, false).result.is != verdict::failed)
    text += "It passed when it ran again in a new process, so it depends on timing or on an earlier case.\n";
  return text + "To replay it:\n  " + replay_command(run, test, smallest.values);
}

class test_in_session : public ::testing::Test {
 public:
  test_in_session(session& run, std::size_t index) : run_(run), index_(index) {}

  void TestBody() override {
    const registered_test& test = all_tests()[index_];
    const case_runner run_case = [this](std::uint64_t seed, const case_input& input) {
      return run_.elsewhere ? run_.elsewhere->run(index_, seed, input) : run_here(run_.device, index_, seed, input);
    };
    const bool is_searched = test.is_property && !run_.replayed_test;
    const tried_case tried = is_searched          ? search(full_name(test), run_case)
                             : run_.replayed_test ? replay(run_.replayed_values, run_case, true)
                                                  : replay({0}, run_case, false);
    if (tried.result.is == verdict::failed) {
      GTEST_MESSAGE_AT_(test.where.file_name(), static_cast<int>(test.where.line()),
                        failure_text(run_, test, tried, run_case).c_str(), ::testing::TestPartResult::kNonFatalFailure);
    } else if (!is_searched) {
      std::cout << tried.result.printed;
    }
    if (tried.result.is == verdict::skipped) GTEST_SKIP() << tried.result.message;
  }

 private:
  session& run_;
  std::size_t index_;
};

void read_replay(session& run, const std::string& given) {
  const std::string name = given.substr(0, given.find(':'));
  const auto test = std::ranges::find(all_tests(), name, full_name);
  if (test == all_tests().end()) throw std::runtime_error("--replay: there is no test named \"" + name + "\"");
  std::istringstream values(given.substr(std::min(given.size(), name.size() + 1)));
  for (std::string text; std::getline(values, text, ',');) {
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), run.replayed_values.emplace_back());
    if (error != std::errc{} || *end != '\0')
      throw std::runtime_error("--replay: \"" + text + "\" is not a whole number");
  }
  if (run.replayed_values.empty()) throw std::runtime_error("--replay: the test's name must be followed by its values");
  run.replayed_test = test - all_tests().begin();
  run.in_process = true;
}

// GoogleTest has taken its own flags.
void read_flags(session& run, const std::vector<std::string>& flags) {
  const std::string replay_flag = "--replay=";
  for (const std::string& flag : flags) {
    if (flag == "--gpu") {
      run.on_gpu = true;
    } else if (flag == "--in-process") {
      run.in_process = true;
    } else if (flag.starts_with(replay_flag)) {
      read_replay(run, flag.substr(replay_flag.size()));
    } else {
      throw std::runtime_error(flag + " is not a flag of this program. Beside GoogleTest's, it has:\n" + usage);
    }
  }
  if (run.on_gpu && run.device.is_simulated)
    throw std::runtime_error("--gpu: this program is already in the simulator");
}

// For the processes that this one starts. The loader splits LD_PRELOAD at spaces, so it gets a descriptor's path.
void preload_simulator(const char* runtime) {
  const int file = open(runtime, O_RDONLY);
  if (file < 0)
    throw std::system_error(errno, std::generic_category(), std::string("the simulator is not at ") + runtime);
  const char* earlier = std::getenv("LD_PRELOAD");
  const std::string before = earlier != nullptr ? earlier + std::string(":") : "";
  setenv("LD_PRELOAD", (before + "/proc/self/fd/" + std::to_string(file)).c_str(), 1);
}

int run_session(session& run, std::vector<char*> arguments) {
  const backend& device = run.device;
  const bool has_kernels = device.prepare_case != nullptr;
  // `lockstep simulate` takes the reports itself, and would show one for each step of the shrinking.
  run.in_process |= !has_kernels || std::getenv("LOCKSTEP_SIM_LOG") != nullptr;
  if (has_kernels && !device.is_simulated && !::testing::GTEST_FLAG(list_tests)) {
    if (!run.on_gpu) {
      if (const char* preloaded = std::getenv("LD_PRELOAD"); preloaded && std::strstr(preloaded, "/proc/self/fd/"))
        throw std::runtime_error(std::string("the simulator does not load from ") + device.simulator_runtime);
      preload_simulator(device.simulator_runtime);
      if (run.in_process && execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments.data()) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot start again in the simulator");
    } else if (const std::string reason = device.reason_to_skip_gpu(); !reason.empty()) {
      std::cout << "Skipped: " << reason << '\n';
      return exit_skipped;
    }
  }
  if (!run.in_process) run.elsewhere.emplace(run.program);
  for (std::size_t index = 0; index < all_tests().size(); ++index) {
    if (run.replayed_test.value_or(index) != index) continue;
    const registered_test& test = all_tests()[index];
    ::testing::RegisterTest(test.suite, test.name, nullptr, nullptr, test.where.file_name(),
                            static_cast<int>(test.where.line()),
                            [&run, index]() -> ::testing::Test* { return new test_in_session(run, index); });
  }
  const int status = RUN_ALL_TESTS();
  const outcome ending = run.elsewhere ? run.elsewhere->stop() : outcome{};
  if (ending.is != verdict::failed) return status;
  std::cout << "After the last test:\n" << cause_of(ending);
  return EXIT_FAILURE;
}

}  // namespace

int run_tests(int argc, char** argv, const backend& device) {
  if (argc == 3 && std::string_view(argv[1]) == worker_flag) return serve_cases(device, std::atoi(argv[2]));
  const std::vector<char*> arguments(argv, argv + argc + 1);
  ::testing::InitGoogleTest(&argc, argv);
  if (std::count(argv, argv + argc, std::string_view("--help")) != 0) {
    std::cout << "\nFlags of the properties:\n" << usage;
    return EXIT_SUCCESS;
  }
  try {
    session run{device, argv[0]};
    read_flags(run, {argv + 1, argv + argc});
    return run_session(run, arguments);
  } catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return exit_error;
  }
}

}  // namespace lockstep::detail::testing
