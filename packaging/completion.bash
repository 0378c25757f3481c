#!/usr/bin/env bash
# Completion of nmt, for bash-completion. The build adds _nmt_table, which says what may follow a command: by an
# option's name, by an argument's position, and under @options and @rest.
# shellcheck disable=SC2154

_nmt_offer() {
  local source sources
  read -ra sources <<<"$1"
  for source in "${sources[@]}"; do
    case $source in
      @files) _filedir ;;
      @pids) _nmt_offer "$("${words[0]}" ls 2>/dev/null | awk '$1 ~ /^[0-9]+$/ { printf "%s ", $1 }')" ;;
      "$cur"*) COMPREPLY+=("$source") ;;
    esac
  done
}

# The words from number $1 on are the tracked command. COMP_WORDS has more, since it is also split at = and :.
_nmt_command() {
  local before offset=0
  printf -v before %s "${words[@]:0:$1}"
  while [[ $before ]] && ((offset < COMP_CWORD)); do before=${before#"${COMP_WORDS[offset++]}"}; done
  _command_offset "$offset"
}

_nmt() {
  local cur prev words cword split path=nmt position=0 index word
  _init_completion -s -n : || return
  for ((index = 1; index < cword; index++)); do
    word=${words[index]}
    if [[ ${_nmt_table[$path @rest]-} == @command && ($word == -- || $word != -*) ]]; then
      [[ $word != -- ]] || ((index++))
      _nmt_command "$index"
      return
    elif [[ $word == -- ]]; then
      return
    elif [[ $word == -* ]]; then
      [[ ! ${_nmt_table[$path $word]+takes a value} ]] || ((index++))
    elif [[ ${_nmt_table[$path $word @options]-} ]]; then
      path+=" $word"
    else
      ((++position))
    fi
  done

  if ((index > cword)) || [[ $split == true ]]; then
    _nmt_offer "${_nmt_table[$path $prev]-}"
  elif [[ $cur == -* ]]; then
    _nmt_offer "${_nmt_table[$path @options]}"
  elif [[ ${_nmt_table[$path @rest]-} == @command ]]; then
    _nmt_command "$cword"
  else
    _nmt_offer "${_nmt_table[$path $position]-${_nmt_table[$path @rest]-}}"
  fi
}
complete -F _nmt nmt

