// A study that names each variant once.
#include <lockstep/harness/study.hpp>

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace lockstep::test {
namespace {

TEST(study_of, gives_each_form_of_variant_the_problem_that_the_set_up_completed) {
  std::vector<int> seen;
  const auto noting = [&](const std::string& name, int value) {
    return harness::variant{name, [&seen, value](const harness::launch_context&) { seen.push_back(value); }};
  };
  const harness::study study = harness::study_of<int>{
      .description = {.name = "forms", .axes = {"Items"}},
      .variants = {{"launch", [&](int row, const harness::launch_context&) { seen.push_back(row); }},
                   {"two-phase",
                    [&](int row, void* scratch, std::size_t& bytes, cudaStream_t) {
                      bytes = 64;
                      if (scratch != nullptr) seen.push_back(row + 1);
                      return cudaSuccess;
                    }},
                   {"whole", [&](const std::string& name, int row, int more) { return noting(name, row + more); }, 2},
                   {"with memory",
                    [&](const std::string& name, int row, harness::workspace&, int more) {
                      return noting(name, row + more);
                    },
                    3}},
      .set_up =
          [](harness::workspace&, int& row) {
            row *= 10;
            return harness::trial{};
          },
      .rows = {{.values = {"7"},
                .work = {.items = 7, .bytes = 28},
                .problem = 7,
                .quick = false,
                .published_us = {{"whole", 2}}}}};

  EXPECT_EQ(study.description.variants, (std::vector<std::string>{"launch", "two-phase", "whole", "with memory"}));
  EXPECT_EQ(study.rows.at(0).description, (harness::row_description{{"7"}, 7, 28, {{"whole", 2}}}));
  EXPECT_FALSE(study.rows[0].quick);

  harness::workspace memory(nullptr);
  study.rows[0].set_up(memory);  // a second set-up must start from the row's own problem again
  const harness::trial trial = study.rows[0].set_up(memory);
  char scratch[64];
  for (const harness::variant& variant : trial.variants) variant.launch({.scratch = scratch});
  EXPECT_EQ(seen, (std::vector{70, 71, 72, 73}));
  EXPECT_EQ(trial.variants.at(1).scratch_bytes, 64U);
  EXPECT_EQ(trial.variants.at(3).name, "with memory");
}

}  // namespace
}  // namespace lockstep::test
