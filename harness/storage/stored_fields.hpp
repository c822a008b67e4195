// The names under which a result's parts are stored. Each type lists its fields once, for writing and for reading.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/result.hpp"

namespace lockstep::detail::stored {

// Marks a field that is left out of the file while it has its default value.
struct may_be_absent {};

void fields(harness::comparison& value, auto&& field) {
  field("name", value.name);
  field("baseline", value.baseline);
  field("contender", value.contender);
}

void fields(harness::margin& value, auto&& field) {
  field("share", value.share);
  field("us", value.us);
}

void fields(harness::target& value, auto&& field) {
  field("name", value.name);
  field("baseline", value.baseline);
  field("contender", value.contender);
  field("where", value.where);
  field("mean", value.mean);
  field("floor", value.floor);
  field("extra_us", value.extra_us);
}

void fields(harness::verdict_target& value, auto&& field) {
  field("name", value.name);
  field("comparison", value.comparison);
  field("counted", value.counted);
  field("least", value.least);
  field("most", value.most);
  field("verdicts", value.verdicts);
}

void fields(harness::figure& value, auto&& field) {
  field("title", value.title);
  field("shows", value.shows);
  field("where", value.where);
  field("panels", value.panels);
  field("colour", value.colour);
}

void fields(harness::study_description& value, auto&& field) {
  field("name", value.name);
  field("question", value.question);
  field("notes", value.notes);
  field("axes", value.axes);
  field("variants", value.variants);
  field("comparisons", value.comparisons);
  field("answer_by", value.answer_by);
  field("targets", value.targets);
  field("figures", value.figures);
  field("margin", value.margin, may_be_absent{});
  field("flags_slow_rows", value.flags_slow_rows, may_be_absent{});
  field("allocation_free", value.allocation_free, may_be_absent{});
  field("verdict_targets", value.verdict_targets, may_be_absent{});
  field("most_seconds_per_row", value.most_seconds_per_row, may_be_absent{});
  field("shows_scratch", value.shows_scratch, may_be_absent{});
  field("shows_rates", value.shows_rates, may_be_absent{});
  field("states_work", value.states_work, may_be_absent{});
  field("mean_over", value.mean_over, may_be_absent{});
}

void fields(platform& value, auto&& field) {
  field("gpu", value.gpu);
  field("compute_capability", value.compute_capability);
  field("multiprocessors", value.multiprocessors);
  field("l2_bytes", value.l2_bytes);
  field("peak_bytes_per_second", value.peak_bytes_per_second);
  field("driver", value.driver);
  field("toolkit", value.toolkit);
  field("host_compiler", value.host_compiler);
  field("architectures", value.architectures);
  field("libraries", value.libraries);
  field("commit", value.commit);
  field("peak_flops", value.peak_flops, may_be_absent{});
}

void fields(run& value, auto&& field) {
  field("started", value.started);
  field("gpu_uuid", value.gpu_uuid);
  field("seed", value.seed);
  field("repeat", value.repeat, may_be_absent{});
  field("seconds", value.seconds, may_be_absent{});
}

void fields(variant_samples& value, auto&& field) {
  field("outcome", value.result, may_be_absent{});
  field("reason", value.reason, may_be_absent{});
  field("host_ns", value.host_ns, may_be_absent{});
  field("ns", value.ns, may_be_absent{});
  field("scratch_bytes", value.scratch_bytes, may_be_absent{});
}

void fields(measurement& value, auto&& field) {
  field("run", value.run);
  field("skipped", value.skipped, may_be_absent{});
  field("variants", value.variants, may_be_absent{});
  field("clock_mhz", value.clock_mhz, may_be_absent{});
  field("clock_drops", value.clock_drops, may_be_absent{});
}

void fields(call_counts& value, auto&& field) {
  field("allocations", value.allocations, may_be_absent{});
  field("frees", value.frees, may_be_absent{});
  field("synchronisations", value.synchronisations, may_be_absent{});
  field("pool_requests", value.pool_requests, may_be_absent{});
  field("functions", value.functions, may_be_absent{});
}

void fields(variant_audit& value, auto&& field) {
  field("skipped", value.skipped, may_be_absent{});
  field("first", value.first, may_be_absent{});
  field("steady", value.steady, may_be_absent{});
  field("steady_launches", value.steady_launches, may_be_absent{});
}

void fields(row_result& value, auto&& field) {
  field("values", value.description.values);
  field("items", value.description.items);
  field("bytes", value.description.bytes);
  field("flops", value.description.flops, may_be_absent{});
  field("arithmetic", value.description.arithmetic, may_be_absent{});
  field("published_us", value.description.published_us, may_be_absent{});
  field("measurements", value.measurements);
  field("audits", value.audits, may_be_absent{});
  field("alone", value.alone, may_be_absent{});
}

void fields(table& value, auto&& field) {
  field("title", value.title);
  field("header", value.header);
  field("lines", value.lines);
}

void fields(code_report& value, auto&& field) {
  field("made", value.made);
  field("answer", value.answer);
  field("tables", value.tables);
}

void fields(result& value, auto&& field) {
  field("study", value.study);
  field("platform", value.measured_on);
  field("runs", value.runs);
  field("rows", value.rows);
  field("code", value.code, may_be_absent{});
}

// Event times are multiples of a few dozen nanoseconds. Storing them as steps above the least halves the file.
struct packed_samples {
  std::int64_t least = 0;
  std::int64_t step = 0;
  std::vector<std::uint64_t> steps;
};

void fields(packed_samples& value, auto&& field) {
  field("least", value.least);
  field("step", value.step);
  field("steps", value.steps);
}

constexpr auto names(harness::arithmetic) { return arithmetic_names; }
constexpr std::array<const char*, 2> names(harness::quantity) { return {"time", "ratio"}; }
constexpr auto names(harness::verdict) { return verdict_names; }
constexpr std::array<const char*, 4> names(outcome) { return {"timed", "unavailable", "failed", "wrong"}; }

}  // namespace lockstep::detail::stored
