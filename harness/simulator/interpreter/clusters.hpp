// Clusters of blocks, which run at the same time and reach each other's shared memory.
#pragma once

#include "interpreter/executor.hpp"

namespace lockstep::detail::ptx {

inline uint3 divided(uint3 place, dim3 by) { return {place.x / by.x, place.y / by.y, place.z / by.z}; }

unsigned rank_in_cluster(const executor& x);

// The address of the same place in the shared memory of the cluster's block with this rank.
word address_in_block(const executor& x, word address, word rank);

// Null if the cluster has no such rank. Reports a block that is not running.
block* block_in_cluster(const executor& x, unsigned rank, unsigned lane);

// Makes the blocks of each cluster start one after another.
void keep_clusters_together(task& launch);

// Threads that end count as having arrived at the cluster's barrier.
void leave_cluster(executor& x, lane_mask mask);

}  // namespace lockstep::detail::ptx
