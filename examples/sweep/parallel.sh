#!/bin/bash
# A scaling study under GNU parallel, with one run on each core.
#   RANKS="1 2 4 8" RESULTS=results parallel.sh [smpirun's flags] PROGRAM [ARGUMENTS]
# Set WEAK=1 if the work grows with the ranks.
# GNU parallel takes further options from $PARALLEL, such as "--jobs 4" or "--memfree 2G".
set -eu
: "${1:?usage: parallel.sh [flags] PROGRAM [ARGUMENTS]}"
read -ra ranks <<<"${RANKS:-1 2 4 8 16 32 64}"
export RESULTS=${RESULTS:-results}

# The commands go in as quoted lines, so that a word such as {} or ::: reaches the program as it is.
status=0 summaries=()
for count in "${ranks[@]}"; do
    printf '%q ' "$(dirname "$0")/point.sh" "$count" "$@"
    echo
done | PARALLEL_SHELL=$BASH parallel || status=$?

for count in "${ranks[@]}"; do
    summaries+=("$RESULTS/$count.json")
done
if [ "$status" != 0 ]; then
    echo "Not every run passed; the output of each is in $RESULTS/RANKS.log" >&2
fi
smpireport ${WEAK:+--weak} --csv "$RESULTS/study.csv" --html "$RESULTS/study.html" -- "${summaries[@]}"
exit "$status"
