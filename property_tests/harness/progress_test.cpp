#include "support/progress.hpp"

#include <gtest/gtest.h>

namespace lockstep::detail {
namespace {

std::string status_at(double share, double reached_after, double elapsed) {
  return progress_text(share, std::chrono::duration<double>(reached_after), std::chrono::duration<double>(elapsed));
}

TEST(progress, estimates_the_time_left_from_the_pace_so_far) {
  EXPECT_EQ(status_at(0, 0, 12), "12 s so far");
  EXPECT_EQ(status_at(0.25, 10, 10), "25%, about 30 s left");
  EXPECT_EQ(status_at(0.25, 10, 15), "25%, about 25 s left");
  EXPECT_EQ(status_at(0.25, 60, 60), "25%, about 3 min left");
  EXPECT_EQ(status_at(0.25, 3000, 3000), "25%, about 2.5 h left");
}

TEST(progress, promises_no_end_while_a_step_is_overdue) {
  EXPECT_EQ(status_at(0.5, 10, 60), "50%, about 60 s left");
  EXPECT_EQ(status_at(0.999, 10, 10), "99%, about 1 s left");
}

}  // namespace
}  // namespace lockstep::detail
