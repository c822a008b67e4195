// Faults that are not in the corpus, because a GPU would hang on them or has no such fault.
#include <cstring>

#include "simulated.cuh"

namespace {

void expect_report(const char* pattern, void (*program)(int*)) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // the simulator may have a thread
  const auto run = [&] {
    const buffer<int> words(64);
    program(words.get());
    require(cudaDeviceSynchronize());
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(1), pattern);
}

template <void (*Kernel)(int*), unsigned Grid = 1, unsigned Block = 1>
void launching(int* words) {
  require(simt::launch(Kernel, {Grid, Block, 16}, words));
}

__global__ void wait_for_plain_word(int* words) {
  while (words[0] == 0) {
  }
}

__global__ void wait_while_counting(int* words) {
  while (simt::atomic_load(&words[0]) == 0) atomicAdd(&words[1], 1);
}

__global__ void wait_as_a_block(int* words) {
  while (__syncthreads_or(threadIdx.x == 0 && simt::atomic_load(words) != 0) == 0) {
  }
}

TEST(faults, no_kind_of_endless_loop_hangs) {
  expect_report("deadlock.*wait_for_plain_word.*faults_test.cu", launching<wait_for_plain_word>);
  expect_report("deadlock.*every thread waits.*faults_test.cu", launching<wait_as_a_block, 2, 64>);
  expect_report("deadlock.*step limit.*faults_test.cu", [](int* words) {
    sim::set_step_limit(100'000);
    launching<wait_while_counting, 2, 2>(words);
  });
}

__global__ void copy_half_aligned(int* words) { *reinterpret_cast<int4*>(words) = *reinterpret_cast<int4*>(words + 6); }
__global__ void copy_bytes_past_end(int* words) { std::memcpy(words, words + 60, 20); }
__global__ void write_through_null(int* words) { *reinterpret_cast<int**>(words)[0] = 1; }
__global__ void trap(int* /*words*/) { __trap(); }

__device__ int recurse(const volatile int* depth) {
  const volatile int deeper = *depth + 1;
  return deeper == 0 ? 0 : recurse(&deeper) + deeper;
}
__global__ void overflow_stack(int* words) { words[0] = recurse(words); }

TEST(faults, a_crash_names_its_thread_and_line) {
  expect_report("out of bounds.*offset 2[45].*faults_test.cu", launching<copy_bytes_past_end>);
  expect_report("out of bounds.*address 0x0,.*faults_test.cu", launching<write_through_null>);
  expect_report("trap.*thread \\(0, 0, 0\\).*faults_test.cu", launching<trap>);
  expect_report("stack overflow", launching<overflow_stack>);
  expect_report("misaligned access.*faults_test.cu.*multiple of 16", launching<copy_half_aligned>);
}

enum class fencer { toucher_before_barrier, toucher_after_barrier, copier, nobody };

// The second warp writes a vector of shared memory. After a barrier the first copies over it, or from it.
template <fencer Who, bool Stores>
__global__ void copy_after_a_write(int* words) {
  using namespace lockstep::detail;
  struct storage {
    uint4 vector;
    copy_barrier barrier;
  };
  auto& shared = simt::shared<storage>();
  const bool touches = threadIdx.x >= 32;
  if (!touches) bulk_copy::prepare(shared.barrier);
  if (threadIdx.x == 32) shared.vector = {1, 2, 3, 4};
  if (Who == fencer::toucher_before_barrier && touches) fence_shared_for_copies();
  __syncthreads();
  if (Who == (touches ? fencer::toucher_after_barrier : fencer::copier)) fence_shared_for_copies();
  if (Stores && threadIdx.x == 0) {
    bulk_store store;
    store.start(reinterpret_cast<uint4*>(words), &shared.vector, 1);
    store.wait();
  } else if (!Stores && !touches) {
    bulk_copy copy(shared.barrier);
    copy.start(&shared.vector, reinterpret_cast<const uint4*>(words), 1);
    copy.wait();
  }
}

template <fencer Who, bool Stores>
void copying(int* words) {
  require(simt::launch(copy_after_a_write<Who, Stores>, {1, 64, 32}, words));
}

TEST(faults, a_bulk_copy_needs_a_fence_between_a_store_and_itself) {
  const char* over = "bulk copy without a fence.*thread \\(0, 0, 0\\) writes.*thread \\(32, 0, 0\\) writes";
  const char* from = "bulk copy without a fence.*thread \\(0, 0, 0\\) reads.*thread \\(32, 0, 0\\) writes";
  expect_report(over, copying<fencer::nobody, false>);
  expect_report(over, copying<fencer::toucher_after_barrier, false>);
  expect_report(from, copying<fencer::nobody, true>);
  expect_report(from, copying<fencer::toucher_after_barrier, true>);

  const buffer<int> words(4);
  copying<fencer::toucher_before_barrier, false>(words.get());
  copying<fencer::toucher_before_barrier, true>(words.get());
  copying<fencer::copier, false>(words.get());
  copying<fencer::copier, true>(words.get());
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

__global__ void write_word(int* words) { words[0] = 1; }

TEST(faults, the_host_is_held_to_the_rules_too) {
  expect_report("device memory used by the host.*faults_test.cu", [](int* words) { words[3] = 1; });
  expect_report("race between streams.*a fill.*a fill", [](int* words) {
    require(cudaMemsetAsync(words, 0, 8, stream()));
    require(cudaMemsetAsync(words + 1, 0, 8, nullptr));
  });
  expect_report("race between streams|use after free", [](int* /*words*/) {
    const stream first, second;
    int* memory = nullptr;
    require(cudaMallocAsync(&memory, 4, first));
    require(cudaStreamSynchronize(first));
    require(simt::launch(write_word, {.stream = second}, memory));
    require(cudaFreeAsync(memory, first));
  });
}

TEST(faults, branches_of_a_graph_are_not_ordered) {
  expect_report("race between streams.*write_word", [](int* words) {
    const stream main, side;
    cudaEvent_t event = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    require(cudaEventCreate(&event));
    require(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
    require(cudaEventRecord(event, main));
    require(cudaStreamWaitEvent(side, event));
    require(simt::launch(write_word, {.stream = main}, words));
    require(simt::launch(write_word, {.stream = side}, words));
    require(cudaEventRecord(event, side));
    require(cudaStreamWaitEvent(main, event));
    require(cudaStreamEndCapture(main, &graph));
    require(cudaGraphInstantiate(&executable, graph));
    require(cudaGraphLaunch(executable, main));
  });
}

}  // namespace
