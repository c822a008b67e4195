// Bulk copies of a box of a tensor, which a tensor map describes. The box lies in shared memory as dense rows.
#include <cstring>

#include "interpreter/asynchronous.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/memory_barriers.hpp"
#include "interpreter/tensor_map.hpp"

namespace lockstep::detail::ptx {
namespace {

// The unit of swizzling. Every row of a box is a multiple of it.
constexpr std::uint32_t piece_bytes = 16;

// Swizzling permutes the pieces within each 32, 64 or 128 bytes, by the number of their 128-byte line.
word swizzled(word shared_address, std::uint32_t swizzle_bytes) {
  return swizzle_bytes == 0 ? shared_address : shared_address ^ (shared_address >> 3 & (swizzle_bytes - piece_bytes));
}

struct tensor_piece {
  word address;
  std::uint32_t bytes;  // those that lie within the tensor
};

tensor_piece piece_of(const tensor_map& map, const std::array<std::int64_t, 5>& corner, std::uint32_t offset_in_box) {
  tensor_piece piece{map.address, piece_bytes};
  std::uint32_t item = offset_in_box / map.item_bytes;
  for (std::size_t axis = 0; axis < map.rank; item /= map.box[axis++]) {
    const std::int64_t at = corner[axis] + std::int64_t{item % map.box[axis]} * map.steps[axis];
    if (at < 0 || at >= map.sizes[axis]) return {0, 0};
    piece.address += static_cast<word>(at) * static_cast<word>(map.stride_bytes[axis]);
    if (axis == 0)
      piece.bytes =
          static_cast<std::uint32_t>(std::min<std::int64_t>(piece_bytes, (map.sizes[0] - at) * map.item_bytes));
  }
  return piece;
}

struct tensor_copy {
  bool is_load = false;
  std::size_t rank = 0, first_coordinate = 0;
  memory_operand shared, map_address, barrier;
  std::optional<std::size_t> multicast;

  tensor_map read_map(executor& x, const op& self, unsigned lane) const {
    const places found =
        locate_one(x, {state_space::generic, access_kind::read, 128, 64}, address_in(x, self, map_address, lane), lane);
    if ((found.shared | found.local) != 0) {
      report(x.thread_at(lane), x.site(), "out of bounds",
             "uses a tensor map in local or shared memory; a parameter needs __grid_constant__");
    }
    tensor_map map;
    std::memcpy(&map, found.at[lane], sizeof map);
    if (map.mark != tensor_map::encoded || map.rank != rank) {
      report(x.thread_at(lane), x.site(), "crash",
             formatted("uses a tensor map that has not been encoded for %zu dimensions", rank));
    }
    return map;
  }

  std::array<std::int64_t, 5> read_corner(executor& x, const op& self, unsigned lane, const tensor_map& map) const {
    std::array<std::int64_t, 5> corner{};
    for (std::size_t axis = 0; axis < rank; ++axis) {
      require_defined(x, self.in[first_coordinate + axis], 1U << lane, "computes an address from it");
      corner[axis] = static_cast<std::int32_t>(x[self.in[first_coordinate + axis]][lane]);
      if (corner[axis] < 0 && !is_load)
        report(x.thread_at(lane), x.site(), "out of bounds", "stores a box of a tensor at a negative coordinate");
    }
    if (corner[0] * map.item_bytes % piece_bytes != 0) {
      report(x.thread_at(lane), x.site(), "misaligned access",
             "copies a box of a tensor whose rows do not start at a multiple of 16 bytes");
    }
    return corner;
  }

  void move_piece(executor& x, unsigned lane, const tensor_map& map, word shared_address, tensor_piece piece) const {
    const access_kind on_shared = is_load ? access_kind::write : access_kind::read,
                      on_global = is_load ? access_kind::read : access_kind::write;
    const places in_block = locate_one(x, {state_space::shared, on_shared, piece_bytes}, shared_address, lane);
    const places in_tensor =
        piece.bytes == 0
            ? places{}
            : locate_one(x, {state_space::global, on_global, piece.bytes, piece_bytes}, piece.address, lane);
    if (!is_load) {
      if (piece.bytes == 0) return;
      copy_bulk_to_global(x, lane, in_tensor, in_block, piece.bytes);
      // Hopper stores the whole of a piece that the end of a row cuts, and so overwrites the padding after the row.
      const allocation_state* home = allocation_at(in_tensor.at[lane]);
      if (home != nullptr && home->holds(offset_of(in_tensor.at[lane]), piece_bytes))
        std::memcpy(in_tensor.at[lane], in_block.at[lane], piece_bytes);
      return;
    }
    copy_bulk_to_shared(x, lane, in_block, in_tensor, piece_bytes, piece.bytes);
    constexpr std::uint16_t nan = 0x7ff7;  // repeated, it is a NaN of every floating-point type
    for (std::uint32_t done = piece.bytes; done < piece_bytes && map.fills_with_nan; done += sizeof nan)
      std::memcpy(in_block.at[lane] + done, &nan, sizeof nan);
  }

  void operator()(executor& x, const op& self, lane_mask mask) const {
    for_each_bit(mask, [&](unsigned lane) {
      const tensor_map map = read_map(x, self, lane);
      const std::array<std::int64_t, 5> corner = read_corner(x, self, lane, map);
      std::uint32_t bytes = map.item_bytes;
      for (std::size_t axis = 0; axis < rank; ++axis) bytes *= map.box[axis];
      const access_shape whole{state_space::shared, is_load ? access_kind::write : access_kind::read, bytes, 128};
      const auto move_box = [&](word start) {
        std::byte* const box = locate_one(x, whole, start, lane).at[lane];
        note_progress();
        for (std::uint32_t done = 0; done < bytes; done += piece_bytes)
          move_piece(x, lane, map, swizzled(start + done, map.swizzle_bytes), piece_of(map, corner, done));
        return box;
      };
      if (!is_load) return complete_in_group(x, lane, move_box(address_in(x, self, shared, lane)), bytes);
      for_each_receiver(x, self, lane, shared, barrier, multicast,
                        [&](word start, word at) { complete_at_barrier(x, at, lane, move_box(start), bytes); });
    });
  }
};

}  // namespace

void decode_tensor_copy(decoder& d) {
  tensor_copy made;
  made.rank = static_cast<std::size_t>(1 + d.take_one_of({"1d", "2d", "3d", "4d", "5d"}));
  made.is_load = d.take("mbarrier::complete_tx::bytes");
  d.take("tile");
  d.take("L2::cache_hint");
  const state_space to = d.take_space(), from = d.take_space();
  const bool has_spaces =
      (made.is_load ? to : from) == state_space::shared && (made.is_load ? from : to) == state_space::global;
  if (made.rank == 0 || !has_spaces || (!made.is_load && !d.take("bulk_group"))) d.refuse();

  operand tensor = d.operand_at(made.is_load ? 1 : 0);
  if (tensor.parts.size() != 2) d.reject("needs a tensor map and coordinates in brackets");
  const operand coordinates = tensor.parts.back();
  tensor.parts.pop_back();
  made.map_address = d.read_address(tensor, state_space::generic);
  made.shared = d.read_address(d.operand_at(made.is_load ? 0 : 1), state_space::shared);
  if (made.is_load) made.barrier = d.read_address(d.operand_at(2), state_space::shared);
  if (made.is_load) made.multicast = take_multicast(d, 3);
  made.first_coordinate = d.made.in.size();
  d.read(coordinates, b32);
  d.require_counts(0, made.first_coordinate + made.rank);
  d.emit(made);
}

}  // namespace lockstep::detail::ptx
