// Random programs with guards, loops and calls, edited at random. Whatever is not graded `changed` must do the same
// when an interpreter runs it. Each instruction there is a hash of its operands, so no two mistakes cancel.
#include <fmt/core.h>

#include <array>
#include <utility>

#include "samples.hpp"

namespace lockstep::testing {
namespace {

enum class kind { add, widen, compare, load, store, branch, exit, call, return_to_caller };

struct step {
  kind what;
  int guard = -1;  // 2n for Pn, 2n + 1 for !Pn
  int result = 0, a = 0, b = 0;
  int number = 0;  // an immediate, an offset or a target
};
using program = std::vector<step>;

constexpr int registers = 6, predicates = 2, body_length = 12, subroutine_length = 3;
constexpr int body_start = registers + predicates, subroutine_start = body_start + body_length + 2;

std::string text_of(const program& steps) {
  std::string text;
  for (const auto& [what, guard, result, a, b, number] : steps) {
    if (guard >= 0) text += fmt::format("@{}P{} ", guard % 2 == 1 ? "!" : "", guard / 2);
    const std::string source = a < 0 ? "RZ" : fmt::format("R{}", a), other = b < 0 ? "RZ" : fmt::format("R{}", b);
    switch (what) {
      case kind::add:
        text += fmt::format("IADD3 R{}, {}, {:#x}, {};", result, source, number, other);
        break;
      case kind::widen:
        text += fmt::format("IMAD.WIDE R{}, R{}, {:#x}, R{};", result & ~1, a, number, b & ~1);
        break;
      case kind::compare:
        text += fmt::format("ISETP.GE.AND P{}, PT, R{}, R{}, PT;", result % predicates, a, b);
        break;
      case kind::load:
        text += fmt::format("LDG.E R{}, desc[UR4][R{}.64];", result, a & ~1);
        break;
      case kind::store:
        text += fmt::format("STG.E desc[UR4][R{}.64], R{};", a & ~1, b);
        break;
      case kind::branch:
        text += fmt::format("BRA {:#x};", 16 * number);
        break;
      case kind::exit:
        text += "EXIT;";
        break;
      case kind::call:
        text += fmt::format("CALL.REL.NOINC {:#x};", 16 * subroutine_start);
        break;
      case kind::return_to_caller:
        text += "RET.REL.NODEC R100 0x0;";
        break;
    }
  }
  return text;
}

std::uint64_t mix(std::uint64_t x, std::uint64_t y, std::uint64_t z = 0) {
  return random_bits(random_bits(random_bits(x)() + y)() + z)();
}

// A digest of the stores. A register that nothing wrote holds the same as any other such.
std::uint64_t run(const program& steps, std::uint64_t input) {
  std::array<std::uint64_t, registers> r{};
  std::array<bool, predicates> p{};
  std::uint64_t memory = input;
  int back = 0;
  for (int at = 0, jumps = 0; jumps < 30;) {
    const auto [what, guard, result, a, b, number] = steps[at++];
    if (guard >= 0 && p[guard / 2] == (guard % 2 == 1)) continue;
    const auto pair = [&](int n) { return mix(r[n & ~1], r[n | 1]); };
    switch (what) {
      case kind::add:
        r[result] = mix(a < 0 ? input : r[a], b < 0 ? input : r[b], number);
        break;
      case kind::widen:
        r[result | 1] = mix(r[result & ~1] = mix(r[a], pair(b), number), 1);
        break;
      case kind::compare:
        p[result % predicates] = mix(r[a], r[b]) % 2 == 1;
        break;
      case kind::load:
        r[result] = mix(memory, pair(a));
        break;
      case kind::store:
        memory = mix(memory, pair(a), r[b]);
        break;
      case kind::branch:
        at = number, ++jumps;
        break;
      case kind::exit:
        return memory;
      case kind::call:
        back = std::exchange(at, subroutine_start);
        break;
      case kind::return_to_caller:
        at = back;
        break;
    }
  }
  return memory;
}

program random_program(random_bits& random) {
  const auto below = [&](int end) { return static_cast<int>(random.below(end)); };
  const auto any_step = [&](kind last) {
    const auto what = below(3) == 0 ? kind::add : static_cast<kind>(below(static_cast<int>(last) + 1));
    const bool is_guarded = what == kind::exit || below(what == kind::branch ? 8 : 2) != 0;
    return step{what,
                is_guarded ? below(2 * predicates) : -1,
                below(registers),
                below(registers),
                below(registers),
                what == kind::branch ? body_start + below(body_length + 1) : below(2)};
  };
  program steps;
  for (int n = 0; n < registers; ++n) steps.push_back({kind::add, -1, n, -1, -1, n + 2});
  for (int n = 0; n < predicates; ++n) steps.push_back({kind::compare, -1, n, n, n + 2});
  for (int n = 0; n < body_length; ++n) steps.push_back(any_step(kind::call));
  steps.insert(steps.end(), {{kind::store, -1, 0, below(registers), below(registers)}, {kind::exit}});
  for (int n = 0; n < subroutine_length; ++n) steps.push_back(any_step(kind::store));
  steps.push_back({kind::return_to_caller});
  return steps;
}

// Any of these may or may not keep the meaning.
void edit(program& steps, random_bits& random) {
  const auto below = [&](int end) { return static_cast<int>(random.below(end)); };
  const bool in_subroutine = below(6) == 0;
  const int start = in_subroutine ? subroutine_start : body_start;
  const int end = start + (in_subroutine ? subroutine_length : body_length + 1);
  const int at = start + below(end - start - 1), from = below(registers), to = below(registers);
  const int way = below(4);
  if (way == 0) std::swap(steps[at], steps[at + 1]);
  if (way == 1) steps[at].result = to;
  if (way == 2 && steps[at].guard >= 0) steps[at].guard ^= 2;
  if (way == 3) {
    steps[at].result = to;
    for (int i = at + 1, stop = at + 1 + below(end - at); i < stop; ++i) {
      for (int* operand : {&steps[i].a, &steps[i].b}) *operand = *operand == from ? to : *operand;
    }
  }
}

PROPERTY(soundness, what_is_not_changed_does_the_same) {
  random_bits random = random_bits::drawn();
  int proven = 0, different = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const program ref = random_program(random);
    program cmp = ref;
    for (auto edits = 1 + random.below(2); edits > 0; --edits) edit(cmp, random);

    bool does_the_same = true;
    for (std::uint64_t input = 0; input < 16 && does_the_same; ++input)
      does_the_same = run(ref, input) == run(cmp, input);
    const sass::grade given = sass::grade_pair(written(text_of(ref)), written(text_of(cmp))).given;
    require(does_the_same || given == sass::grade::changed,
            fmt::format("{}:\n{}\n{}", name_of(given), text_of(ref), text_of(cmp)));
    proven += given == sass::grade::renamed || given == sass::grade::reordered;
    different += !does_the_same;
  }
  require(proven >= 2 && different >= 50, fmt::format("only {} were proven, and {} differ", proven, different));
}

}  // namespace
}  // namespace lockstep::testing
