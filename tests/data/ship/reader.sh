#!/usr/bin/env bash
# Makes all that the manual's examples take for granted, and starts a service to ask about.
# usage: source reader.sh BUILD
set -o pipefail
data=$(dirname "${BASH_SOURCE[0]}")
service=$1/programs/cases/server

mkdir -p ~/given/{binaries,records}
cd ~/given || exit
for name in server tests; do cp "$service" "$name"; done
cp /usr/bin/wc parser
cp "$data/project/tagged.c" server.c
echo 'print(len([str(n) for n in range(1000)]))' >app.py
touch input.txt

exec {running}< <(sleep infinity | LD_PRELOAD=/usr/local/lib/libnmt.so \
  NMT_OPTIONS='--category cache=function:cache_response' "$service")
read -r _ pid <&"$running"
for name in {main,branch}.nmt {.,records}/app.nmt.old; do nmt snapshot "$pid" -o "$name" >/dev/null; done

export JAVA_OPTS='-XX:+UseSerialGC -Xmx32m -Xmn4m'
javac -d . "$data/App.java"
jar --create --file app.jar --main-class App App.class
JAVA_TOOL_OPTIONS=$JAVA_OPTS nmt run --quiet -o app.nmt -- java -Xlog:gc:whole.log -jar app.jar
head -n 4 whole.log | gzip >gc.log.0.gz
sed -n 5,7p whole.log >gc.log.1
tail -n +8 whole.log >gc.log

# Tools that take our output from here on, and that the other suites try.
pprof() { test -s "${*: -1}"; }
flamegraph.pl() { grep -c . -; }

# What one page's commands write is not there for the next.
turn_page() {
  cd "$(mktemp -d)" && cp -r ~/given/. .
}

# Each takes a command on its input, and prints its status. A server has 0 once it has told its address.
try() {
  (eval "$(cat)") &>~/output
  echo "status $?"
}
start() {
  local server
  exec {server}< <(eval "$(cat)" 2>&1)
  head -n 1 <&"$server" | tee ~/output | grep -q http://
  echo "status $?"
}

echo "ready $pid"
