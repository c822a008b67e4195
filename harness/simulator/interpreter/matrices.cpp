// The tensor cores' instructions: mma, wmma, ldmatrix, stmatrix and movmatrix. Each spreads its matrices over a warp.
#include <cmath>
#include <cstdio>
#include <cstring>

#include "interpreter/findings.hpp"
#include "interpreter/float_formats.hpp"
#include "interpreter/races.hpp"
#include "interpreter/synchronisation.hpp"

namespace lockstep::detail::ptx {
namespace {

enum class matrix_part : std::uint8_t { a, b, accumulator };

struct product_shape {
  unsigned m = 0, n = 0, k = 0;
};

// Which element of a matrix each item of each lane holds. For mma it is the layout that PTX documents, and for
// accumulators a GPU's. That of wmma's factors is unspecified, and here simply goes through the matrix. Factors of 4
// bits take mma's, in which a register's items lie together in memory.
struct fragment {
  matrix_part part;
  type element;
  unsigned rows, columns;
  bool is_opaque;
  std::size_t first = 0;  // among the op's inputs or outputs

  fragment(matrix_part which, type as, product_shape shape, bool is_wmma)
      : part(which),
        element(as),
        rows(which == matrix_part::b ? shape.k : shape.m),
        columns(which == matrix_part::a ? shape.k : shape.n),
        is_opaque(is_wmma && which != matrix_part::accumulator && as.width >= 8) {}

  [[nodiscard]] unsigned per_register() const { return std::max(1U, 32U / element.width); }
  [[nodiscard]] unsigned registers() const {
    return is_opaque && element == f16 ? 8 : rows * columns / 32 / per_register();
  }
  [[nodiscard]] unsigned items() const { return registers() * per_register(); }
  [[nodiscard]] unsigned shift_of(unsigned item) const { return item % per_register() * element.width; }

  // Row by row.
  [[nodiscard]] unsigned index_of(unsigned lane, unsigned item) const {
    if (is_opaque) return (item * 32 + lane) % (rows * columns);
    const unsigned group = lane / 4, packed = part == matrix_part::accumulator ? 2 : per_register();
    const unsigned tile = item / packed, along = lane % 4 * packed + item % packed;
    if (part == matrix_part::b) return (tile * 4 * packed + along) * columns + group;
    // wmma's wide accumulator is its tall one, transposed.
    if (part == matrix_part::accumulator && columns == 32) return along * columns + tile * 8 + group;
    return (tile % (rows / 8) * 8 + group) * columns + tile / (rows / 8) * 4 * packed + along;
  }
};

product_shape take_shape(decoder& d) {
  product_shape shape;
  const std::string text(d.take_starting("m"));
  if (std::sscanf(text.c_str(), "m%3un%3uk%3u", &shape.m, &shape.n, &shape.k) != 3) d.refuse();
  const auto is_within = [](unsigned size, unsigned least, unsigned most) {
    return std::has_single_bit(size) && size >= least && size <= most;
  };
  if (!is_within(shape.m, 8, 32) || !is_within(shape.n, 8, 32) || !is_within(shape.k, 4, 64) || shape.m * shape.n > 256)
    d.refuse();
  return shape;
}

void require_whole_warp(const executor& x, lane_mask mask) {
  if (mask != all_lanes)
    report(x.first_thread(mask), x.site(), "wrong mask",
           formatted("uses a tensor core with the lanes 0x%08x, and not the whole warp", mask));
}

using matrix = std::array<double, 32 * 64>;

struct matrix_product {
  fragment a, b, c, d;
  bool saturates;

  struct values {
    matrix of;
    std::array<origin_id, 32 * 64> origins;
  };

  static void gather(const executor& x, const op& self, const fragment& from, values& into) {
    const float_format format{from.element};
    for (unsigned item = 0; item < from.items(); ++item) {
      const slot source = self.in[from.first + item / from.per_register()];
      for (unsigned lane = 0; lane < 32; ++lane) {
        const word bits = x[source][lane] >> from.shift_of(item);
        const unsigned index = from.index_of(lane, item);
        into.of[index] = from.element.is_float()
                             ? format.read(bits)
                             : static_cast<double>(static_cast<std::int64_t>(extended(bits, from.element)));
        into.origins[index] = origin_of(x, source, lane) & ~padding_flag;
      }
    }
  }

  void operator()(executor& x, const op& self, lane_mask mask) const {
    require_whole_warp(x, mask);
    values left, right, sums;
    gather(x, self, a, left);
    gather(x, self, b, right);
    gather(x, self, c, sums);
    const float_format format{.element = d.element, .stays_finite = saturates};
    for (unsigned item = 0; item < d.items(); ++item) {
      const slot target = self.out[item / d.per_register()];
      for (unsigned lane = 0; lane < 32; ++lane) {
        const unsigned index = d.index_of(lane, item), first_left = index / d.columns * a.columns,
                       column = index % d.columns;
        double sum = sums.of[index];
        origin_id origin = sums.origins[index];
        for (unsigned k = 0; k < a.columns; ++k) {
          const double one = left.of[first_left + k], other = right.of[k * b.columns + column];
          sum = d.element == f64 ? std::fma(one, other, sum) : sum + one * other;
          origin = std::max({origin, left.origins[first_left + k], right.origins[k * b.columns + column]});
        }
        const word bits = d.element.is_float() ? format.write(sum)
                                               : static_cast<word>(static_cast<std::int64_t>(
                                                     saturates ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : sum));
        word& packed = x.target(target)[lane];
        packed = d.shift_of(item) == 0 ? bits : packed | bits << d.shift_of(item);
        // A register of two items is undefined only if both are.
        if (d.shift_of(item) == 0 || origin == 0) mark(x, target, lane, origin);
      }
    }
  }
};

void decode_matrix_product(decoder& d, bool is_wmma) {
  const product_shape shape = take_shape(d);
  const int first_layout = d.take_one_of({"row", "col"}), second_layout = d.take_one_of({"row", "col"});
  std::vector<type> types;
  while (const std::optional<type> next = d.take_type_if_any()) types.push_back(*next);
  if (is_wmma && types.size() == 2) types.insert(types.begin() + 1, 2, f16);
  if (types.size() != 4 ||
      std::ranges::any_of(types, [](type each) { return each.width < 4 || each.width > 64 || each.count != 1; }))
    d.refuse();
  if (!is_wmma && (first_layout != 0 || second_layout != 1 || shape.n != 8 || shape.k * types[1].width < 128 ||
                   types[1].width != types[2].width))
    d.refuse();
  if (types[0].width < 16 || types[3].width < 16 || types[0].is_float() != types[1].is_float()) d.refuse();
  d.take("rn");
  using enum matrix_part;
  matrix_product product{{a, types[1], shape, is_wmma},
                         {b, types[2], shape, is_wmma},
                         {accumulator, types[3], shape, is_wmma},
                         {accumulator, types[0], shape, is_wmma},
                         d.take("satfinite")};
  if (product.a.registers() == 0 || product.b.registers() == 0) d.refuse();
  product.b.first = product.a.registers();
  product.c.first = product.b.first + product.b.registers();
  d.write(d.operand_at(0));
  for (std::size_t i = 1; i < 4; ++i) d.read(d.operand_at(i), types[i]);
  d.require_counts(product.d.registers(), product.c.first + product.c.registers());
  d.made.undefined_flow = flow::own;
  emit_convergence(d, false);
  d.emit(product);
}

// Loads or stores one item of each lane, at `shift` in a register.
void move_items(executor& x, const access_shape& shape, const row& addresses, slot its_register, unsigned shift) {
  places found;
  locate(x, shape, addresses, 0, all_lanes, found);
  check_all(x, shape, found);
  for (unsigned lane = 0; lane < 32; ++lane) {
    word item = 0;
    if (writes(shape.kind)) {
      item = x[its_register][lane] >> shift;
      std::memcpy(found.at[lane], &item, shape.bytes);
      set_origin_of_bytes(x, found, lane, 0, shape.bytes, origin_of(x, its_register, lane));
    } else {
      std::memcpy(&item, found.at[lane], shape.bytes);
      word& packed = x.target(its_register)[lane];
      packed = shift == 0 ? item : packed | item << shift;
      const origin_id origin = origin_of_bytes(x, found, lane, 0, shape.bytes);
      if (shift == 0 || origin == 0) mark(x, its_register, lane, origin);
    }
  }
}

// The lanes of a warp meet before and after they move a matrix together.
void emit_transfer(decoder& d, bool stores, handler run) {
  d.made.undefined_flow = flow::addresses;
  emit_convergence(d, true);
  d.emit(std::move(run));
  if (stores || d.name == "wmma") emit_convergence(d, true);
}

void decode_fragment_transfer(decoder& d, bool stores) {
  const int which = d.take_one_of({"a", "b", "c", "d"});
  const bool is_by_rows = d.take_one_of({"row", "col"}) == 0;
  const product_shape shape = take_shape(d);
  const fragment moved(static_cast<matrix_part>(std::clamp(which, 0, 2)), d.take_type(), shape, true);
  const unsigned width = moved.element.width, together = width < 8 ? moved.per_register() : 1;
  if (width < 4 || width > 64 || moved.registers() == 0 || (width < 8 && is_by_rows != (which == 0))) d.refuse();
  const memory_operand at = d.read_address(d.operand_at(stores ? 0 : 1), d.take_space());
  d.operand_count() > 2 ? d.read(d.operand_at(2), b32)
                        : d.made.in.push_back(d.constant(is_by_rows ? moved.columns : moved.rows));
  stores ? d.read(d.operand_at(1), moved.element) : d.write(d.operand_at(0));
  d.require_counts(stores ? 0 : moved.registers(), 2 + (stores ? moved.registers() : 0));
  emit_transfer(d, stores, [=](executor& x, const op& self, lane_mask mask) {
    require_whole_warp(x, mask);
    const access_shape item_shape{at.space, stores ? access_kind::write : access_kind::read, together * width / 8};
    const word start = x[self.in[0]][0] + at.offset, stride = x[self.in[1]][0] & low_bits(32);
    const unsigned alignment = std::min(16U, 4 * moved.registers());
    locate_one(x, {at.space, item_shape.kind, item_shape.bytes, alignment}, start, 0);
    if (stride * width % (8 * alignment) != 0) {
      report(x.first_thread(mask), x.site(), "misaligned access",
             formatted("gives a matrix a stride of %zu items, which is not a multiple of %u bytes", stride, alignment));
    }
    for (unsigned item = 0; item < moved.items(); item += together) {
      row addresses;
      for (unsigned lane = 0; lane < 32; ++lane) {
        const unsigned index = moved.index_of(lane, item), down = index / moved.columns, across = index % moved.columns;
        addresses[lane] = start + (is_by_rows ? down * stride + across : across * stride + down) * width / 8;
      }
      const std::size_t number = item / moved.per_register();
      move_items(x, item_shape, addresses, stores ? self.in[2 + number] : self.out[number], moved.shift_of(item));
    }
  });
}

// Matrices of 8 by 8 halves. Each eight lanes give the addresses of one matrix's rows.
void decode_row_transfer(decoder& d, bool stores) {
  const int size = d.take_one_of({"x1", "x2", "x4"});
  const bool transposes = d.take("trans");
  if (size < 0 || !d.take("m8n8") || !d.take("b16")) d.refuse();
  const std::size_t count = std::size_t{1} << size;
  const memory_operand at = d.read_address(d.operand_at(stores ? 0 : 1), d.take_space());
  stores ? d.read(d.operand_at(1), b32) : d.write(d.operand_at(0));
  d.require_counts(stores ? 0 : count, 1 + (stores ? count : 0));
  emit_transfer(d, stores, [=](executor& x, const op& self, lane_mask mask) {
    require_whole_warp(x, mask);
    const access_kind kind = stores ? access_kind::write : access_kind::read;
    const row starts = x[self.in[0]];
    places whole_rows;
    locate(x, {at.space, kind, 16}, starts, at.offset,
           static_cast<lane_mask>(low_bits(8 * static_cast<unsigned>(count))), whole_rows);
    count_traffic(x, {at.space, kind, 16}, whole_rows);
    for (std::size_t number = 0; number < count; ++number) {
      for (unsigned half = 0; half < (transposes ? 2U : 1U); ++half) {
        row addresses;
        for (unsigned lane = 0; lane < 32; ++lane) {
          const unsigned group = lane / 4, along = lane % 4 * 2 + half;
          addresses[lane] =
              starts[8 * number + (transposes ? along : group)] + at.offset + word{2} * (transposes ? group : along);
        }
        move_items(x, {at.space, kind, transposes ? 2U : 4U}, addresses,
                   stores ? self.in[1 + number] : self.out[number], 16 * half);
      }
    }
  });
}

void decode_transposition(decoder& d) {
  if (!d.take("m8n8") || !d.take("trans") || !d.take("b16")) d.refuse();
  d.take_operands(b32);
  d.require_counts(1, 1);
  d.made.undefined_flow = flow::own;
  emit_convergence(d, false);
  d.emit([](executor& x, const op& self, lane_mask mask) {
    require_whole_warp(x, mask);
    const row before = x[self.in[0]];
    std::array<origin_id, 32> origins{};
    for (unsigned lane = 0; lane < 32; ++lane) origins[lane] = origin_of(x, self.in[0], lane);
    for (unsigned lane = 0; lane < 32; ++lane) {
      // The lane's two items come from the same column of two neighbouring rows.
      const unsigned column = lane / 4, upper = lane % 4 * 8 + column / 2, lower = upper + 4, shift = column % 2 * 16;
      x.target(self.out[0])[lane] = (before[upper] >> shift & 0xffff) | (before[lower] >> shift & 0xffff) << 16;
      mark(x, self.out[0], lane, std::min(origins[upper], origins[lower]));
    }
  });
}

}  // namespace

bool decode_matrix(decoder& d) {
  if (!d.is_one_of({"mma", "wmma", "ldmatrix", "stmatrix", "movmatrix"}) || d.has("sp") ||
      d.has("sp::ordered_metadata"))
    return false;
  d.take("sync");
  d.take("aligned");
  if (d.name == "mma" || d.take("mma")) {
    decode_matrix_product(d, d.name == "wmma");
  } else if (d.name == "wmma") {
    decode_fragment_transfer(d, d.take_one_of({"load", "store"}) == 1);
  } else if (d.name == "movmatrix") {
    decode_transposition(d);
  } else {
    decode_row_transfer(d, d.name == "stmatrix");
  }
  return true;
}

}  // namespace lockstep::detail::ptx
