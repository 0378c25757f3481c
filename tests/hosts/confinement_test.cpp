// Hosts that lack rights, system calls, address space or a place for the record.
#include <csignal>
#include <filesystem>

#include "hosts/trial.h"

namespace nmt::test {
namespace {

// Runs the script in mounts of its own, where `tracked` puts the bare preload before a command.
Outcome with_own_mounts(const std::string& script, const std::string& options = "") {
  return run({"unshare", "--map-root-user", "--mount", "sh", "-ec",
              "PATH=" + program("hosts") + ":" NMT_BUILD_DIR "/bin:$PATH; tracked() { LD_PRELOAD=" + kLibrary +
                  " NMT_OPTIONS='" + options + "' \"$@\"; }; " + script});
}

void check_guards_and_ceilings_without_record(const Outcome& outcome) {
  INFO(outcome.err);
  CHECK(count_of(outcome.err, kNoRecord) == 1);
  CHECK(outcome.out == "refused\n");
  CHECK_THAT(outcome.err, Contains("nmt: overflow"));
  CHECK(outcome.status == 128 + SIGABRT);
}

}  // namespace

TEST_CASE("a host enters a user namespace, which takes a single thread", "[confined]") {
  check_unharmed(host("confined", {"user_namespace"}));
}

TEST_CASE("a host changes its root", "[confined]") {
  const TempDir empty;
  check_unharmed(host("confined", {"changes_root", empty.path()}));
}

TEST_CASE("a host kills itself for nearly any system call", "[seccomp]") {
  check_unharmed(
      host("confined", {GENERATE("strict_mode", "tightest_filter", "filter_on_all_threads", "unannounced_filter")}));
}

TEST_CASE("a host starts under a service manager's filter", "[seccomp]") {
  check_unharmed(host("confined", {"filters_and_runs"}) + host("life", {"key_destructors"}));
}

TEST_CASE("a report under a filter still names functions", "[seccomp]") {
  const Trial trial{host("confined", {"filter_and_faults"}), GENERATE(from_range(kLevels)), "--limit total=4m"};
  CHECK(trial.outcome().status == 0);
  CHECK_THAT(trial.outcome().err, StartsWith("nmt: limit") && Contains("filter_and_faults"));
}

TEST_CASE("children that can make no record run, and one of them says so", "[confined]") {
  const TempDir empty;
  const std::array commands{
      host("confined", {"changes_root_and_forks", empty.path()}), host("confined", {"filter_and_forks"}),
      host("limited", {"forbids_files_and_forks", "FSIZE"}), host("limited", {"forbids_files_and_forks", "NOFILE"})};
  const Words& command = commands.at(GENERATE_COPY(range(std::size_t{0}, commands.size())));
  CAPTURE(command);
  const Trial trial{command, GENERATE(from_range(kLevels))};
  CHECK(trial.outcome().status == 0);
  CHECK_THAT(trial.outcome().err, StartsWith(std::string{kNoRecord}));
  CHECK(count_of(trial.outcome().err, "\n") == 1);
  CHECK(trial.marks() == 1);
}

TEST_CASE("a host drops root", "[root]") {
  check_unharmed(host("confined", {"drops_root"}));
  check_same(run(host("confined", {"drops_root_and_forks"}), preloaded()), {});
}

TEST_CASE("after a drop of root, a record that cannot be beside FILE goes to the default place", "[root]") {
  const TempDir open;
  std::filesystem::permissions(open.path(), std::filesystem::perms::all);
  std::filesystem::copy(kLibrary, open / "libnmt.so");
  const Words command = host("confined", {"drops_root_and_runs", "sh", "-c", "ls /dev/shm/nmt-65534/$$.nmt; ls -d /"});
  const Outcome outcome = run(command, {"LD_PRELOAD=" + open / "libnmt.so", "NMT_OPTIONS=-o " + open / "record"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, StartsWith("/dev/shm/nmt-65534/"));
  CHECK_THAT(outcome.err, StartsWith("nmt: the record is in /dev/shm instead"));
  CHECK(count_of(outcome.err, "\n") == 1);
}

TEST_CASE("a host drops root and starts a program that cannot read the library", "[root]") {
  const TempDir closed;
  std::filesystem::copy(kLibrary, closed / "libnmt.so");
  check_same(run(host("confined", {"drops_root_and_runs", "/bin/true"}), {"LD_PRELOAD=" + closed / "libnmt.so"}), {});
}

TEST_CASE("another user can neither read a record nor change a ceiling", "[root]") {
  const TempDir open;
  std::filesystem::permissions(open.path(), std::filesystem::perms::all);
  std::filesystem::copy(kNmt, open / "nmt");
  const std::string output = GENERATE(false, true) ? "-o " + open / "record" : "";
  Process cat{{"sh", "-c", "umask 0; exec cat"}, preloaded(output)};
  cat.send("ready\n");
  cat.wait_for_line("ready");
  const std::string pid = std::to_string(cat.pid());
  const std::string file = output.empty() ? "/dev/shm/nmt-0/" + pid + ".nmt" : open / "record";
  const auto as_nobody = [](const Words& command) { return run(host("confined", {"drops_root_and_runs"}) + command); };

  CHECK_THAT(as_nobody({"cat", file}).err, Contains("Permission denied"));
  CHECK(as_nobody({open / "nmt", "report", pid}).status == 2);
  CHECK(as_nobody({open / "nmt", "report", file}).status == 2);
  CHECK(as_nobody({open / "nmt", "limit", pid, "total=1"}).status == 2);
  CHECK(Record{pid}.state() == "running");
  check_same(cat.finish(), {0, "ready\n"});
}

TEST_CASE("a setuid program runs, and nmt run says why it saw nothing", "[root]") {
  // The build directory is less likely than /tmp to be mounted with nosuid.
  const std::string copy = program("hosts/setuid-id");
  run_alone({"install", "--owner=65534", "--mode=4500", "/usr/bin/id", copy});
  const Outcome outcome = run(nmt_run({}, {copy, "-u"}));
  std::filesystem::remove(copy);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "65534\n");
  CHECK_THAT(outcome.err, Contains("is setuid") && Contains("untracked"));
}

TEST_CASE("the host's umask does not lock the user out of the records", "[no record]") {
  const Outcome outcome = with_own_mounts(
      "mount -t tmpfs none /dev/shm; umask 777; tracked sh -c 'stat -c %a /dev/shm/nmt-0 /dev/shm/nmt-0/$$.nmt'");
  check_same(outcome, {0, "700\n600\n"});
}

TEST_CASE("without -o, clean exits leave nothing behind", "[eviction]") {
  const Outcome outcome = with_own_mounts(R"sh(
      mount -t tmpfs none /dev/shm
      tracked sh -c 'for way in by_fork by_fork_without_handlers by_raw_clone by_daemon by_vfork by_spawn; do
          processes $way; done | cat; life quick; life immediate; life by_system_call; life main_thread_ends_first' >&2
      ls -A /dev/shm/nmt-0)sh");
  CHECK(outcome.status == 0);
  CHECK(outcome.out.empty());
}

TEST_CASE("a host has 1 GiB of address space, or of writable memory as under strict overcommit", "[limits]") {
  check_unharmed(Words{"prlimit", GENERATE("--as=1073741824", "--data=1073741824")} +
                 host("limited", {GENERATE("needs_half", "maps_what_it_freed", "grows_one_block")}));
}

TEST_CASE("a host limits itself", "[limits]") {
  check_unharmed(host("limited", {GENERATE("limits_itself", "runs_dry", "forbids_itself_files")}));
}

TEST_CASE("a child that can map nothing does not write its parent's record", "[limits]") {
  const Trial trial{host("limited", {"is_past_its_limit"}), GENERATE(from_range(kLevels))};
  CHECK(trial.outcome().status == 0);
  CHECK(trial.has_mark(trial.own_record()));
}

TEST_CASE("a host that has run dry still owns the program break", "[limits]") {
  CHECK(run(host("limited", {"owns_the_break"}), preloaded()).out == "1\n");
}

TEST_CASE("a host locks all its memory", "[root]") { check_unharmed(host("limited", {"locks_its_memory"})); }

TEST_CASE("a host with too little address space for the library runs without it", "[limits]") {
  for (int megabytes = 15; megabytes <= 40; ++megabytes) {
    const Words command{"prlimit", "--as=" + std::to_string(megabytes << 20), "echo", "ran"};
    const Outcome outcome = run(command, preloaded());
    CAPTURE(megabytes, outcome.err);
    CHECK(outcome.out == "ran\n");
  }
}

TEST_CASE("with no room for a record, guards and ceilings hold and one line says so", "[no record]") {
  const std::string surroundings =
      GENERATE("mount -t tmpfs none /dev", "mount -t tmpfs -o ro none /dev/shm",
               "mount -t tmpfs -o size=4k none /dev/shm", "mount -t tmpfs none /dev/shm; mkdir -m 777 /dev/shm/nmt-0",
               "ulimit -f 0", "mount -o remount,bind,ro /; mount -t tmpfs -o ro none /dev/shm");
  CAPTURE(surroundings);
  const std::string level = GENERATE(from_range(kLevels));
  check_guards_and_ceilings_without_record(
      with_own_mounts(surroundings + "; tracked sh -c '/bin/true | /bin/true; exec limited meets_ceiling_and_guard'",
                      "--limit total=4m --level " + level));
}

TEST_CASE("a host runs under nmt run with no /dev/shm", "[no record]") {
  check_guards_and_ceilings_without_record(
      with_own_mounts("mount -t tmpfs none /dev; nmt run --limit total=4m -- limited meets_ceiling_and_guard"));
}

TEST_CASE("a host runs when -o names a read-only place", "[no record]") {
  check_guards_and_ceilings_without_record(with_own_mounts(
      "mount -t tmpfs -o ro none /dev/shm; tracked limited meets_ceiling_and_guard", "--limit total=4m -o /dev/shm/r"));
}

TEST_CASE("a host is tracked with no /proc", "[no record]") {
  const Outcome outcome = with_own_mounts(
      "mount -t tmpfs none /dev/shm; mount -t tmpfs none /proc; tracked env life early; umount /proc; "
      "nmt sites /dev/shm/r",
      "-o /dev/shm/r");
  CHECK(outcome.err.empty());
  CHECK_THAT(outcome.out, Contains("leave_mark"));
}

TEST_CASE("a child has its own record with no /proc", "[no record]") {
  const Outcome outcome = with_own_mounts(
      "mount -t tmpfs none /dev/shm; mount -t tmpfs none /proc; tracked processes by_fork; umount /proc; "
      "nmt sites /dev/shm/r.*",
      "-o /dev/shm/r");
  CHECK(outcome.err.empty());
  CHECK_THAT(outcome.out, Contains("be_child"));
}

TEST_CASE("a disk that fills up stops nothing, and the record says what it lost", "[no record]") {
  const Outcome outcome = with_own_mounts(
      "mount -t tmpfs -o size=512k none /dev/shm; tracked limited fills_the_disk /dev/shm/filler; "
      "nmt report --json /dev/shm/r",
      "-o /dev/shm/r");
  CHECK(outcome.status == 0);
  // That is about its child.
  CHECK_THAT(outcome.err, StartsWith(std::string{kNoRecord}));
  CHECK(count_of(outcome.err, "\n") == 1);
  CHECK_THAT(outcome.out, Contains("777001") && Contains("full"));
}

TEST_CASE("the oldest service, killed last, keeps its record", "[eviction]") {
  const Outcome outcome = with_own_mounts(R"sh(
      mount -t tmpfs none /dev/shm; cd /dev/shm; mkfifo in out
      tracked sh -c 'echo $$; read line' <in >out & exec 3>in; read service <out
      for crash in $(seq 40); do tracked sh -c 'kill -9 $$' || true; done
      kill -9 $service; wait
      for crash in $(seq 8); do tracked sh -c 'kill -9 $$' || true; done
      tracked /bin/true; ls nmt-0 | wc -l; ls nmt-0/$service.nmt)sh");
  CAPTURE(outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, StartsWith("32\n"));
}

}  // namespace nmt::test
