// The man page and the shells' completions.
#include "ship/copies.h"

namespace nmt::test {
namespace {

const std::string kShare = NMT_BUILD_DIR "/share";

// Types into an interactive shell on a terminal.
class Shell {
 public:
  Shell(const std::string& shell, const std::string& set_up, const std::string& folder)
      : process_({"env", "-C", folder, "script", "--quiet", "--command", shell, "/dev/null"},
                 {"TERM=vt100", "HISTFILE=/dev/null"}) {
    process_.send("PATH=" NMT_BUILD_DIR "/bin:$PATH; " + set_up + "; echo; echo ready\n");
    process_.wait_for_line("ready");
  }

  // The line after a tab at its end.
  std::string complete(const std::string& typed) {
    process_.send(typed + "\t\001echo; echo line: \n");
    const std::string line = process_.wait_for_line("line: ");
    return line.substr(0, line.find('\r'));
  }

 private:
  Process process_;
};

}  // namespace

TEST_CASE("the man page has every command and option that the help has", "[help]") {
  const Outcome page = run({"man", "--warnings", "--local-file", kShare + "/man/man1/nmt.1"}, {"MANWIDTH=200"});
  REQUIRE(page.status == 0);
  CHECK_THAT(page.err, Catch::Equals(""));
  for (const Words& command : {Words{"run"}, Words{"sites"}, Words{"export"}, Words{"heap", "fit"}}) {
    const std::string help = output_of(Words{kNmt} + command + Words{"--help"});
    CHECK(contains(page.out, command.back() + " "));
    const Words options = found_in(help, R"(\n +(--?[a-z-]+))");
    CHECK(options.size() > 3);
    for (const std::string& name : options) CHECK_THAT(page.out, Catch::Contains(name));
  }
}

TEST_CASE("bash and zsh complete commands, options, values, files, pids and the tracked command", "[help]") {
  const auto [command, set_up] = GENERATE(table<std::string, std::string>(
      {{"bash --norc",
        ". /usr/share/bash-completion/bash_completion; . " + kShare + "/bash-completion/completions/nmt"},
       {"zsh -f", "bindkey -e; fpath+=" + kShare + "/zsh/site-functions; autoload compinit; compinit -uD"}}));
  CAPTURE(command);
  const TempDir folder;
  folder.write("server.nmt", "");
  Process tracked{{program("command/holder"), "ask", "0"}, preloaded()};
  const std::string pid = tracked.wait_until_ready();

  Shell shell{command, set_up, folder.path()};
  CHECK(shell.complete("nmt exp") == "nmt export");
  CHECK(shell.complete("nmt heap expl") == "nmt heap explain");
  CHECK(shell.complete("nmt run --quar") == "nmt run --quarantine");
  CHECK(shell.complete("nmt run --quiet --level s") == "nmt run --quiet --level summary");
  CHECK(shell.complete("nmt sites --top 3 ser") == "nmt sites --top 3 server.nmt");
  CHECK(shell.complete("nmt sites 1 --category meta") == "nmt sites 1 --category metaspace");
  CHECK(shell.complete("nmt run --limit app=1m -- sha256s") == "nmt run --limit app=1m -- sha256sum");
  CHECK(shell.complete("nmt run -- cat ser") == "nmt run -- cat server.nmt");
  // Only a pid that is offered gets a space after it.
  CHECK(shell.complete("nmt why " + pid + "\t--js") == "nmt why " + pid + " --json");
}

}  // namespace nmt::test
