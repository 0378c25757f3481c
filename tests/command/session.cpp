#include "command/session.h"

#include "analysis/target.h"
#include "base/split.h"

namespace nmt::test {
namespace {

Words shell_command(const std::string& script) {
  return {"sh", "-c", "unset COLUMNS; PATH=" NMT_BUILD_DIR "/bin:" + program("command") + ":$PATH; " + script};
}

}  // namespace

Outcome shell(const std::string& script) { return run(shell_command(script)); }

Json json_of(const std::string& script) {
  const Outcome outcome = shell(script);
  INFO(script << ": " << outcome.err);
  REQUIRE(outcome.status == 0);
  return Json::parse(outcome.out);
}

std::string bare_preload(const std::string& command, const std::string& options) {
  return fmt::format("LD_PRELOAD={} NMT_OPTIONS='{}' exec {}", kLibrary, options, command);
}

Background::Background(const std::string& script) : Process(shell_command(script)) { wait_until_ready(); }

std::string Background::ask(const std::string& line) {
  send(line + "\n");
  return read_line();
}

Json site_with(const Json& answer, const std::string& function) {
  Json found = Json::array();
  for (const Json& site : answer["sites"]) {
    if (!site["frames"].empty() && site["frames"][0]["function"] == function) found.push_back(site);
  }
  INFO(function << " in " << answer.dump().substr(0, 3000));
  REQUIRE(found.size() == 1);
  return found[0];
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) lines.emplace_back(take_until(text, '\n'));
  return lines;
}

std::string default_record(pid_t pid) { return fmt::format("{}/{}.nmt", analysis::record_directory(geteuid()), pid); }

}  // namespace nmt::test
