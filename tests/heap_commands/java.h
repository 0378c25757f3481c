// The JDKs, and this suite's Java programs.
#pragma once

#include <cstdlib>
#include <iterator>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>

#include "support/product.h"

namespace nmt::test {

inline constexpr int kDebiansJdk = 17;

// For tests tagged [jvm]. `make test-jdks` names the others, and also runs the hidden tests that need JDK 8.
inline std::vector<int> jdks_under_test() {
  const char* const named = std::getenv("NMT_TEST_JDKS");
  if (named == nullptr) return {kDebiansJdk};
  std::istringstream words{named};
  return {std::istream_iterator<int>{words}, {}};
}

inline std::string jdk_tool(int version, const std::string& tool) {
  if (version == kDebiansJdk) return "/usr/lib/jvm/java-17-openjdk-amd64/bin/" + tool;
  static std::map<int, std::string> homes;
  if (!homes.contains(version)) {
    const Outcome found = run({source_path("tools/jdk-home"), std::to_string(version)});
    if (found.status != 0) throw std::runtime_error(found.err);
    homes[version] = found.out.substr(0, found.out.find('\n'));
  }
  return homes[version] + "/bin/" + tool;
}

// Compiled once, for the oldest JDK.
inline const std::string& java_classes() {
  static const TempDir directory;
  static const Outcome compiled =
      run({jdk_tool(kDebiansJdk, "javac"), "-J-XX:TieredStopAtLevel=1", "--release", "8", "-d", directory.path(),
           source_path("tools/heap/Replay.java"), source_path("tests/programs/heap_commands/FillEverything.java")});
  if (compiled.status != 0) throw std::runtime_error("javac failed: " + compiled.err);
  return directory.path();
}

}  // namespace nmt::test
