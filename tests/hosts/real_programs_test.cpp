// Programs that people really run.
#include "hosts/trial.h"

namespace nmt::test {
namespace {

std::string data(const std::string& name) { return source_path("tests/data/hosts/" + name); }

void check_as_alone(const Words& command, std::size_t least_processes = 1, const Words& environment = {}) {
  const Outcome alone = run_alone(command, environment);
  REQUIRE(!alone.out.empty());
  for (const std::string& level : kLevels) {
    CAPTURE(level);
    const Trial trial{command, level, "", environment};
    check_same(trial.outcome(), alone);
    CHECK(trial.records().size() >= least_processes);
    CHECK(trial.own_record().state() == "exited");
    CHECK(trial.own_record().total("allocations") > 0);
  }
}

// The script runs in an empty directory.
void check_script(const std::string& script, std::size_t least_processes) {
  const TempDir directory;
  check_as_alone({"bash", "-eo", "pipefail", "-c", "cd $(mktemp -d -p " + directory.path() + "); " + script},
                 least_processes);
}

}  // namespace

TEST_CASE("python, with threads, processes and ctypes", "[real]") {
  check_as_alone({"/usr/bin/python3", data("busy.py")}, 3, {"PYTHONMALLOC=malloc"});
}

TEST_CASE("perl, with threads and a fork", "[real]") { check_as_alone({"perl", data("busy.pl")}, 2); }

TEST_CASE("sqlite3", "[real]") {
  check_as_alone({"sqlite3", ":memory:",
                  "create table t as select value, printf('%x', value * 7919) as text from generate_series(1, 20000);"
                  "create index i on t(text); select count(*), length(group_concat(text)) from t where text > 'a';"});
}

TEST_CASE("git", "[real]") {
  check_script(
      "export HOME=$PWD; git init -qb main; for n in $(seq 20); do seq $n 900 >$n; done; git add .; "
      "git -c user.name=test -c user.email=test commit -qm all; git repack -adq; git fsck --no-progress; "
      "git grep -c 77; git write-tree",
      8);
}

TEST_CASE("g++ makes the same program", "[real]") {
  check_script(
      "printf '#include <cstdio>\\n#include <new>\\nint main() { std::printf(\"%%d\", *new int{7}); }' >a.cpp; "
      "/usr/bin/g++ -O2 a.cpp; ./a.out; cksum a.out",
      7);
}

TEST_CASE("node, with a worker and a child", "[real]") { check_as_alone({"node", data("busy.js")}, 2); }

TEST_CASE("java, with direct buffers, zlib, a foreign call and a child", "[real]") {
  const TempDir classes;
  const std::string tools = NMT_JDK_HOME "/bin/";
  const std::string foreign = "--add-modules=jdk.incubator.foreign";
  run_alone({tools + "javac", foreign, "-J-XX:TieredStopAtLevel=1", "-d", classes.path(), data("Busy.java")});
  check_as_alone({tools + "java", foreign, "--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1", "-cp",
                  classes.path(), "Busy"},
                 2);
}

TEST_CASE("a shell pipeline, with a writer that dies of SIGPIPE", "[real]") {
  check_script("seq 30000 | awk '{ print $1 % 97 }' | sort | uniq -c | gzip | gunzip | cksum; yes | head -1 || echo $?",
               9);
}

TEST_CASE("redis-server, which has its own jemalloc and forks to save", "[real]") {
  const TempDir directory;
  const std::string socket = directory / "socket";
  Process server{{"redis-server", "--port", "0", "--unixsocket", socket, "--dir", directory.path(), "--set-proc-title",
                  "yes", "--enable-debug-command", "yes", "--syslog-enabled", "no"},
                 preloaded("--level " + GENERATE(from_range(kLevels)))};
  const auto await_log = [&](std::string_view words) {
    while (!contains(server.wait_for_line(""), words)) {
    }
  };
  const auto send = [&](const Words& words) { return run(Words{"redis-cli", "-s", socket} + words).out; };
  await_log("eady to accept connections");

  CHECK(send({"debug", "populate", "20000", "key", "100"}) == "OK\n");
  CHECK(send({"eval", "local t = {} for i = 1, 999 do t[i] = tostring(i) end return #table.concat(t)", "0"}) ==
        "2889\n");
  CHECK(Record{std::to_string(server.pid())}.total("malloc_bytes") > 20000 * 100);
  const std::string digest = send({"debug", "digest"});
  CHECK(send({"bgsave"}) == "Background saving started\n");
  await_log("Background saving terminated with success");
  CHECK(send({"memory", "purge"}) == "OK\n");
  CHECK(send({"debug", "reload", "nosave"}) == "OK\n");
  CHECK(send({"debug", "digest"}) == digest);
  send({"shutdown", "nosave"});
  const Outcome outcome = server.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
}

}  // namespace nmt::test
