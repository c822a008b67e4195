// The corpus as a program, for the simulator and for a GPU.
//
//   bug_corpus --list     each case's name, and the report that it must get
//   bug_corpus --twins    runs every correct twin, and checks its answer
//   bug_corpus NAME       runs one case with its bug
#include <algorithm>
#include <string_view>

#include "addresses.cuh"
#include "races.cuh"
#include "waiting.cuh"

namespace {

bool gives_right_answer(const corpus::bug_case& each, bool bug) {
  int* data = nullptr;
  corpus::require(cudaMalloc(&data, corpus::words * sizeof(int)));
  corpus::require(cudaMemset(data, 0, corpus::words * sizeof(int)));
  each.run(data, bug);
  corpus::require(cudaDeviceSynchronize());
  int answer = 0;
  corpus::require(cudaMemcpy(&answer, data, sizeof(int), cudaMemcpyDeviceToHost));
  corpus::require(cudaFree(data));
  std::printf("%s: %s answer\n", each.name, answer == each.answer ? "right" : "wrong");
  return answer == each.answer;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view wanted = argc == 2 ? argv[1] : "";
  int matches = 0, wrong = 0;
  for (const auto& cases : {corpus::address_cases(), corpus::race_cases(), corpus::waiting_cases()}) {
    for (const corpus::bug_case& each : cases) {
      if (wanted == "--list") {
        std::printf("%s %s\n", each.name, each.report);
      } else if (wanted == "--twins" || wanted == each.name) {
        wrong += gives_right_answer(each, wanted == each.name) ? 0 : 1;
      } else {
        continue;
      }
      ++matches;
    }
  }
  if (matches == 0) std::fputs("usage: bug_corpus --list | --twins | NAME\n", stderr);
  return matches == 0 ? 2 : std::min(wrong, 1);
}
