// Integer arithmetic, and instructions on bits.
#include "interpreter/decoder.hpp"

namespace lockstep::detail::ptx {
namespace {

__extension__ using wide_word = unsigned __int128;
using signed_word = std::int64_t;

// Reads a register as a number of one type. It is a few instructions without a branch, so one loop serves all types.
class integer {
 public:
  explicit integer(type as)
      : width(as.width),
        is_signed(as.is_signed()),
        mask_(low_bits(as.width)),
        sign_(is_signed ? 1ULL << (as.width - 1) : 0) {}

  word operator()(word bits) const { return ((bits & mask_) ^ sign_) - sign_; }
  [[nodiscard]] word key(word bits) const { return (bits & mask_) ^ sign_; }  // orders as the number does
  [[nodiscard]] bool is_negative(word bits) const { return (bits & sign_) != 0; }
  [[nodiscard]] word magnitude(word bits) const { return is_negative(bits) ? -(*this)(bits) : (*this)(bits); }
  [[nodiscard]] word raw(word bits) const { return bits & mask_; }

  [[nodiscard]] word high_product(word a, word b) const {
    const auto widened = [&](word bits) { return (is_negative(bits) ? ~wide_word{0} << 64 : 0) | (*this)(bits); };
    return static_cast<word>(widened(a) * widened(b) >> width);
  }

  unsigned width;
  bool is_signed;

 private:
  word mask_, sign_;
};

word saturated_32(word sum) {
  return static_cast<word>(std::clamp<signed_word>(static_cast<signed_word>(sum), INT32_MIN, INT32_MAX));
}

// add, sub and mad with a carry in or out. The last input and the last output are the flag. A subtraction adds the
// complement, and so leaves the flag set if it does not borrow: nvcc's division of 128 bits reads that with addc.
void decode_with_carry(decoder& d, integer n, bool carries_in, bool carries_out) {
  const bool subtracts = d.name.starts_with("sub"), multiplies = d.name.starts_with("mad");
  const bool high = multiplies && d.take_one_of({"lo", "hi"}) == 1;
  d.made.in.push_back(carries_in ? d.carry_flag() : d.constant(subtracts ? 1 : 0));
  d.made.out.push_back(carries_out ? d.carry_flag() : d.temporary());
  d.require_counts(2, multiplies ? 4 : 3);
  d.emit([=](executor& x, const op& self, lane_mask mask) {
    for_each_bit(mask, [&](unsigned lane) {
      word a = x[self.in[0]][lane];
      if (multiplies) a = high ? n.high_product(a, x[self.in[1]][lane]) : a * x[self.in[1]][lane];
      const word b = x[self.in[multiplies ? 2 : 1]][lane];
      const wide_word result = wide_word{n.raw(a)} + n.raw(subtracts ? ~b : b) + (x[self.in.back()][lane] & 1);
      x.target(self.out[0])[lane] = static_cast<word>(result);
      x.target(self.out[1])[lane] = static_cast<word>(result >> n.width) & 1;
    });
  });
}

void decode_product(decoder& d, integer n) {
  const int part = d.take_one_of({"lo", "hi", "wide"});
  const bool saturates = part == 1 && d.take("sat");
  if (part < 0) d.refuse();
  if (d.name.starts_with("mul")) {
    d.made.undefined_flow = flow::ands;
    d.made.in.push_back(d.constant(0));
  }
  if (d.name.ends_with("24")) {
    const integer narrow({n.is_signed ? family::signed_integer : family::unsigned_integer, 24});
    return d.emit_lanewise([=](word a, word b, word c) {
      const word sum = n(narrow(a) * narrow(b) >> (part == 1 ? 16 : 0)) + n(c);
      return saturates ? saturated_32(sum) : sum;
    });
  }
  if (part == 0) return d.emit_lanewise([](word a, word b, word c) { return a * b + c; });
  if (part == 2) return d.emit_lanewise([=](word a, word b, word c) { return n(a) * n(b) + c; });
  d.emit_lanewise([=](word a, word b, word c) {
    const word sum = n(n.high_product(a, b)) + n(c);
    return saturates ? saturated_32(sum) : sum;
  });
}

void decode_extremum(decoder& d, type as) {
  const integer n(as);
  const bool greatest = d.name == "max", floors = d.take("relu");
  const auto choose = [=](word a, word b) {
    const word chosen_bits = (n.key(a) < n.key(b)) == greatest ? b : a;
    return floors && n.is_negative(chosen_bits) ? 0 : n.raw(chosen_bits);
  };
  if (as.count == 1) return d.emit_lanewise(choose);
  d.emit_lanewise([=](word a, word b) { return choose(a, b) | choose(a >> 16, b >> 16) << 16; });
}

// PTX leaves a quotient by zero to the machine.
void decode_division(decoder& d, integer n) {
  d.emit_lanewise([n, remainder = d.name == "rem"](word a, word b) {
    if (n.raw(b) == 0) return ~word{0};
    const word result = remainder ? n.magnitude(a) % n.magnitude(b) : n.magnitude(a) / n.magnitude(b);
    return n.is_negative(a) != (!remainder && n.is_negative(b)) ? -result : result;
  });
}

void decode_dot_product(decoder& d, type first) {
  const unsigned count = d.name == "dp4a" ? 4 : 2;
  const unsigned skipped = count == 2 && d.take_one_of({"lo", "hi"}) == 1 ? 16 : 0;
  const integer left({first.is, static_cast<std::uint8_t>(32 / count)}), right({d.take_type().is, 8});
  d.emit_lanewise([=](word a, word b, word c) {
    for (unsigned i = 0; i < count; ++i) c += left(a >> i * left.width) * right(b >> (skipped + 8 * i));
    return c;
  });
}

// What __vabsdiffu4, __vsadu4 and their kin become. With operands that select bytes they are not simulated.
void decode_packed_difference(decoder& d) {
  const std::uint8_t width = d.name.ends_with('4') ? 8 : 16;
  const integer left({d.take_type().is, width}), right({d.take_type().is, width});
  d.emit_lanewise([=, sums = d.take("add")](word a, word b, word c) {
    word result = sums ? c : 0;
    for (unsigned shift = 0; shift < 32; shift += width) {
      const auto distance = static_cast<word>(std::abs(static_cast<signed_word>(left(a >> shift) - right(b >> shift))));
      result += sums ? distance : left.raw(distance) << shift;
    }
    return result;
  });
}

word extract_field(integer n, word bits, unsigned position, unsigned length) {
  if (length == 0) return 0;
  const unsigned present = position >= n.width ? 0 : std::min(length, n.width - position);
  const bool negative = n.is_signed && (bits >> std::min(position + length - 1, n.width - 1) & 1) != 0;
  return (present == 0 ? 0 : bits >> position & low_bits(present)) | (negative ? ~low_bits(present) : 0);
}

word find_set_bit(word bits, unsigned base, int offset) {
  if (offset == 0) return base < 32 && (bits >> base & 1) != 0 ? base : ~word{0};
  unsigned left = offset < 0 ? -static_cast<unsigned>(offset) : static_cast<unsigned>(offset);
  for (unsigned place = base; place < 32; place += offset < 0 ? ~0U : 1) {
    if ((bits >> place & 1) != 0 && --left == 0) return place;
  }
  return ~word{0};
}

void decode_permutation(decoder& d) {
  // For each mode and each value of the selector's two low bits, the bytes as the default mode would name them.
  static constexpr std::uint16_t selectors[][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                                   {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                                   {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  d.made.undefined_flow = flow::packs;
  d.emit_lanewise([mode = d.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})](word a, word b, word c) {
    const word bytes = b << 32 | (a & 0xffffffff), selector = mode < 0 ? c : selectors[mode][c & 3];
    word result = 0;
    for (unsigned i = 0; i < 4; ++i) {
      const word byte = bytes >> 8 * (selector >> 4 * i & 7) & 0xff;
      result |= ((selector >> 4 * i & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
  });
}

word amount_of(word bits) { return bits & 0xffffffff; }

void decode_shift(decoder& d, integer n) {
  d.made.undefined_flow = flow::copies;
  if (d.name == "shl")
    return d.emit_lanewise([](word a, word by) { return amount_of(by) > 63 ? 0 : a << amount_of(by); });
  if (d.name == "shr" && !n.is_signed) {
    return d.emit_lanewise([=](word a, word by) { return amount_of(by) > 63 ? 0 : n.raw(a) >> amount_of(by); });
  }
  if (d.name == "shr") {
    return d.emit_lanewise([=](word a, word by) {
      return static_cast<word>(static_cast<signed_word>(n(a)) >> std::min<word>(amount_of(by), 63));
    });
  }
  d.made.undefined_flow = flow::packs;
  const bool left = d.take_one_of({"l", "r"}) == 0, clamps = d.take_one_of({"wrap", "clamp"}) == 1;
  d.emit_lanewise([=](word low, word high, word by) {
    const word both = high << 32 | (low & 0xffffffff), amount = clamps ? std::min<word>(amount_of(by), 32) : by & 31;
    return left ? both << amount >> 32 : both >> amount;
  });
}

void decode_logic(decoder& d, type as) {
  d.made.on_predicates = as == pred;
  if (d.name == "and") {
    d.made.undefined_flow = flow::ands;
    d.emit_lanewise([](word a, word b) { return a & b; });
  } else if (d.name == "or") {
    d.made.undefined_flow = as == pred ? flow::ors : flow::packs;
    d.emit_lanewise([](word a, word b) { return a | b; });
  } else if (d.name == "xor") {
    d.emit_lanewise([](word a, word b) { return a ^ b; });
  } else if (d.name == "not") {
    d.emit_lanewise([](word a) { return ~a; });
  } else if (d.name == "cnot") {
    d.emit_lanewise([n = integer(as)](word a) { return n.raw(a) == 0; });
  } else {
    d.made.undefined_flow = flow::packs;
    d.emit_lanewise([](word a, word b, word c, word table) {
      word result = 0;
      for (unsigned i = 0; i < 8; ++i) {
        result |= -(table >> i & 1) & ((i & 4) != 0 ? a : ~a) & ((i & 2) != 0 ? b : ~b) & ((i & 1) != 0 ? c : ~c);
      }
      return result;
    });
  }
}

void decode_field(decoder& d, integer n) {
  if (d.name == "bfe") {
    return d.emit_lanewise(
        [=](word a, word position, word length) { return extract_field(n, a, position & 0xff, length & 0xff); });
  }
  if (d.name == "bfi") {
    d.made.undefined_flow = flow::packs;
    return d.emit_lanewise([](word field, word into, word position, word length) {
      if ((position & 0xff) > 63) return into;
      const word mask = low_bits(length & 0xff) << (position & 0xff);
      return (into & ~mask) | (field << (position & 0xff) & mask);
    });
  }
  const auto limited = [clamps = d.take_one_of({"wrap", "clamp"}) == 1](word count) {
    return static_cast<unsigned>(clamps ? std::min<word>(amount_of(count), 32) : count & 31);
  };
  if (d.name == "bmsk")
    return d.emit_lanewise([=](word position, word length) { return low_bits(limited(length)) << limited(position); });
  d.emit_lanewise([=](word a, word length) { return extract_field(n, a, 0, limited(length)); });
}

void decode_bit_count(decoder& d, integer n) {
  if (d.name == "popc") return d.emit_lanewise([=](word a) { return static_cast<word>(std::popcount(n.raw(a))); });
  if (d.name == "clz")
    return d.emit_lanewise([=](word a) { return n.width - static_cast<word>(std::bit_width(n.raw(a))); });
  if (d.name == "fns") {
    return d.emit_lanewise([](word a, word base, word offset) {
      return find_set_bit(a, static_cast<unsigned>(base), static_cast<int>(offset));
    });
  }
  if (d.name == "bfind") {
    return d.emit_lanewise([n, gives_shift = d.take("shiftamt")](word a) {
      const auto length = static_cast<word>(std::bit_width(n.raw(n.is_negative(a) ? ~a : a)));
      return gives_shift && length != 0 ? n.width - length : length - 1;
    });
  }
  d.emit_lanewise([=](word a) {
    word reversed = 0;
    for (unsigned i = 0; i < n.width; ++i) reversed = reversed << 1 | (a >> i & 1);
    return reversed;
  });
}

type take_integer_operands(decoder& d) {
  const type as = d.take_type();
  if (as.is_float() || as.width > 64) d.refuse();
  if (as.count != 1 && !d.is_one_of({"add", "min", "max"})) d.refuse();
  d.take_operands(as);
  return as;
}

}  // namespace

bool decode_integer(decoder& d) {
  if (!d.is_one_of({"add", "sub", "mul", "mad", "addc", "subc", "madc", "mul24", "mad24",     "min",
                    "max", "div", "rem", "abs", "neg",  "sad",  "dp4a", "dp2a",  "vabsdiff2", "vabsdiff4"})) {
    return false;
  }
  const type as = take_integer_operands(d);
  const integer n(as);
  const bool carries_in = d.name.ends_with('c'),
             carries_out = d.is_one_of({"add", "sub", "mad", "addc", "subc", "madc"}) && d.take("cc");
  if (carries_in || carries_out) {
    decode_with_carry(d, n, carries_in, carries_out);
  } else if (d.is_one_of({"add", "sub"}) && d.take("sat")) {
    d.emit_lanewise(
        [n, adds = d.name == "add"](word a, word b) { return saturated_32(adds ? n(a) + n(b) : n(a) - n(b)); });
  } else if (d.name == "add" && as.count == 2) {
    d.emit_lanewise([](word a, word b) { return ((a + b) & 0xffff) | ((a >> 16) + (b >> 16)) << 16; });
  } else if (d.name == "add") {
    d.emit_lanewise([](word a, word b) { return a + b; });
  } else if (d.name == "sub") {
    d.emit_lanewise([](word a, word b) { return a - b; });
  } else if (d.is_one_of({"min", "max"})) {
    decode_extremum(d, as);
  } else if (d.is_one_of({"div", "rem"})) {
    decode_division(d, n);
  } else if (d.name == "abs") {
    d.emit_lanewise([=](word a) { return n.magnitude(a); });
  } else if (d.name == "neg") {
    d.emit_lanewise([](word a) { return -a; });
  } else if (d.name == "sad") {
    d.emit_lanewise([=](word a, word b, word c) { return c + (n.key(a) < n.key(b) ? b - a : a - b); });
  } else if (d.name.starts_with("vabsdiff")) {
    decode_packed_difference(d);
  } else if (d.name.starts_with("dp")) {
    decode_dot_product(d, as);
  } else {
    decode_product(d, n);
  }
  return true;
}

bool decode_bits(decoder& d) {
  if (d.is_one_of({"and", "or", "xor", "not", "cnot", "lop3"})) {
    decode_logic(d, take_integer_operands(d));
  } else if (d.is_one_of({"shl", "shr", "shf"})) {
    decode_shift(d, integer(take_integer_operands(d)));
  } else if (d.is_one_of({"bfe", "bfi", "bmsk", "szext"})) {
    decode_field(d, integer(take_integer_operands(d)));
  } else if (d.is_one_of({"popc", "clz", "fns", "bfind", "brev"})) {
    decode_bit_count(d, integer(take_integer_operands(d)));
  } else if (d.name == "prmt") {
    take_integer_operands(d);
    decode_permutation(d);
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::detail::ptx
