#!/usr/bin/env bash
# Gives the current folder all that the manual's examples take for granted, and starts a service to ask about.
# usage: source reader.sh BUILD
set -o pipefail
data=$(dirname "${BASH_SOURCE[0]}")
service=$1/programs/cases/server

for name in server parser tests; do cp "$service" "$name"; done
cp "$data/project/tagged.c" server.c
echo 'print(len([str(n) for n in range(1000)]))' >app.py
touch input.txt
mkdir binaries records

# Tools that take our output from here on, and that the other suites try.
pprof() { test -s "${*: -1}"; }
flamegraph.pl() { grep -c . -; }

exec {running}< <(sleep infinity | LD_PRELOAD=libnmt.so LD_LIBRARY_PATH=/usr/local/lib \
  NMT_OPTIONS='--category cache=function:cache_response' "$service")
read -r _ pid <&"$running"
for name in {main,branch,app}.nmt {.,records}/app.nmt.old; do nmt snapshot "$pid" -o "$name" >/dev/null; done

# Each takes a command on its input, and prints its status. A server has 0 once it has told its address.
try() {
  (eval "$(cat)") &>output
  echo "status $?"
}
start() {
  local server
  exec {server}< <(eval "$(cat)" 2>&1)
  head -n 1 <&"$server" | tee output | grep -q http://
  echo "status $?"
}

echo "ready $pid"
