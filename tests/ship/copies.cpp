#include "ship/copies.h"

#include <filesystem>
#include <regex>
#include <sstream>

#include "support/answers.h"

namespace nmt::test {
namespace {

void check_lost_sessions(const Json& sites) {
  CHECK(sum_at(sites, "lose_session") == 30 * 1000);
  CHECK(sum_at(sites, "serve_requests", "count") == 30);
}

}  // namespace

std::string output_of(const Words& command, const Words& environment) {
  const Outcome outcome = run(command, environment);
  CAPTURE(command, outcome.out, outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Words found_in(const std::string& text, const char* pattern) {
  const std::regex expression{pattern};
  Words found{std::sregex_token_iterator{text.begin(), text.end(), expression, 1}, {}};
  std::ranges::sort(found);
  return found;
}

std::string make_in(const std::string& folder, const Words& arguments) {
  return output_of(Words{"make", "-C", folder} + arguments, {"MAKEFLAGS="});
}

std::string unpack_tarball(const std::string& folder) {
  std::filesystem::create_directories(folder);
  output_of({"tar", "-C", folder, "--strip-components=1", "-xf", NMT_TARBALL});
  return folder;
}

void check_main_job(const std::string& prefix) {
  const TempDir work;
  std::filesystem::copy(program("ship/customer"), work.path());
  std::filesystem::create_symlink(prefix + "/bin/nmt", work / "nmt");
  // Without its cache, the loader finds only the system's libraries, and not the compiler's newer ones.
  const Words nmt = Words{"bwrap", "--dev-bind", "/", "/", "--ro-bind", "/dev/null", "/etc/ld.so.cache"} +
                    Words{"--tmpfs", NMT_SOURCE_DIR, "--chdir", work.path(), "./nmt"};

  CHECK(output_of(nmt + Words{"--version"}) == "nmt " NMT_VERSION "\n");
  const Outcome tracked = run(nmt + Words{"run", "-o", "record", "--", "./customer"});
  INFO(tracked.err);
  REQUIRE(tracked.status == 0);
  CHECK(tracked.out == "served\n");
  CHECK(contains(tracked.err, "lose_session"));
  check_lost_sessions(Json::parse(output_of(nmt + Words{"sites", "record", "--json"})).at("sites"));

  Process server{nmt + Words{"serve", "--listen", "127.0.0.1:0", "--json"}};
  CHECK(contains(server.wait_for_line("{"), "127.0.0.1"));
}

void check_customer_record(const std::string& record) { check_lost_sessions(ask({"sites", record}).at("sites")); }

}  // namespace nmt::test
