// Short kernels, each about one rule of the grader.
#include <fmt/core.h>

#include "samples.hpp"
#include "sass/align.hpp"
#include "sass/differences.hpp"
#include "sass/names.hpp"
#include "sass/occupancy.hpp"

namespace lockstep::testing {
namespace {

using enum sass::grade;

void check(sass::grade expected, const std::string& ref, const std::string& cmp,
           std::source_location where = std::source_location::current()) {
  require_grade(written(ref + "; EXIT"), written(cmp + "; EXIT"), expected, ref + "\n" + cmp, where);
}

// The code with {0} as one thing, and as the other.
void check(sass::grade expected, const char* code, const char* first, const char* second,
           std::source_location where = std::source_location::current()) {
  check(expected, fmt::format(fmt::runtime(code), first), fmt::format(fmt::runtime(code), second), where);
}

void check_swap(sass::grade expected, const std::string& first, const std::string& second,
                std::source_location where = std::source_location::current()) {
  check(expected, first + ";" + second, second + ";" + first, where);
}

CASE(registers, the_upper_half_of_a_pair_counts) {
  check(changed, "MOV R2, 0x1; MOV {0}, 0x2; STS.64 [R0], R2", "R3", "R4");
  check(renamed, "MOV R2, 0x1; MOV {0}, 0x2; STS [R0], R2", "R3", "R4");
  check(changed, "MOV R3, 0x1; IMAD.WIDE {0}, R0, 0x4, RZ; STS [R0], R3", "R2", "R4");
  check(changed, "MOV {0}, 0x1; LDG.E R0, desc[UR4][R2.64]", "R3", "R5");
  check(changed, "UMOV {0}, 0x1; LDG.E R0, desc[UR4][R2.64]", "UR5", "UR6");
  check(changed, "MOV {0}, 0x1; F2F.F32.F64 R0, R2", "R3", "R5");
  check(changed, "LDS.128 R4, [R0]; STS [R0], {0}", "R6", "R7");
}

CASE(registers, carries_predicates_and_barriers_count) {
  check(renamed, "IADD3 R2, {0}, R0, 0x1, RZ; IADD3.X R3, RZ, R1, RZ, {0}, !PT", "P0", "P1");
  check(changed, "IADD3 R2, P0, P1, R0, R4, R5; IMAD.X R3, RZ, RZ, R1, {0}", "P0", "P1");
  check(changed, "ISETP.GE.AND P0, PT, R0, R1, PT; @{0} STS [R0], R1", "P0", "!P0");
  check(changed, "R2P PR, R0, 0x3; @{0} STS [R0], R1", "P0", "P1");
  check(changed, "ISETP.GE.AND {0}, PT, R0, R1, PT; P2R R2, PR, RZ, 0x1", "P0", "P1");
  check(renamed, "BSSY {0}, 0x20; BSYNC {0}", "B0", "B1");
  check(changed, "BSSY B0, 0x40; BSSY B1, 0x30; BSYNC {0}; YIELD", "B0", "B1");
}

CASE(registers, the_order_of_operands_counts) {
  check(changed, "S2R R0, SR_TID.X; S2R R1, SR_TID.Y; FADD R2, {0}", "R0, R1", "R1, R0");
  check(changed, "FADD R2, R0, {0}", "R0", "R1");
}

CASE(registers, sm_80_hides_a_descriptor) {
  const auto loading = [](const char* written_to, std::uint64_t read_from) {
    sass::kernel function =
        written(fmt::format("ULDC.64 {}, c[0x0][0x118]; LDG.E R0, [R2.64]; EXIT", written_to), "sm_80");
    function.code[1].low = read_from << 32;
    return function;
  };
  require_grade(loading("UR4", 4), loading("UR6", 6), renamed, "");
  require_grade(loading("UR4", 4), loading("UR6", 4), changed, "");
}

CASE(guards, a_guarded_write_lets_the_old_value_through) {
  const char* code = "MOV R2, 0x1; MOV R3, 0x2; @P0 MOV {0}, 0x3; {1} STS [R0], {0}";
  const auto with = [&](const char* target, const char* guard) {
    return fmt::format(fmt::runtime(code), target, guard);
  };
  check(changed, with("R2", ""), with("R3", ""));
  check(changed, with("R2", "@!P0"), with("R3", "@!P0"));
  check(changed, with("R2", "@P1"), with("R3", "@P1"));
  check(renamed, with("R2", "@P0"), with("R3", "@P0"));
  check(renamed, with("R2", "@!P0 EXIT;"), with("R3", "@!P0 EXIT;"));
  check(changed, with("R2", "FSETP.GE.AND P0, PT, R0, R1, PT; @P0"),
        with("R3", "FSETP.GE.AND P0, PT, R0, R1, PT; @P0"));
}

CASE(guards, other_lanes_see_past_a_guard) {
  check(changed, "MOV R2, 0x1; MOV R3, 0x2; @P0 MOV {0}, 0x3; @P0 SHFL.IDX PT, R4, {0}, RZ, 0x1f", "R2", "R3");
  check(changed, "UMOV UR4, 0x1; @P0 R2UR {0}, R0; @!P0 STS [UR4], R1", "UR4", "UR5");
}

CASE(control, a_value_is_followed_round_a_loop) {
  const char* code = "MOV R2, 0x1; STS [R0], R2; IADD3 {0}, R2, 0x1, RZ; @P0 BRA 0x10";
  check(changed, code, "R2", "R3");
  check(renamed, code, "R3", "R4");
}

CASE(control, code_that_nothing_leads_to_hides_no_renaming) {
  check(renamed, "MOV {0}, 0x1; BRA 0x30; FADD R5, R5, R5; STS [R0], {0}", "R2", "R3");
  check(changed, "MOV R2, 0x1; BRA 0x30; FADD R5, R5, R5; STS [R0], {0}", "R2", "R3");
}

CASE(control, targets_count_and_addresses_do_not) {
  check(changed, "@P0 BRA {0}; @P1 BRA 0x30; @P2 BRA 0x40; STS [R0], R1", "0x30", "0x40");
  check(changed, "MOV R2, 0x1; @P0 BRA 0x30; STS [R0], R2", "@P0 BRA 0x30; MOV R2, 0x1; STS [R0], R2");
  for (const char* jump : {"BRA", "BRA !P1,", "BRA.U !UP0,", "BRA.DIV ~URZ,", "WARPSYNC.COLLECTIVE R4,", "BSSY B0,"}) {
    check(scheduling, fmt::format("{} 0x20; STS [R0], R1", jump), fmt::format("NOP; {} 0x30; STS [R0], R1", jump));
  }
  check(scheduling, "FADD R0, R1{0}, R2", "", ".reuse");
}

CASE(control, a_subroutine_keeps_what_it_does_not_write) {
  const char* code =
      "MOV {0}, 0x1; MOV R4, 0x30; CALL.REL.NOINC 0x50; STS [R0], {0}; EXIT; MOV R8, 0x2; RET.REL.NODEC R4 0x0";
  check(renamed, code, "R6", "R7");
  check(changed, code, "R6", "R8");
}

CASE(control, what_is_unknown_is_a_doubt) {
  check(changed, "MOV {0}, 0x1; NOVEL R2; STS [R0], {0}", "R6", "R7");
  check(changed, "MOV {0}, 0x1; FADD.F32x2 R0, R2, R4", "R3", "R7");
  check(changed, "MOV {0}, 0x1; CALL.ABS.NOINC R2", "R4", "R5");
  check(changed, "MOV {0}, 0x1; STS [R0], {0}; BRX R2 -0x30", "R4", "R5");
  check(renamed, "NOVEL R2; MOV {0}, 0x1; STS [R0], {0}", "R6", "R7");
  check_swap(changed, "NOVEL R2", "LDG.E R8, desc[UR4][R6.64]");
  require_grade(written("MOV R2, 0x1; EXIT", "sm_990"), written("MOV R3, 0x1; EXIT", "sm_990"), changed, "");
}

CASE(control, a_device_function_shares_its_registers_with_the_caller) {
  const auto function = [](const char* code) { return written(std::string(code) + "; RET.ABS.NODEC R20 0x0"); };
  require_grade(function("MOV R4, 0x1"), function("MOV R5, 0x1"), changed, "");
  require_grade(function("STS [R4], R5"), function("STS [R5], R4"), changed, "");
}

CASE(order, accesses_that_may_meet_keep_it) {
  const std::string load = "LDG.E R8, desc[UR4][R2.64]", store = "STG.E desc[UR4][R4.64], R1",
                    shared_store = "STS [R0], R1";
  check_swap(reordered, load, "LDG.E R9, desc[UR4][R2.64+0x4]");
  check_swap(reordered, store, shared_store);
  check_swap(reordered, store, "FADD R9, R10, R11");
  check_swap(changed, load, store);
  check_swap(changed, store, "STG.E desc[UR4][R4.64+0x4], R1");
  check_swap(changed, shared_store, "LD.E R8, desc[UR4][R2.64]");
  check_swap(changed, shared_store, "LDS R8, [R0+0x4]");
  check_swap(changed, load, "LDG.E.STRONG.GPU R9, desc[UR4][R4.64]");
  check_swap(changed, "LDS R8, [R0]", "LDS R9, [R0+0x4]");
  check_swap(changed, shared_store, "LDGSTS.E [R6], desc[UR4][R2.64]");
}

CASE(order, spills_to_other_bytes_may_be_reordered) {
  check_swap(reordered, "STL.64 [R1], R2", "LDL R4, [R1+0x8]");
  check_swap(changed, "STL.64 [R1], R2", "LDL R4, [R1+0x4]");
  check_swap(changed, "STL [R1], R2", "LDL R4, [R0+0x8]");
  check(changed, "STL [R1], R2; IADD3 R1, R1, -0x8, RZ; LDL R4, [R1+0x8]",
        "IADD3 R3, R1, -0x8, RZ; LDL R4, [R3+0x8]; STL [R1], R2");
}

CASE(order, nothing_but_arithmetic_passes_a_barrier) {
  for (const char* barrier : {"BAR.SYNC.DEFER_BLOCKING 0x0", "MEMBAR.ALL.GPU", "WARPSYNC.ALL", "DEPBAR.LE SB0, 0x1",
                              "CS2R R20, SR_CLOCKLO"}) {
    check_swap(reordered, barrier, "FADD R9, R10, R11");
    for (const char* other : {"LDS R8, [R0]", "LDG.E.CONSTANT R8, desc[UR4][R2.64]", "VOTE.ANY R8, PT, P0"}) {
      check_swap(changed, barrier, other);
    }
  }
}

CASE(differences, labels_keep_their_names_and_loops_their_places) {
  const sass::kernel ref = written("FADD R0, R0, R1; FMUL R2, R2, R2; @P0 BRA 0x10; @P1 BRA 0x0; EXIT; BRA 0x50");
  const sass::kernel cmp = written(
      "LDS R1, [R3]; @P2 BRA 0x0; FADD R0, R0, R1; FMUL R2, R2, R2; @P0 BRA 0x30; POPC R4, R4; @P1 BRA 0x20; EXIT; BRA "
      "0x80");
  const sass::differences found = sass::differences_between(ref, cmp);
  std::string differing, loops;
  for (const sass::aligned_line& line : found.lines) {
    if (line.differs != sass::difference::none) differing += line.ref.text + "|" + line.cmp.text + ";";
  }
  for (const sass::loop_difference& loop : found.loops) {
    loops += fmt::format("{} {} {} {};", loop.label, loop.depth, loop.ref_instructions.value_or(0),
                         loop.cmp_instructions.value_or(0));
  }
  require(differing == "|L0:;|LDS R1, [R3];|@P2 BRA L0;|POPC R4, R4;", differing);
  require(loops == "L1 1 4 5;L2 2 2 2;L0 1 0 2;", loops);
}

PROPERTY(differences, the_alignment_is_a_longest_common_subsequence) {
  random_bits random = random_bits::drawn();
  const std::int64_t symbols = draw("symbols", 1, 40);
  std::vector<std::uint64_t> ref(draw("ref", 0, 200)), cmp(draw("cmp", 0, 200));
  for (auto* side : {&ref, &cmp}) {
    for (std::uint64_t& item : *side) item = random.below(symbols);
  }
  std::vector longest(ref.size() + 1, std::vector<std::size_t>(cmp.size() + 1));
  for (std::size_t i = 0; i < ref.size(); ++i) {
    for (std::size_t j = 0; j < cmp.size(); ++j) {
      longest[i + 1][j + 1] = ref[i] == cmp[j] ? longest[i][j] + 1 : std::max(longest[i][j + 1], longest[i + 1][j]);
    }
  }
  const sass::index_pairs pairs = sass::align(ref, cmp);
  REQUIRE(pairs.size() == longest.back().back());
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    REQUIRE(ref[pairs[k].first] == cmp[pairs[k].second]);
    REQUIRE(k == 0 || (pairs[k - 1].first < pairs[k].first && pairs[k - 1].second < pairs[k].second));
  }
}

CASE(names, hashes_and_versions_go) {
  REQUIRE(sass::demangled("__nv_static_20__02a92e80_4_a_cu_tab__ZN31_GLOBAL__N__02a92e80_4_a_cu_tab1kEPKdPdi") ==
          "(anonymous namespace)::k(double const*, double*, int)");
  REQUIRE(sass::demangled("_ZN15_INTERNAL_12_ab1fEv") == "f()");
  REQUIRE(sass::demangled("i") == "i");
  REQUIRE(
      sass::without_versions("cub::_V_300500_SM_900::f<cuda::std::__4::plus, thrust::THRUST_300001_SM_900_NS::p>") ==
      "cub::f<cuda::std::plus, thrust::p>");
  REQUIRE(sass::without_versions("float4::v2<Policy900::x>") == "float4::v2<Policy900::x>");
  REQUIRE(sass::template_name("void a::sm_900::(anonymous namespace)::f<int>(int (*)(int))") == "a::f");
}

CASE(occupancy, each_limit) {
  const auto described = [](const char* architecture, sass::resources usage, sass::launch_shape launch) {
    const auto found = sass::occupancy_of({.architecture = architecture, .usage = usage}, launch);
    return found ? fmt::format("{} {}/{} {}", found->blocks, found->warps, found->most_warps, found->limit) : "unknown";
  };
  REQUIRE(described("sm_90", {32}, {}) == "8 64/64 warps");
  REQUIRE(described("sm_90a", {40}, {}) == "6 48/64 registers");
  REQUIRE(described("sm_120", {40}, {}) == "6 48/48 warps");
  REQUIRE(described("sm_80", {16}, {32}) == "32 32/64 blocks");
  REQUIRE(described("sm_100", {16, 32 << 10}, {128, 24 << 10}) == "4 16/64 shared memory");
  REQUIRE(described("sm_100", {16, 32 << 10}, {128, (24 << 10) + 1}) == "3 12/64 shared memory");
  REQUIRE(described("sm_90", {128}, {1024}) == "0 0/64 registers");
  REQUIRE(described("sm_990", {32}, {}) == "unknown");
}

}  // namespace
}  // namespace lockstep::testing
