#!/usr/bin/env bash
# Usage: check_corpus.sh BUG_CORPUS [SEEDS]
# Under each seed, every bug must be reported by its kind, kernel, thread and marked line, and no twin may be.
set -euo pipefail
corpus=$1
seeds=${2:-2}
failures=0

names_marked_line() {
  local file line
  while IFS=: read -r file line; do
    if [[ $(sed -n "${line}p" "$file") == *"// fault"* ]]; then return 0; fi
  done < <(sed -En 's/^      (at|in) (.*:[0-9]+)$/\2/p' <<<"$1")
  return 1
}

is_reported() {
  local name=$1 title=$2
  if report=$("$corpus" "$name" 2>&1); then return 1; fi
  # simt::launch refuses this launch before the runtime sees it.
  if [[ $name == too_much_shared_memory && $report == "failed: the kernel needs more shared memory"* ]]; then return 0; fi
  [[ ${report%%$'\n'*} == "lockstep simulator: "*"$title"* && $report == *"  kernel corpus::"* ]] &&
    [[ $title == "invalid launch" || $report == *"  block ("*") thread ("* ]] && names_marked_line "$report"
}

for ((seed = 1; seed <= seeds; ++seed)); do
  export LOCKSTEP_SIM_SEED=$seed
  if ! report=$("$corpus" --twins 2>&1) || [[ $report == *"lockstep simulator"* ]]; then
    printf 'seed %s: a twin fails\n%s\n' "$seed" "$report"
    failures=$((failures + 1))
  fi
done

cases=0
while read -r name title; do
  cases=$((cases + 1))
  for ((seed = 1; seed <= seeds; ++seed)); do
    export LOCKSTEP_SIM_SEED=$seed
    if ! is_reported "$name" "$title"; then
      printf 'seed %s: %s is not reported as "%s"\n%s\n' "$seed" "$name" "$title" "$report"
      failures=$((failures + 1))
    fi
  done
done < <("$corpus" --list)

echo "$cases cases, $seeds seeds, $failures failures"
((cases > 0 && failures == 0))
