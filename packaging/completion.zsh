#compdef nmt
# Completion of nmt. The build adds a function for each command.

_nmt_pids() {
  local -a pids=(${(f)"$(_call_program pids nmt ls 2>/dev/null | awk '$1 ~ /^[0-9]+$/ { $1 = $1 ":"; print }')"})
  _describe -t pids 'tracked process' pids
}

_nmt_targets() {
  _alternative 'pids:tracked process:_nmt_pids' 'files:record:_files'
}

# Takes the command's function, then NAME:SUMMARY for each of its subcommands.
_nmt_subcommands() {
  local parent=$1
  local -a subcommands=("${@:2}")
  if ((CURRENT == 2)); then
    _describe -t commands command subcommands
  elif (($+functions[${parent}_$words[2]])); then
    shift words
    ((CURRENT--))
    ${parent}_$words[1]
  fi
}

