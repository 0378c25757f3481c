# Fills a table with words, and counts them by their first letters.
declare -A words counts
for ((i = 0; i < 150000; i++)); do words[key$i]=${i//1/abc}; done
for word in "${words[@]}"; do ((counts[${word:0:2}] += 1)); done
echo "${#counts[@]}"
