#include "jvm/subject.h"

#include <sstream>
#include <stdexcept>

namespace nmt::test {

Subject::Subject(const Words& command, const Words& options)
    : process_(nmt_run(Words{"--quiet", "-o", record_} + options, command)) {}

Subject& Subject::wait_until_ready() {
  pid_ = process_.wait_until_ready();
  return *this;
}

Subject& Subject::go_on() {
  process_.send("\n");
  return wait_until_ready();
}

// A row starts as "-   Java Heap (reserved=...", and has a line "(mmap: reserved=...KB, committed=...KB".
std::map<std::string, std::int64_t> Subject::hotspot_committed() const {
  const Outcome answer = run({jdk().home() + "/bin/jcmd", "-J-XX:TieredStopAtLevel=1", pid_, "VM.native_memory"});
  std::map<std::string, std::int64_t> committed;
  std::istringstream lines{answer.out};
  for (std::string line, row; std::getline(lines, line);) {
    if (line.starts_with('-')) {
      const std::size_t start = line.find_first_not_of("- ");
      row = line.substr(start, line.find(" (") - start);
    } else if (contains(line, "(stack: ")) {
      committed["stacks"] = std::stoll(line.substr(line.find("reserved=") + 9)) * kKiB;
    } else if (contains(line, "(mmap: ")) {
      committed[row] = std::stoll(line.substr(line.find("committed=") + 10)) * kKiB;
    }
  }
  if (committed.empty()) throw std::runtime_error{"jcmd said: " + answer.out + answer.err};
  return committed;
}

Json sites_at(const Json& sites, std::string_view function) {
  Json found = Json::array();
  for (const Json& site : sites) {
    if (has_frame(site["frames"], function)) found.push_back(site);
  }
  return found;
}

bool passes_through(const Json& frames, const Words& functions) {
  auto wanted = functions.begin();
  for (const Json& frame : frames) {
    if (wanted != functions.end() && has_frame(Json::array({frame}), *wanted)) ++wanted;
  }
  return wanted == functions.end();
}

}  // namespace nmt::test
