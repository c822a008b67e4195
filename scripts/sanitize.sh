#!/usr/bin/env bash
# compute-sanitizer's tools on the property tests: scripts/sanitize.sh [PROGRAM...]
# All of them run, and the status is a failure if any finds something. TOOLS and RC_PARAMS narrow or widen the run.
set -euo pipefail

root=$(dirname "$0")/..
programs=("$@")
if (($# == 0)); then programs=("$root"/build/bin/{call,reduce,transform,scan,segments,sort,segmented_sort,top_k,drop_in}_test); fi
read -ra tools <<<"${TOOLS:-memcheck racecheck initcheck synccheck}"
# The tools slow a kernel down by up to hundreds of times.
large_cases='*beyond_32*:sort_large.*:*millions*:*busy_gpu*:*2_to_the_32*:*overlapping_segments*'

for program in "${programs[@]}"; do
  command -v "$program" >/dev/null || { echo "There is no $program. docs/testing.md says what this needs." >&2 && exit 2; }
done
sanitizer=$(cd "$root" && source scripts/dependencies.sh && provide_sanitizer)

failed=()
for tool in "${tools[@]}"; do
  options=() cases=3
  # The drop-in's tests also run CUB, whose transform draws warnings.
  if [[ $tool == racecheck ]]; then options=(--kernel-name-exclude kns=_ZN3cub); fi
  # Only some cases take their scratch from the pool, which leaves it unwritten.
  if [[ $tool == initcheck ]]; then cases=10; fi
  for program in "${programs[@]}"; do
    echo "== $tool on $program"
    # Some tests provoke the runtime's errors.
    RC_PARAMS=${RC_PARAMS:-seed=1 max_success=$cases} \
      "$sanitizer" --tool "$tool" --error-exitcode 1 --report-api-errors no "${options[@]}" \
      "$program" --gpu --in-process --gtest_brief=1 "--gtest_filter=-$large_cases" || failed+=("$tool on $program")
  done
done
if ((${#failed[@]} > 0)); then printf 'Failed: %s\n' "${failed[@]}" && exit 1; fi
