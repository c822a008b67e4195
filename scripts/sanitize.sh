#!/usr/bin/env bash
# compute-sanitizer's tools on the GPU's property tests: scripts/sanitize.sh [PROGRAM...]
# All of them run, and the status is a failure if any finds something. TOOLS and RC_PARAMS narrow or widen the run.
set -euo pipefail

built=$(dirname "$0")/../build/bin
programs=("$@")
if (($# == 0)); then programs=("$built"/{call,reduce,transform,scan,sort,drop_in}_gpu); fi
read -ra tools <<<"${TOOLS:-memcheck racecheck initcheck synccheck}"
# The tools slow a kernel down by up to hundreds of times.
large_cases='*beyond_32*:sort_large.*:*millions*:*busy_gpu*'
# These force the sort's prefixes. initcheck notes only the start of a long bulk store, and calls the rest unwritten.
bulk_stores_to_scratch='*prefix*:*.in_order_and_in_the_opposite_order:*.one_item_more_than_a_block_takes'

for program in compute-sanitizer "${programs[@]}"; do
  command -v "$program" >/dev/null || { echo "There is no $program. docs/testing.md says what this needs." >&2 && exit 2; }
done

failed=()
for tool in "${tools[@]}"; do
  options=() left_out=$large_cases cases=3
  # The drop-in's tests also run CUB, whose transform draws warnings.
  if [[ $tool == racecheck ]]; then options=(--kernel-name-exclude kns=_ZN3cub); fi
  # Only some cases take their scratch from the pool, which leaves it unwritten.
  if [[ $tool == initcheck ]]; then left_out+=:$bulk_stores_to_scratch cases=10; fi
  for program in "${programs[@]}"; do
    echo "== $tool on $program"
    # Some tests provoke the runtime's errors.
    RC_PARAMS=${RC_PARAMS:-seed=1 max_success=$cases} \
      compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no "${options[@]}" \
      "$program" --gtest_brief=1 "--gtest_filter=-$left_out" || failed+=("$tool on $program")
  done
done
if ((${#failed[@]} > 0)); then printf 'Failed: %s\n' "${failed[@]}" && exit 1; fi
