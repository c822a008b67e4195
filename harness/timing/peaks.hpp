// A GPU's peak FLOP/s. CUDA reports the number of multiprocessors and their clock, but not their operations per cycle.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>

#include "model/result.hpp"

namespace lockstep::detail {

// FLOP/s by the name of the arithmetic, for a compute capability such as 90. What is not known is left out.
inline std::map<std::string, double> peak_flops(int capability, int multiprocessors, double hertz) {
  // Multiply-adds of one multiprocessor in a cycle, in the order of harness::arithmetic, or 0 if unknown. Consumer
  // cards of one architecture differ in their tensor cores' rate, so only data-centre GPUs have those.
  static const std::map<int, std::array<int, arithmetic_names.size()>> widths{
      {75, {64, 2, 128}},  {80, {64, 32, 256, 512, 1024}},         {86, {128, 2, 128}},
      {89, {128, 2, 128}}, {90, {128, 64, 256, 1024, 2048, 4096}}, {100, {128, 64, 0, 2048, 4096, 8192}},
      {120, {128, 2}}};
  std::map<std::string, double> peaks;
  if (!widths.contains(capability)) return peaks;
  for (std::size_t kind = 0; kind < arithmetic_names.size(); ++kind) {
    if (const int width = widths.at(capability)[kind]; width > 0)
      peaks[arithmetic_names[kind]] = 2 * hertz * width * multiprocessors;
  }
  return peaks;
}

}  // namespace lockstep::detail
