// The JDK under test, and the programs of tests/programs/java as it compiles them.
#pragma once

#include <string>

#include "support/product.h"

namespace nmt::test {

class Jdk {
 public:
  // NMT_TEST_JDK is its folder. The default is the one that the build uses.
  static const Jdk& under_test();

  int version() const { return version_; }
  const std::string& home() const { return home_; }
  std::string libjvm() const;
  std::string class_path() const;

  // The flags that choose each collector that this JDK has and nmt supports.
  std::vector<Words> collectors() const;

  // Flags, a class and its arguments. `home` can be that of a copy.
  Words java(const Words& arguments) const { return java(home_, arguments); }
  Words java(const std::string& home, const Words& arguments) const;

  // The flag that makes one of the programs an agent.
  std::string agent(const std::string& main_class) const;

  // The home of a copy whose libjvm has no symbols.
  const std::string& stripped_home() const;

 private:
  Jdk();

  TempDir scratch_;
  std::string home_;
  int version_;
};

// The tags of a test that needs a later Java. For an earlier JDK they leave it out of the count.
const char* from_java(int version, const char* tags);

inline const Jdk& jdk() { return Jdk::under_test(); }

}  // namespace nmt::test
