// Floating-point arithmetic, comparisons and conversions.
#include <cfenv>
#include <cmath>
#include <limits>

#include "interpreter/decoder.hpp"
#include "interpreter/float_formats.hpp"

namespace lockstep::detail::ptx {
namespace {

using real_function = double (*)(double, double, double);

float float_of(word bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
double double_of(word bits) { return std::bit_cast<double>(bits); }
word bits_of(float value) { return value == value ? std::bit_cast<std::uint32_t>(value) : 0x7fffffff; }
word bits_of(double value) { return std::bit_cast<word>(value); }

#if defined(__x86_64__)
#define LOCKSTEP_WITH_FMA [[gnu::target_clones("fma", "default")]]
#else
#define LOCKSTEP_WITH_FMA
#endif

LOCKSTEP_WITH_FMA void fuse_floats(row& __restrict sums, const row& a, const row& b, const row& c) {
  for (std::size_t lane = 0; lane < 32; ++lane)
    sums[lane] = bits_of(std::fma(float_of(a[lane]), float_of(b[lane]), float_of(c[lane])));
}

// Rounded to odd, so that rounding it again to a type of at most 32 bits gives what one rounding would. The product of
// two such numbers is exact.
double fused_for_narrow_types(double a, double b, double c) {
  const int mode = std::fegetround();
  const volatile double as_asked = a * b + c;  // for the sign of a zero
  if (as_asked == 0 || !std::isfinite(as_asked)) return as_asked;
  if (mode != FE_TONEAREST) return as_asked;  // two roundings in one direction are as good as one
  const double product = a * b, sum = as_asked, part = sum - product;
  const double error = (product - (sum - part)) + (c - part);
  if (error == 0 || bits_of(sum) % 2 == 1) return sum;
  return std::nextafter(sum, error > 0 ? HUGE_VAL : -HUGE_VAL);
}

rounding take_rounding(decoder& d) {
  return static_cast<rounding>(std::max(0, d.take_one_of({"rn", "rz", "rm", "rp", "rna"})));
}

// An instruction of up to three inputs, on one element or a pair.
void emit_general(decoder& d, type as, float_format format, std::size_t inputs, real_function compute,
                  word kept = ~word{0}) {
  d.require_counts(1, inputs);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD, FE_TONEAREST};
    if (format.mode != rounding::nearest_even) std::fesetround(modes[static_cast<int>(format.mode)]);
    for_each_bit(mask, [&](unsigned lane) {
      word result = 0;
      for (unsigned shift = 0; shift < as.count * as.width; shift += as.width) {
        std::array<double, 3> values{};
        for (std::size_t i = 0; i < inputs; ++i) values[i] = format.read((x[self.in[i]][lane] & kept) >> shift);
        result |= format.write(compute(values[0], values[1], values[2])) << shift;
      }
      x.target(self.out[0])[lane] = result & kept;
    });
    if (format.mode != rounding::nearest_even) std::fesetround(FE_TONEAREST);
  });
}

// The instructions that most kernels spend their time in. False for any other.
bool emit_common(decoder& d, type as) {
  const auto emit_for_both = [&](auto compute) {
    if (as == f32) return d.emit_lanewise([=](word a, word b) { return bits_of(compute(float_of(a), float_of(b))); });
    d.emit_lanewise([=](word a, word b) { return bits_of(compute(double_of(a), double_of(b))); });
  };
  if (d.name == "add") {
    emit_for_both(std::plus{});
  } else if (d.name == "sub") {
    emit_for_both(std::minus{});
  } else if (d.name == "mul") {
    emit_for_both(std::multiplies{});
  } else if (d.is_one_of({"fma", "mad"}) && as == f32) {
    d.require_counts(1, 3);
    d.emit([](executor& x, const op& self, lane_mask mask) {
      row sums;
      fuse_floats(sums, x[self.in[0]], x[self.in[1]], x[self.in[2]]);
      x.assign(self.out[0], mask, [&](std::size_t lane) { return sums[lane]; });
    });
  } else {
    return false;
  }
  return true;
}

template <bool Greatest, bool KeepsNan, bool XorsSigns>
double extremum(double a, double b, double /*unused*/) {
  const bool negative = std::signbit(a) != std::signbit(b);
  if (XorsSigns) a = std::abs(a), b = std::abs(b);
  const double result = KeepsNan && std::isunordered(a, b) ? a + b : extremum_of(a, b, Greatest);
  return XorsSigns && negative ? -result : result;
}

real_function take_extremum(decoder& d) {
  constexpr real_function functions[] = {extremum<false, false, false>, extremum<true, false, false>,
                                         extremum<false, true, false>,  extremum<true, true, false>,
                                         extremum<false, false, true>,  extremum<true, false, true>,
                                         extremum<false, true, true>,   extremum<true, true, true>};
  if (d.operand_count() != 3) d.refuse();
  return functions[(d.name == "max" ? 1 : 0) + (d.take("NaN") ? 2 : 0) + (d.take("xorsign") && d.take("abs") ? 4 : 0)];
}

void decode_sign(decoder& d, type as, float_format format) {
  const word signs = format.sign_bit() | format.sign_bit() << (as.count == 2 ? as.width : 0);
  if (d.name == "copysign") return d.emit_lanewise([=](word sign, word a) { return (sign & signs) | (a & ~signs); });
  if (!format.flushes)
    return d.emit_lanewise([signs, negates = d.name == "neg"](word a) { return negates ? a ^ signs : a & ~signs; });
  emit_general(
      d, as, format, 1, d.name == "neg" ? +[](double a, double, double) { return -a; } : +[](double a, double, double) {
        return std::abs(a);
      });
}

void decode_class_test(decoder& d, float_format format) {
  const int test = d.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (test < 0) d.refuse();
  d.emit_lanewise([=](word a) {
    const double value = format.read(a);
    // PTX counts zero as normal.
    const bool answers[] = {std::isfinite(value),
                            std::isinf(value),
                            !std::isnan(value),
                            std::isnan(value),
                            std::isfinite(value) && !format.is_subnormal(a),
                            format.is_subnormal(a)};
    return answers[test];
  });
}

struct real_instruction {
  std::string_view name;
  std::size_t inputs;
  real_function compute;
};

// An approximate instruction gets the correctly rounded result, which is within the error that PTX allows it.
constexpr real_instruction real_instructions[] = {
    {"add", 2, [](double a, double b, double) { return a + b; }},
    {"sub", 2, [](double a, double b, double) { return a - b; }},
    {"mul", 2, [](double a, double b, double) { return a * b; }},
    {"div", 2, [](double a, double b, double) { return a / b; }},
    {"rcp", 1, [](double a, double, double) { return 1 / a; }},
    {"sqrt", 1, [](double a, double, double) { return std::sqrt(a); }},
    {"rsqrt", 1, [](double a, double, double) { return 1 / std::sqrt(a); }},
    {"sin", 1, [](double a, double, double) { return std::sin(a); }},
    {"cos", 1, [](double a, double, double) { return std::cos(a); }},
    {"lg2", 1, [](double a, double, double) { return std::log2(a); }},
    {"ex2", 1, [](double a, double, double) { return std::exp2(a); }},
    {"tanh", 1, [](double a, double, double) { return std::tanh(a); }},
};

// Bit 0 of a comparison's table is its answer for less, then equal, greater and unordered.
unsigned take_comparison(decoder& d) {
  constexpr unsigned tables[] = {2, 5, 1, 3, 4, 6, 1, 3, 4, 6, 10, 13, 9, 11, 12, 14, 7, 8};
  const int found = d.take_one_of({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu", "ltu",
                                   "leu", "gtu", "geu", "num", "nan"});
  if (found < 0) d.refuse();
  return tables[found];
}

template <class T>
word compare(unsigned table, T a, T b) {
  return table >> (a < b ? 0 : a == b ? 1 : a > b ? 2 : 3) & 1;
}

void emit_integer_comparison(decoder& d, type as, unsigned table) {
  const word mask = low_bits(as.width), sign = as.is_signed() ? 1ULL << (as.width - 1) : 0;
  if (table == 2 || table == 5)
    return d.emit_lanewise(
        [mask, inverts = word{table & 1}](word a, word b) { return word{((a ^ b) & mask) == 0} ^ inverts; });
  if ((table == 4 || table == 3) && d.made.in.size() == 2) std::swap(d.made.in[0], d.made.in[1]);
  d.emit_lanewise([=, inverts = word{table >> 1 & 1}](word a, word b) {
    return word{((a & mask) ^ sign) < ((b & mask) ^ sign)} ^ inverts;
  });
}

// setp and set, in all their forms.
void decode_general_comparison(decoder& d, std::optional<type> result, type as, unsigned table) {
  const float_format format{.element = as.element(), .flushes = d.take("ftz")};
  const int combination = d.take_one_of({"and", "or", "xor"});
  if (d.made.out.size() == 1) d.made.out.push_back(d.temporary());
  d.require_counts(2, combination < 0 ? 2 : 3);
  const unsigned result_width = !result ? 1 : as.count == 2 ? 16 : result->width;
  const word truth = result && result->is_float() ? float_format{result->element()}.write(1) : low_bits(result_width);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    for_each_bit(mask, [&](unsigned lane) {
      const auto test = [&](unsigned shift) {
        const word a = x[self.in[0]][lane] >> shift, b = x[self.in[1]][lane] >> shift;
        if (as.is_float()) return compare(table, format.read(a), format.read(b));
        const word flip = as.is_signed() ? 1ULL << 63 : 0;
        return compare(table, extended(a, as) ^ flip, extended(b, as) ^ flip);
      };
      const word c = x[self.in.back()][lane] & 1;
      const auto combined = [&](word t) {
        return combination < 0 ? t : combination == 0 ? t & c : combination == 1 ? t | c : t ^ c;
      };
      const word low = test(0), first = combined(low), second = combined(as.count == 2 ? test(16) : low ^ 1);
      x.target(self.out[0])[lane] = first * truth | (result && as.count == 2 ? second * truth << 16 : 0);
      x.target(self.out[1])[lane] = second;
    });
  });
}

double whole(double value, int direction) {
  return direction == 0   ? std::nearbyint(value)
         : direction == 1 ? std::trunc(value)
         : direction == 2 ? std::floor(value)
                          : std::ceil(value);
}

word clamped(word value, type from, type to) {
  const word most = low_bits(to.width - (to.is_signed() ? 1 : 0));
  if (!from.is_signed() || value >> 63 == 0) return std::min(value, most);
  return to.is_signed() ? std::max(value, ~most) : 0;
}

word to_integer(double value, type from, type to) {
  if (std::isnan(value)) return from == f64 || to.width == 64 ? extended(1ULL << (to.width - 1), to) : 0;
  constexpr type s64{family::signed_integer, 64};
  if (value < 0)
    return clamped(value <= -0x1p63 ? 1ULL << 63 : static_cast<word>(static_cast<std::int64_t>(value)), s64, to);
  return clamped(value >= 0x1p64 ? ~word{0} : static_cast<word>(value), b64, to);
}

void decode_packing(decoder& d, type to, type from) {
  if (!d.take("sat") || to.width > 16) d.refuse();
  if (!d.take_type_if_any()) d.made.in.push_back(d.constant(0));
  d.emit_lanewise([=](word a, word b, word rest) {
    const auto field = [&](word value) { return clamped(extended(value, from), from, to) & low_bits(to.width); };
    return field(b) | field(a) << to.width | rest << 2 * to.width;
  });
}

void decode_float_conversion(decoder& d, type to, type from) {
  const int direction = d.take_one_of({"rni", "rzi", "rmi", "rpi"});
  const bool flushes = d.take("ftz");
  // A GPU ignores .ftz on the way to a half.
  const float_format source{.element = from.element(), .flushes = flushes && from == f32 && to != f16};
  const float_format result{to.element(),  take_rounding(d), flushes && to == f32,
                            d.take("sat"), d.take("relu"),   d.take("satfinite")};
  if (!to.is_float())
    return d.emit_lanewise([=](word a) { return to_integer(whole(source.read(a), direction), from, to); });
  if (!from.is_float()) {
    return d.emit_lanewise([=](word a) {
      const word value = extended(a, from);
      const bool negative = from.is_signed() && value >> 63 != 0;
      return result.write_integer(negative, negative ? -value : value);
    });
  }
  const auto convert = [=](word a) {
    return result.write(direction < 0 ? source.read(a) : whole(source.read(a), direction));
  };
  if (from.count == 2)
    return d.emit_lanewise([=](word a) { return convert(a) | convert(a >> from.width) << to.width; });
  if (to.count == 2) return d.emit_lanewise([=](word a, word b) { return convert(a) << to.width | convert(b); });
  d.emit_lanewise(convert);
}

}  // namespace

bool decode_float(decoder& d) {
  const auto* const listed = std::ranges::find(real_instructions, d.name, &real_instruction::name);
  const bool is_listed = listed != std::end(real_instructions);
  if (!is_listed && !d.is_one_of({"fma", "mad", "min", "max", "abs", "neg", "copysign", "testp"})) return false;
  if (!d.has_float_type()) return false;
  const type as = d.take_type();
  if (!as.is_float()) d.refuse();
  const float_format format{as.element(), take_rounding(d), d.take("ftz"), d.take("sat"), d.take("relu")};
  const bool approximates = d.take("approx") || d.take("full");
  d.take_operands(as);
  const bool is_plain = format.mode == rounding::nearest_even && !format.flushes && !format.saturates && !format.floors;
  if (is_plain && (as == f32 || as == f64) && emit_common(d, as)) return true;
  if (is_listed) {
    // The fast reciprocals of a double use and give only its high half.
    const bool is_coarse = approximates && format.flushes && as == f64;
    emit_general(d, as, format, listed->inputs, listed->compute, is_coarse ? ~low_bits(32) : ~word{0});
  } else if (d.is_one_of({"fma", "mad"})) {
    emit_general(d, as, format, 3,
                 as == f64 ? +[](double a, double b, double c) { return std::fma(a, b, c); } : fused_for_narrow_types);
  } else if (d.is_one_of({"min", "max"})) {
    emit_general(d, as, format, 2, take_extremum(d));
  } else if (d.name == "testp") {
    decode_class_test(d, format);
  } else {
    decode_sign(d, as, format);
  }
  return true;
}

bool decode_comparison(decoder& d) {
  if (d.name == "selp") {
    d.take_operands(d.take_type());
    d.made.undefined_flow = flow::selects;
    d.emit_lanewise([](word a, word b, word c) { return b ^ ((a ^ b) & -(c & 1)); });
  } else if (d.name == "slct") {
    d.take_operands(d.take_type());
    const float_format format{.element = f32, .flushes = d.take("ftz")};
    d.emit_lanewise([format, is_float = d.take_type() == f32](word a, word b, word c) {
      return (is_float ? format.read(c) >= 0 : (c >> 31 & 1) == 0) ? a : b;
    });
  } else if (d.is_one_of({"setp", "set"})) {
    const unsigned table = take_comparison(d);
    const std::optional<type> result = d.name == "set" ? std::optional(d.take_type()) : std::nullopt;
    const type as = d.take_type();
    if (as.width > 64 || (result && result->width > 64) || (!as.is_float() && table > 6)) d.refuse();
    d.write(d.operand_at(0));
    for (std::size_t i = 1; i < d.operand_count(); ++i) d.read(d.operand_at(i), i == 3 ? pred : as);
    const bool is_simple = !result && d.made.out.size() == 1 && d.made.in.size() == 2;
    if (is_simple && !as.is_float()) {
      emit_integer_comparison(d, as, table);
    } else {
      decode_general_comparison(d, result, as, table);
    }
  } else {
    return false;
  }
  return true;
}

bool decode_conversion(decoder& d) {
  if (d.name != "cvt") return false;
  const type to = d.take_type(), from = d.take_type();
  if (to.width > 64 || from.width > 64) d.refuse();
  d.take_operands(from);
  if (d.take("pack")) {
    decode_packing(d, to, from);
  } else if (to.is_float() || from.is_float()) {
    decode_float_conversion(d, to, from);
  } else if (d.take("sat")) {
    d.emit_lanewise([=](word a) { return clamped(extended(a, from), from, to); });
  } else {
    // Of the two types the narrower decides how the value is extended, and at equal widths the result's.
    const type narrow = from.width < to.width ? from : to;
    const word mask = low_bits(narrow.width), sign = narrow.is_signed() ? 1ULL << (narrow.width - 1) : 0;
    const word kept = to.is_signed() ? ~word{0} : low_bits(to.width);
    d.made.undefined_flow = flow::copies;
    d.emit_lanewise([=](word a) { return (((a & mask) ^ sign) - sign) & kept; });
  }
  return true;
}

}  // namespace lockstep::detail::ptx
