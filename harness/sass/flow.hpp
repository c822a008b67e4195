// A kernel's control-flow graph, and its loops.
#pragma once

#include <bitset>
#include <optional>

#include "sass/operations.hpp"

namespace lockstep::detail::sass {

using register_set = std::bitset<register_count>;

struct edge {
  std::size_t from = 0;
  facts known = 0;  // what holds for a thread that comes this way
};

// A basic block.
struct block {
  std::size_t begin = 0, end = 0;
  std::vector<edge> predecessors;  // by a branch, a call or falling through; not by a return
  std::vector<std::size_t> successors;
  std::optional<std::size_t> callee;  // the block that its last instruction calls
  register_set writes;
  facts overwritten = 0;
};

// What a call of a subroutine within the kernel may do.
struct subroutine {
  std::vector<std::size_t> returns;  // the blocks that end in one
  register_set writes;
};

struct flow_graph {
  flow_graph(const kernel& source, bool with_data);

  const kernel& function;
  std::vector<operation> operations;
  std::vector<block> blocks;
  std::vector<std::size_t> block_of;              // for each operation
  std::map<std::size_t, subroutine> subroutines;  // by first block
  // A jump whose targets are unknown. If there is one, the edges are incomplete.
  std::optional<std::size_t> unknown_jump;
};

struct loop {
  std::size_t head = 0;  // a block
  std::vector<bool> holds_block;
  int depth = 1;
};

// The natural loops, in the order of their heads.
std::vector<loop> find_loops(const flow_graph& graph);

}  // namespace lockstep::detail::sass
