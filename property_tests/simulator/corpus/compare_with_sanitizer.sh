#!/usr/bin/env bash
# Usage: compare_with_sanitizer.sh BUG_CORPUS_GPU LOG_FOLDER
# On a GPU: runs each bug by itself and under each tool of compute-sanitizer, and prints a Markdown table.
# Runs whose log is already in the folder are not repeated.
set -euo pipefail
export corpus=$1 logs=$2
tools=(memcheck racecheck initcheck synccheck)
mkdir -p "$logs"

run_one() {
  local name=$1 tool=$2 command=(compute-sanitizer --tool "$2")
  local log=$logs/$name.$tool
  if [[ -e $log ]]; then return; fi
  case $tool in
    plain) command=() ;;
    memcheck) command+=(--track-stream-ordered-races all) ;;
  esac
  timeout 30 "${command[@]}" "$corpus" "$name" >"$log.part" 2>&1 || echo "exit status $?" >>"$log.part"
  mv "$log.part" "$log"
}
export -f run_one

# A launch that a case's own watchdog has ended is not a finding, nor are the calls that fail after it.
has_finding() {
  grep -Eq '^=+ (Invalid|Use-|Uninit|Barrier error|(Error|Warning): Race|Program hit cudaError(Invalid|Cooperative))' "$1"
}

finders() {
  local tool found=""
  for tool in "${tools[@]}"; do
    if has_finding "$logs/$1.$tool"; then found+=", $tool"; fi
    if grep -q 'exit status 124' "$logs/$1.$tool"; then found+=", ($tool timed out)"; fi
  done
  echo "${found:-, none}" | cut -c3-
}

for name in --twins $("$corpus" --list | cut -d' ' -f1); do
  for tool in plain "${tools[@]}"; do echo "$name $tool"; done
done | xargs -P "$(nproc)" -L1 bash -c 'run_one "$@"' run_one

echo "| Bug | Simulator | compute-sanitizer | Plain run on the GPU |"
echo "|---|---|---|---|"
"$corpus" --list | while read -r name title; do
  echo "| \`$name\` | $title | $(finders "$name") | $(grep -Eo '(right|wrong) answer|^failed' "$logs/$name.plain" || echo 'timed out') |"
done
echo
echo "Twins: $(grep -c 'right answer' "$logs/--twins.plain") right answers; findings: $(finders --twins)"
