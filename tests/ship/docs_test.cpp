// Holds README.md and docs/ to the product: their commands run, and what they name exists.
#include <filesystem>
#include <regex>

#include "process/files.h"
#include "ship/copies.h"

namespace nmt::test {
namespace {

namespace fs = std::filesystem;

Words pages() {
  Words paths{source_path("README.md")};
  for (const auto& entry : fs::directory_iterator{source_path("docs")}) {
    if (entry.path().extension() == ".md") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

bool is_unfinished(const std::string& command) {
  const Words markers = found_in(command, R"(<<'?(\w+))");
  return command.ends_with('\\') || (!markers.empty() && !command.ends_with('\n' + markers.front()));
}

// The lines of `sh` blocks, and those of other blocks that follow a prompt.
Words commands_in(const std::string& page) {
  Words commands;
  bool is_script = false;
  bool goes_on = false;
  for (const std::string& line : lines_of(page)) {
    if (line.starts_with("```")) {
      is_script = line == "```sh";
      continue;
    }
    if (goes_on) {
      commands.back() += '\n' + line;
    } else if (line.starts_with("$ ") || (is_script && !line.empty() && !line.starts_with('#'))) {
      commands.push_back(line.substr(line.starts_with("$ ") ? 2 : 0));
    } else {
      continue;
    }
    goes_on = is_unfinished(commands.back());
  }
  return commands;
}

// These build, install, or need a daemon.
bool can_run_here(const std::string& command) {
  static const std::regex elsewhere{R"(^(sudo|make|git|tools/\S+|\.ci/run|docker|kubectl|systemctl)(\s|$))"};
  return !std::regex_search(command, elsewhere);
}

bool may_report_a_finding(const std::string& command) {
  static const std::regex judges{R"(nmt (leaks|why|verify|heap)|--max-growth|--error-exitcode)"};
  return std::regex_search(command, judges);
}

// A reader's terminal, with nmt in /usr/local. It has no network, and can write only to its own folder.
class Reader {
 public:
  Reader() {
    shell_.send("source " + source_path("tests/data/ship/reader.sh") + " " NMT_BUILD_DIR "\n");
    pid_ = shell_.wait_until_ready();
  }

  void turn_page() { shell_.send("turn_page\n"); }

  void check(const std::string& command) {
    const std::string typed = std::regex_replace(command, std::regex{R"(\b4242\b)"}, pid_);
    shell_.send((command.starts_with("nmt serve") ? "start" : "try") + (" <<'TYPED'\n" + typed + "\nTYPED\n"));
    const int status = std::stoi(shell_.wait_for_line("status "));
    const std::string output = process::read_file(work_ / "output");
    CAPTURE(command, output);
    // The service is only seconds old.
    if (contains(output, "nmt: too little history")) return;
    CHECK(status <= (may_report_a_finding(command) ? 1 : 0));
  }

 private:
  TempDir prefix_;
  TempDir work_;
  Process shell_{Words{"bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--ro-bind", "/", "/"} +
                     Words{"--proc", "/proc", "--dev", "/dev", "--bind", work_.path(), work_.path()} +
                     Words{"--ro-bind", unpack_tarball(prefix_.path()), "/usr/local", "--chdir", work_.path(), "bash"},
                 {"PATH=/usr/local/bin:/usr/bin", "HOME=" + work_.path(), "TMPDIR=" + work_.path()}};
  std::string pid_;
};

}  // namespace

TEST_CASE("the manual's commands run as they are written", "[docs]") {
  Reader reader;
  for (const std::string& page : pages()) {
    CAPTURE(page);
    reader.turn_page();
    for (const std::string& command : commands_in(process::read_file(page))) {
      if (can_run_here(command)) reader.check(command);
    }
  }
}

TEST_CASE("the manual's links, scripts, make targets and NMT_OPTIONS are real", "[docs]") {
  const TempDir work;
  const std::string rules = run({"make", "-C", NMT_SOURCE_DIR, "-pq", "clean"}, {"MAKEFLAGS="}).out;
  for (const std::string& page : pages()) {
    CAPTURE(page);
    const std::string text = process::read_file(page);
    for (const std::string& link : found_in(text, R"(\]\(([^):#]+)[#)])")) {
      CAPTURE(link);
      CHECK(fs::exists(fs::path{page}.parent_path() / link));
    }
    for (const std::string& file : found_in(text, R"([`\n]((?:tools|mk|src|preload|tests)/[\w/.-]*)[`\s])")) {
      CAPTURE(file);
      CHECK(fs::exists(source_path(file)));
    }
    for (const std::string& target : found_in(text, R"((?:`|```sh\n|sudo )make ([a-z][\w-]*)[`\s])")) {
      CAPTURE(target);
      CHECK(contains(rules, "\n" + target + ":"));
    }
    for (const std::string& options : found_in(text, R"(NMT_OPTIONS='?(-[^'"]+)['"])")) {
      // The folders in them are the reader's.
      const std::string here = std::regex_replace(options, std::regex{R"(-o \S*/)"}, "-o ");
      const Outcome outcome = run({"env", "-C", work.path(), "LD_PRELOAD=" + kLibrary, "NMT_OPTIONS=" + here, "true"});
      CAPTURE(options, outcome.err);
      CHECK(outcome.status == 0);
    }
  }
}

}  // namespace nmt::test
