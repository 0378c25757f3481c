#include "command/session.h"

namespace nmt::test {

TEST_CASE("every command has help with an example, within the terminal's width", "[habits]") {
  const std::string commands = shell("nmt --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z]\\+\\) .*/\\1/p'").out;
  REQUIRE(lines_of(commands).size() >= 7);
  for (const std::string& command : lines_of(commands)) {
    const Outcome help = shell("COLUMNS=70 nmt " + command + " --help");
    CHECK(help.status == 0);
    CHECK_THAT(help.out, Contains("Usage: nmt " + command) && Contains("Examples:\n  nmt " + command));
    CHECK(shell("COLUMNS=70 nmt help " + command).out == help.out);
    // An example must stay on one line, to be copied.
    for (const std::string& line : lines_of(help.out)) CHECK((line.size() <= 70 || line.starts_with("  nmt ")));
  }
  CHECK(shell("nmt --version").out == "nmt " NMT_VERSION "\n");
}

TEST_CASE("bad usage and unknown targets exit 2 with the reason, in JSON too", "[habits]") {
  const auto row = GENERATE(table<std::string, std::string>({
      {"reprot 1", "did you mean report?"},
      {"report", "TARGET is missing"},
      {"report a b", "unexpected argument b"},
      {"sites a --srot bytes", "did you mean --sort?"},
      {"sites a --sort peek", "did you mean peak?"},
      {"sites a --top many", "--top many"},
      {"snapshot a", "-o is missing"},
      {"limit 1 app", "CATEGORY=SIZE"},
      {"report 2147483647", "no process 2147483647"},
      {"report $$", "is not tracked"},
      {"report /etc/passwd", "not a record"},
  }));
  const Outcome result = shell("nmt " + std::get<0>(row) + " --json; exit $?");
  CHECK(result.status == 2);
  CHECK_THAT(result.err, StartsWith("nmt: ") && Contains(std::get<1>(row)));
  CHECK_THAT(Json::parse(result.out)["error"].get<std::string>(), Contains(std::get<1>(row)));
}

TEST_CASE("colour is for terminals only, and never under NO_COLOR", "[habits]") {
  const std::string on_terminal = "TERM=xterm python3 -c 'import pty; pty.spawn([\"nmt\", \"--help\"])' < /dev/null";
  CHECK_THAT(shell("NO_COLOR= " + on_terminal).out, Contains("\x1b["));
  CHECK_THAT(shell("NO_COLOR=1 " + on_terminal).out, Contains("Usage") && !Contains("\x1b["));
  CHECK_THAT(shell("nmt --help").out, !Contains("\x1b["));
}

TEST_CASE("a closed pipe makes no noise, and a full disk does", "[habits]") {
  const Workspace here;
  here.shell("nmt run -o r -- holder branch 10");
  CHECK(here.shell("nmt sites r --json | head -c 1").err.empty());
  CHECK(here.shell("trap '' PIPE; nmt sites r --top 0 | head -c 1").err.empty());
  const Outcome full = here.shell("nmt sites r > /dev/full");
  CHECK(full.status == 2);
  CHECK_THAT(full.err, Contains("No space left"));
}

}  // namespace nmt::test
