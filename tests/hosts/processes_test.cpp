// Fork and exec: each process has its own record, and children are followed.
#include "hosts/trial.h"

namespace nmt::test {

TEST_CASE("threads fork while others allocate, use streams or register fork handlers", "[fork]") {
  const Words command =
      host("processes", {GENERATE("fork_in_threads", "fork_amid_streams", "fork_amid_registrations")});
  const Trial trial{command, GENERATE(from_range(kLevels))};
  check_same(trial.outcome(), run_alone(command));
  CHECK(trial.records().size() == (command.back() == "fork_in_threads" ? 1 + 3 * 8 : 1 + 8));
  CHECK(trial.own_record().state() == "exited");
}

TEST_CASE("a child has its own record, however it was made", "[fork]") {
  check_unharmed(host("processes", {GENERATE("by_fork", "by_fork_without_handlers", "by_raw_clone", "by_clone",
                                             "by_clone_into_pid_namespace", "by_fork_under_new_title", "by_daemon")}),
                 2);
}

TEST_CASE("a spawned program is followed, and sees only the environment that it was given", "[exec]") {
  check_unharmed(host("processes", {GENERATE("by_vfork", "by_spawn", "by_system")}), 2);
}

TEST_CASE("an exec with a bare environment starts the same record afresh", "[exec]") {
  const std::string way =
      GENERATE("execve", "execv", "execvp", "execvpe", "execl", "execlp", "execle", "fexecve", "execveat", "syscall");
  CAPTURE(way);
  const Words command = host("processes", {"exec_by", way});
  const Trial trial{command, "summary"};
  check_same(trial.outcome(), run_alone(command));
  CHECK(trial.records().size() == 1);
  CHECK_THAT(trial.own_record().command(), Contains("show_environment"));
}

TEST_CASE("an exec that fails leaves the record as it was", "[exec]") {
  check_unharmed(host("processes", {"failing_children"}));
}

TEST_CASE("ceilings follow a child through a bare environment", "[exec]") {
  const Trial trial{Words{"env", "-i", "/usr/bin/env", "-i"} + host("limited", {"meets_ceiling_and_guard"}), "summary",
                    "--limit total=4m"};
  CHECK(trial.outcome().out == "refused\n");
}

TEST_CASE("a child from which only LD_PRELOAD was removed is left alone", "[exec]") {
  const Trial trial{Words{"env", "-u", "LD_PRELOAD"} + host("processes", {"nothing"}), "summary"};
  check_same(trial.outcome(), {});
  CHECK(trial.marks() == 0);
}

TEST_CASE("a program of another libc runs as if the library were not named", "[exec]") {
  const TempDir directory;
  const std::string source = directory.write("other.c", "#include <stdio.h>\nint main(void) { puts(\"ran\"); }\n");
  run_alone({"musl-gcc", source, "-o", directory / "other"});
  check_same(Trial{{"env", directory / "other"}, "detail"}.outcome(), {0, "ran\n"});
}

TEST_CASE("a library that is named by a relative path is still found after a change of directory", "[exec]") {
  const std::string script = "cd " NMT_BUILD_DIR
                             "/lib; LD_PRELOAD=./libnmt.so NMT_OPTIONS='--limit total=4m' env -C / " +
                             program("hosts/limited") + " meets_ceiling_and_guard";
  const Outcome outcome = run({"sh", "-c", script});
  CHECK(outcome.out == "refused\n");
  CHECK_THAT(outcome.err, StartsWith("nmt: limit"));
}

}  // namespace nmt::test
