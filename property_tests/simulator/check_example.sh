#!/usr/bin/env bash
# Usage: check_example.sh FIND_A_RACE
# The example's race is reported, each seed replays its own report, and the corrected kernel passes.
set -euo pipefail
example=$1

report() {
  if LOCKSTEP_SIM_SEED=$1 "$example" 2>&1; then echo "not reported"; fi
}

for seed in 1 2 3; do
  first=$(report $seed)
  echo "$first"
  [[ $first == *"shared-memory race"*"find_a_race.cu:"*"LOCKSTEP_SIM_SEED=$seed" ]]
  [[ $(report $seed) == "$first" ]]
  threads+=$(grep ') thread (' <<<"$first" | tr -d '\n')$'\n'
  LOCKSTEP_SIM_SEED=$seed "$example" --fixed
done
(($(printf %s "$threads" | sort -u | wc -l) > 1))
[[ $(report seven) == *"bad seed"* ]]
