// lockstep plot: one figure of a result, for a paper.
#pragma once

#include <string>
#include <vector>

namespace lockstep::detail {

struct plot_arguments {
  std::string result;
  std::string out;
  std::string shows = "time";
  std::vector<std::string> where;
  std::vector<std::string> variants;
  std::string baseline;
  std::string x_axis;
  std::string cache;
  std::string width = "3.3in";
  std::string height;
};

int run_plot(const plot_arguments& arguments);

}  // namespace lockstep::detail
