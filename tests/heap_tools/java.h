// The JDKs, and this suite's Java programs.
#pragma once

#include <stdexcept>
#include <string>

#include "support/product.h"

namespace nmt::test {

inline std::string jdk_tool(int version, const std::string& tool) {
  return (version == 17 ? "/usr/lib/jvm/java-17-openjdk-amd64" : "/opt/nmt-jdks/" + std::to_string(version)) + "/bin/" + tool;
}

// Compiled once, for the oldest JDK.
inline const std::string& java_classes() {
  static const TempDir directory;
  static const Outcome compiled = run({jdk_tool(8, "javac"), "-d", directory.path(), source_path("tools/heap/Replay.java"),
                                       source_path("tests/programs/heap_tools/FillEverything.java")});
  if (compiled.status != 0) throw std::runtime_error("javac failed: " + compiled.err);
  return directory.path();
}

}  // namespace nmt::test
