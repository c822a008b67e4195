#include "sass/opcodes.hpp"

#include <algorithm>
#include <array>

#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

using meaning = std::optional<opcode_meaning>;

bool is_among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    if (take_until(words, ' ') == word) return true;
  }
  return false;
}

struct opcode_parts {
  explicit opcode_parts(std::string_view opcode)
      : whole(opcode), family(take_until(opcode, '.')), modifiers(split(opcode, ".")) {}

  bool in(std::string_view families) const { return is_among(family, families); }
  bool has(std::string_view any) const {
    return std::ranges::any_of(modifiers, [&](std::string_view modifier) { return is_among(modifier, any); });
  }
  // Whether a modifier that is not among these could stand for more than one register.
  bool may_be_wider_than(std::string_view known) const {
    return std::ranges::any_of(modifiers, [&](std::string_view modifier) {
      if (is_among(modifier, known) || is_among(modifier, "16x2 F16x2 BF16x2 S16x2 U16x2 S8x4 U8x4")) return false;
      return modifier == "WIDE" || contains(modifier, "x") || contains(modifier, "64") || contains(modifier, "128") ||
             contains(modifier, "256");
    });
  }

  std::string_view whole, family;
  std::vector<std::string_view> modifiers;
};

constexpr std::string_view integers_of_64_bits = "64 S64 U64";

opcode_meaning fence(results written = results::none) {
  return {.written = written, .alters = all_state, .crosses_lanes = true};
}

opcode_meaning collective(results written, std::string_view widths = "1") {
  return {.written = written, .widths = widths, .observes = convergence, .crosses_lanes = true};
}

meaning conversion(const opcode_parts& opcode) {
  if (opcode.may_be_wider_than("F64 S64 U64")) return std::nullopt;
  const bool is_double = opcode.has("F64"), is_long = opcode.has("S64 U64");
  bool to = is_double, from = is_double;
  if (opcode.in("F2I UF2I")) to = is_long;
  if (opcode.in("I2F UI2F")) from = is_long;
  if (opcode.in("F2F UF2F")) {
    std::vector<std::string_view> types = opcode.modifiers;
    std::erase_if(types, [](std::string_view modifier) { return !is_among(modifier, "F16 BF16 F32 F64"); });
    if (types.size() != 2) return std::nullopt;
    to = types[0] == "F64";
    from = types[1] == "F64";
  }
  return opcode_meaning{.widths = std::array{"11", "12", "21", "22"}[2 * to + from]};
}

meaning arithmetic(const opcode_parts& opcode) {
  if (opcode.in("F2F F2I I2F FRND UF2F UF2I UI2F UFRND")) return conversion(opcode);
  const auto unless_wider = [&](std::string_view known, std::string_view widths) -> meaning {
    if (opcode.may_be_wider_than(known)) return std::nullopt;
    const bool compares = opcode.family.ends_with("SETP") || opcode.in("HSETP2 PLOP3 UPLOP3");
    const results written = compares ? results::first_two : opcode.in("FCHK") ? results::first : results::value;
    return opcode_meaning{.written = written, .widths = widths};
  };
  if (opcode.in("IMAD UIMAD"))
    return unless_wider("WIDE", opcode.has("WIDE") ? "2112" : opcode.has("HI") ? "1112" : "1");
  if (opcode.in("MOV UMOV SEL USEL IADD UIADD3 ISETP UISETP IMNMX UIMNMX")) {
    return unless_wider(integers_of_64_bits, opcode.has(integers_of_64_bits) ? "2" : "1");
  }
  if (opcode.in("DADD DMUL DFMA DSETP")) return unless_wider("", "2");
  if (opcode.in("SHF USHF")) return unless_wider(integers_of_64_bits, "1");  // each half is an operand
  if (opcode.in("MUFU")) return unless_wider("RCP64H RSQ64H", "1");
  if (opcode.in("LEPC")) return unless_wider("", "2");
  if (opcode.in("IADD3 IABS LEA LOP3 PLOP3 PRMT POPC FLO BREV BMSK SGXT IDP VIADD VIADDMNMX VIMNMX VIMNMX3 VABSDIFF "
                "VABSDIFF4 I2I I2IP I2FP F2FP F2IP P2R R2P FADD FMUL FFMA FMNMX FMNMX3 FSEL FSET FSETP FCHK HADD2 "
                "HMUL2 HFMA2 HMNMX2 HSET2 HSETP2 UIABS ULEA ULOP3 UPLOP3 UPRMT UPOPC UFLO UBREV UBMSK USGXT UVIADD "
                "UVIMNMX UI2FP UF2FP UFADD UFMUL UFFMA UFMNMX UFSEL UFSETP")) {
    return unless_wider("", "1");
  }
  return std::nullopt;
}

meaning memory_access(const opcode_parts& opcode) {
  if (opcode.may_be_wider_than("64 S64 U64 F64 128 256 LTC64B LTC128B LTC256B")) return std::nullopt;
  opcode_meaning access{.written = results::before_address,
                        .widths = opcode.has("128 256")          ? "4"
                                  : opcode.has("64 S64 U64 F64") ? "2"
                                                                 : "1",
                        .address_widths = opcode.has("E") ? "2" : "1"};
  if (opcode.in("LDC ULDC LDCU")) return opcode.has("256") ? std::nullopt : meaning(access);

  const bool is_generic = opcode.in("LD ST ATOM RED");
  const bool is_local = opcode.in("LDL STL");
  const bool is_shared = opcode.in("LDS LDSM STS STSM ATOMS");
  const int own_space = is_local ? local_memory : is_shared ? shared_memory : global_memory;
  const int space = is_generic ? global_memory | shared_memory | local_memory : own_space;
  // A load of shared memory looks the same whether it is plain, volatile or an acquire.
  const bool may_acquire = opcode.has("STRONG MMIO") || opcode.in("LDS ATOMS");
  access.observes = space | convergence | (is_local || opcode.has("CONSTANT") ? 0 : visibility);
  access.alters = (opcode.family.starts_with("LD") ? 0 : space) | (may_acquire ? visibility : 0);

  if (opcode.in("LDSM STSM")) {
    if (!opcode.has("M88 MT88")) return std::nullopt;
    access.widths = opcode.has("4") ? "4" : opcode.has("2") ? "2" : "1";
    access.crosses_lanes = true;
  }
  if (opcode.in("LDGSTS")) {
    access.address_widths = "12";
    access.alters |= shared_memory;
  }
  return access;
}

// Result, A, B and accumulator.
meaning matrix_product(std::string_view opcode) {
  static constexpr std::pair<std::string_view, std::string_view> shapes[] = {
      {"HMMA.16816.F32 HMMA.16816.F32.BF16 HMMA.1688.F32.TF32 IMMA.16832.S8.S8 IMMA.16832.U8.U8", "4424"},
      {"HMMA.1688.F32 HMMA.1688.F32.BF16 HMMA.1684.F32.TF32 IMMA.16816.S8.S8 IMMA.16816.U8.U8", "4214"},
      {"HMMA.16816.F16", "2422"},
      {"HMMA.1688.F16", "2212"}};
  for (const auto& [opcodes, widths] : shapes) {
    if (is_among(opcode, opcodes)) return collective(results::first, widths);
  }
  return std::nullopt;
}

meaning cooperation(const opcode_parts& opcode) {
  if (opcode.in("SHFL REDUX CREDUX R2UR ELECT"))
    return opcode.may_be_wider_than("") ? std::nullopt : meaning(collective(results::value));
  if (opcode.in("MATCH")) return collective(results::value, opcode.has("U64") ? "12" : "1");
  if (opcode.in("VOTE VOTEU")) return collective(results::all_but_last);
  if (opcode.in("BSSY")) return collective(results::first);
  if (opcode.in("B2R")) return fence(results::value);
  if (opcode.in("BAR BSYNC BREAK WARPSYNC ENDCOLLECTIVE YIELD NANOSLEEP MEMBAR FENCE ERRBAR CGAERRBAR DEPBAR "
                "LDGDEPBAR ACQBULK PREEXIT BPT UCGABAR_ARV UCGABAR_WAIT UTMACMDFLUSH")) {
    return fence();
  }
  opcode_meaning addressed = fence(results::before_address);
  if (opcode.in("CCTL QSPC") || is_among(opcode.whole, "UBLKCP.S.G UBLKCP.G.S UBLKPF.L2")) {
    // A load names its barrier beside its place in shared memory, and a store has none.
    addressed.address_widths = opcode.whole == "UBLKCP.G.S" ? "21" : "2";
    return addressed;
  }
  if (opcode.whole.starts_with("SYNCS.PHASECHK.") || opcode.whole.starts_with("SYNCS.CCTL.")) return addressed;
  addressed.widths = opcode.whole == "SYNCS.EXCH.64" ? "2" : "21";
  return opcode.whole == "SYNCS.EXCH.64" || opcode.whole.starts_with("SYNCS.ARRIVE.TRANS64") ? meaning(addressed)
                                                                                             : std::nullopt;
}

meaning control_transfer(const opcode_parts& opcode) {
  opcode_meaning jump = fence();
  jump.widths = opcode.in("BRA WARPSYNC") ? "1" : "2";
  if (opcode.in("BRA") || opcode.whole.starts_with("WARPSYNC.COLLECTIVE")) jump.control = transfer::branch;
  if (opcode.in("BRX BRXU JMX JMXU JMP")) jump.control = transfer::indirect_branch;
  if (opcode.whole.starts_with("CALL.REL")) jump.control = transfer::call;
  if (opcode.whole.starts_with("RET.REL")) jump.control = transfer::return_to_caller;
  if (opcode.in("EXIT")) jump.control = transfer::exit;
  return jump.control == transfer::none ? std::nullopt : meaning(jump);
}

}  // namespace

meaning meaning_of(std::string_view text) {
  const opcode_parts opcode(text);
  if (const meaning jump = control_transfer(opcode)) return jump;
  if (opcode.in("LD LDG LDS LDL LDSM LDGSTS LDC ULDC LDCU ST STG STS STL STSM ATOM ATOMG ATOMS RED REDG")) {
    return memory_access(opcode);
  }
  if (opcode.in("S2R S2UR CS2R CS2UR")) {
    const bool is_pair = opcode.family.starts_with('C') && !opcode.has("32");
    return opcode.may_be_wider_than("") ? std::nullopt
                                        : meaning({.written = results::first, .widths = is_pair ? "2" : "1"});
  }
  if (opcode.family.ends_with("MMA")) return matrix_product(text);
  const meaning computed = arithmetic(opcode);
  return computed ? computed : cooperation(opcode);
}

}  // namespace lockstep::detail::sass
