#include <signal.h>
#include <sys/stat.h>

#include "command/session.h"

namespace nmt::test {

TEST_CASE("run passes streams and the exit status through, and reports on stderr", "[run]") {
  const Outcome result = shell("echo in | nmt run -- sh -c 'cat; echo err >&2; exit 7'");
  CHECK(result.status == 7);
  CHECK(result.out == "in\n");
  CHECK_THAT(result.err, StartsWith("err\n") && Contains("exited with status 7") && Contains("total"));
  CHECK(shell("nmt run --quiet -- holder keep 1").err.empty());
}

TEST_CASE("run tells apart a missing command, one that cannot run, and bad usage", "[run]") {
  const auto row = GENERATE(table<std::string, int, std::string>({
      {"nmt run -- no-such-command", 127, "no-such-command: command not found"},
      {"nmt run -- /etc/passwd", 126, "Permission denied"},
      {"nmt run", 2, "no command"},
      {"nmt run --limt app=1m -- echo ran", 2, "did you mean --limit?"},
      {"nmt run --limit app=lots -- echo ran", 2, "--limit app=lots"},
      {"nmt run --limit -- echo ran", 2, "--limit needs a value"},
      {"nmt run --limit Direct=1m -- echo ran", 2, "did you mean direct?"},
      {"nmt run --category zip='library:libz*' --limit zpi=1m -- echo ran", 2, "did you mean zip?"},
      {"nmt run -o /nowhere/a.nmt -- echo ran", 2, "/nowhere"},
      {"NMT_OPTIONS=--bad nmt run -- echo ran", 2, "NMT_OPTIONS"},
  }));
  const Outcome result = shell(std::get<0>(row));
  CHECK(result.status == std::get<1>(row));
  CHECK_THAT(result.err, Contains(std::get<2>(row)));
  CHECK(result.out.empty());
}

TEST_CASE("a ceiling on a category that nothing used does not pass silently", "[run]") {
  const Outcome result = shell("nmt run --quiet --limit parser=1m -- holder keep 1");
  CHECK(result.status == 0);
  CHECK_THAT(result.err, Contains("category parser"));
}

TEST_CASE("options reach the process whatever characters they hold", "[run]") {
  const Workspace here;
  REQUIRE(
      here.shell(R"(nmt run -o "it's a \\ \"b\".nmt" --category 'shop=function:shop::take_orders(*' -- holder order 3)")
          .status == 0);
  CHECK(here.json(R"(nmt report "it's a \\ \"b\".nmt" --json)")["categories"]["shop"]["bytes"] == 900);
}

TEST_CASE("the user's own preload stays, after ours", "[run]") {
  CHECK_THAT(shell("LD_PRELOAD=libm.so.6 nmt run --quiet -- printenv LD_PRELOAD").out,
             Catch::EndsWith("/lib/libnmt.so:libm.so.6\n"));
}

TEST_CASE("a copy in any directory finds the library beside it", "[run]") {
  const Workspace here;
  const Outcome result = here.shell(
      "mkdir -p 'my tools/bin' 'my tools/lib' && cp " NMT_BUILD_DIR "/bin/nmt 'my tools/bin' && cp " NMT_BUILD_DIR
      "/lib/libnmt.so 'my tools/lib' && ln -s 'my tools/bin/nmt' link && ./link run -- holder keep 5");
  CHECK_THAT(result.err, Contains("keep_blocks"));
}

TEST_CASE("the report fits one screen, and shows the peak of a program that cleaned up", "[run]") {
  const Outcome result =
      shell("COLUMNS=80 nmt run -- holder spike 50 order 5 churn 5 keep 900 drop 900 branch 6 map 1");
  const std::vector<std::string> lines = lines_of(result.err);
  CHECK(lines.size() <= 24);
  for (const std::string& line : lines) CHECK(line.size() <= 80);
  CHECK_THAT(result.err, Contains("at the peak") && Contains("spike (holder.cpp:") && Contains("\n  holder "));
  CHECK_THAT(lines.back(), StartsWith("Next: nmt "));
}

TEST_CASE("stacks that read the same share a line of the report", "[run]") {
  const Outcome result =
      shell("nmt run -- /usr/bin/python3 -c 'import zlib; streams = [zlib.compressobj() for _ in range(200)]'");
  CHECK_THAT(result.err, Catch::Matches(R"([^]*\n +\d\d\.\d MiB +\d\d%  \d stacks: deflateInit2_ [^]*)"));
}

TEST_CASE("a killed command gets its report, and keeps its record", "[run]") {
  const Outcome result = shell("nmt run --json -- holder keep 42 raise 9");
  CHECK(result.status == 128 + SIGKILL);
  const int pid = Json::parse(result.err)["process"]["pid"];
  const Json report = json_of(fmt::format("nmt report {} --json", pid));
  CHECK(report["process"]["state"] == "killed");
  CHECK(report["process"]["signal"] == SIGKILL);
  CHECK(report["categories"]["app"]["bytes"] == 42000);
  CHECK(unlink(default_record(pid).c_str()) == 0);

  const Outcome told = shell("nmt run -- sh -c 'echo $$; exec holder raise 15'");
  CHECK_THAT(told.err, Contains("killed by SIGTERM") && Contains("Next: nmt why " + lines_of(told.out).at(0)));
  unlink(default_record(std::stoi(told.out)).c_str());
}

TEST_CASE("a clean exit leaves no record of the command or of its children", "[run]") {
  const std::string options = GENERATE("", "--quiet");
  const Outcome result =
      shell("nmt run " + options + " -- sh -c 'echo $$; for i in 1 2 3; do sh -c \"echo \\$\\$\"; done'");
  REQUIRE(lines_of(result.out).size() == 4);
  for (const std::string& pid : lines_of(result.out)) CHECK(access(default_record(std::stoi(pid)).c_str(), F_OK) != 0);
}

TEST_CASE("a child's record goes while the command still runs", "[run]") {
  const Outcome result = shell(R"(nmt run -- sh -c 'record=/dev/shm/nmt-$(id -u)/$(sh -c "echo \$\$").nmt
                                                   while [ -e $record ]; do sleep 0.02; done')");
  CHECK(result.status == 0);
}

TEST_CASE("under a wrapper, the report is about the child that mattered", "[run]") {
  const Outcome result = shell("nmt run -- sh -c 'holder keep 1; holder keep 9000 | cat; true'");
  CHECK_THAT(result.err, Contains("Largest: holder keep 9000") && Contains("keep_blocks") && Contains("3 children"));
}

TEST_CASE("-o keeps the command's record and its children's, private and compact", "[run]") {
  const Workspace here;
  const Outcome result = here.shell("nmt run -o r.nmt -- sh -c 'cd /; holder keep 7 & wait; echo $!; exit 3'");
  const Json own = here.json("nmt report r.nmt --json")["process"];
  CHECK(own["state"] == "exited");
  CHECK(own["exit_code"] == 3);
  const std::string child = "r.nmt." + lines_of(result.out).at(0);
  CHECK(site_with(here.json("nmt sites --json " + child), "keep_blocks")["bytes"] == 7000);
  for (const std::string& name : {child, std::string{"r.nmt"}}) {
    struct stat status{};
    REQUIRE(stat(here.path(name).c_str(), &status) == 0);
    CHECK((status.st_mode & 0777) == 0600);
    CHECK(status.st_size < 1 << 20);
  }
}

TEST_CASE("-o keeps an older record as .old, and refuses any other file", "[run]") {
  const Workspace here;
  here.shell("nmt run -o r.nmt -- holder keep 1; nmt run -o r.nmt -- holder keep 2; echo mine > notes");
  CHECK(here.json("nmt report r.nmt.old --json")["categories"]["app"]["bytes"] == 1000);
  CHECK(here.json("nmt report r.nmt --json")["categories"]["app"]["bytes"] == 2000);
  const Outcome refused = here.shell("nmt run -o notes -- echo ran; echo $?; cat notes");
  CHECK(refused.out == "2\nmine\n");
  CHECK_THAT(refused.err, Contains("-o notes"));
}

TEST_CASE("--error-exitcode answers to damage, also in a child", "[run]") {
  CHECK(shell("nmt run --error-exitcode 9 --on-corruption warn -- holder overflow 24").status == 9);
  CHECK(shell("nmt run --error-exitcode 9 --on-corruption warn -- sh -c 'holder overflow 24; true'").status == 9);
  CHECK(shell("nmt run --error-exitcode 9 -- holder spoil 24").status == 9);
  CHECK(shell("nmt run --error-exitcode 9 -- holder churn 1 exit 4").status == 4);
  CHECK(shell("nmt run --on-corruption warn -- holder overflow 24").status == 0);
}

TEST_CASE("a static program runs, and the report says that nothing was seen", "[run]") {
  const Outcome direct = shell("nmt run -- static");
  CHECK(direct.status == 3);
  CHECK(direct.out == "alone\n");
  CHECK_THAT(direct.err, Contains("statically linked") && !Contains("total"));
  CHECK_THAT(shell("nmt run -- env static").err, Contains("not tracked"));
  CHECK_THAT(shell("nmt run --quiet --limit total=1m -- static").err, Contains("statically linked"));
}

TEST_CASE("the command starts with the signal state that nmt run was given", "[signals]") {
  const std::string show = "grep -E 'Sig(Blk|Ign)' /proc/self/status";
  const std::string given = "env --ignore-signal=CHLD,HUP --block-signal=USR1 ";
  const Outcome tracked = shell(given + "nmt run --quiet -- " + show);
  CHECK(tracked.status == 0);
  CHECK(tracked.out == shell(given + show).out);
}

TEST_CASE("signals that are sent to nmt run reach the command", "[signals]") {
  Background run{"exec nmt run --quiet -- signals"};
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2}) {
    kill(run.pid(), signal);
    CHECK(run.read_line() == fmt::format("got {}", signal));
  }
  kill(run.pid(), SIGTERM);
  CHECK(run.finish().status == 0);
}

TEST_CASE("Ctrl-C reaches the command once", "[signals]") {
  const Outcome result =
      shell("python3 " NMT_SOURCE_DIR "/tests/data/command/press_ctrl_c.py nmt run --quiet -- signals");
  CHECK(result.out == "got 2\ngot 12\n");
}

}  // namespace nmt::test
