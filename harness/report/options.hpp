#pragma once

namespace lockstep::detail {

struct report_options {
  // A study's targets were set for one GPU, so by default they are neither shown nor able to flag a result.
  bool judges_targets = false;
};

}  // namespace lockstep::detail
