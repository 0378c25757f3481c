#include "jvm/jdk.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace nmt::test {
namespace {

namespace fs = std::filesystem;

std::string output_of(const Words& command) {
  const Outcome outcome = run(command);
  if (outcome.status != 0) throw std::runtime_error{command.front() + " failed: " + outcome.err};
  return outcome.out + outcome.err;
}

std::string chosen_home() {
  const char* const chosen = std::getenv("NMT_TEST_JDK");
  return chosen != nullptr ? chosen : NMT_JDK_HOME;
}

// From a line like JAVA_VERSION="21.0.10", which Java 8 may lack. Zero if there is no JDK, and then every test fails.
int find_version() {
  if (fs::exists(chosen_home() + "/jre/lib/rt.jar")) return 8;
  constexpr std::string_view kKey = "JAVA_VERSION=\"";
  std::ifstream release{chosen_home() + "/release"};
  for (std::string line; std::getline(release, line);) {
    if (line.starts_with(kKey)) return std::stoi(line.substr(kKey.size()));
  }
  return 0;
}

Words sources_in(const std::string& folder) {
  Words sources;
  for (const fs::directory_entry& entry : fs::directory_iterator{source_path(folder)}) {
    if (entry.path().extension() == ".java") sources.push_back(entry.path());
  }
  return sources;
}

}  // namespace

const char* from_java(int version, const char* tags) { return find_version() >= version ? tags : "[.]"; }

const Jdk& Jdk::under_test() {
  static const Jdk the_jdk;
  return the_jdk;
}

Jdk::Jdk() : home_(fs::canonical(chosen_home())), version_(find_version()) {
  Words command = Words{home_ + "/bin/javac", "-J-XX:TieredStopAtLevel=1", "-cp", class_path(), "-d", scratch_.path()} +
                  sources_in("tests/programs/java");
  if (version_ >= 21) command = command + sources_in("tests/programs/java/recent");
  if (version_ == 21) command = command + Words{"--enable-preview", "--source", "21"};
  output_of(command);
}

std::string Jdk::libjvm() const { return home_ + (version_ == 8 ? "/jre/lib/amd64" : "/lib") + "/server/libjvm.so"; }

std::string Jdk::class_path() const {
  std::string path = scratch_.path();
  for (const std::string part : {"buffer", "codec", "common", "resolver", "transport"}) {
    path += ":/usr/share/java/netty-" + part + ".jar";
  }
  return path;
}

std::vector<Words> Jdk::collectors() const {
  std::vector<Words> all{{"-XX:+UseSerialGC"}, {"-XX:+UseParallelGC"}, {"-XX:+UseG1GC"}};
  all.push_back({version_ == 8 ? "-XX:+UseConcMarkSweepGC" : "-XX:+UseZGC"});
  if (version_ == 21) all.push_back({"-XX:+UseZGC", "-XX:+ZGenerational"});
  return all;
}

Words Jdk::java(const std::string& home, const Words& arguments) const {
  const Words preview = version_ == 21 ? Words{"--enable-preview"} : Words{};
  return Words{home + "/bin/java", "-Xmx256m", "-cp", class_path()} + preview + arguments;
}

std::string Jdk::agent(const std::string& main_class) const {
  const std::string jar = scratch_ / (main_class + ".jar");
  const std::string manifest = "Premain-Class: " + main_class + "\nCan-Redefine-Classes: true\n";
  output_of({home_ + "/bin/jar", "cfm", jar, scratch_.write("manifest", manifest)});
  return "-javaagent:" + jar;
}

// The launcher and the VM find the rest from their own true paths, so those files are copied and the others linked.
const std::string& Jdk::stripped_home() const {
  static const std::string copy = [&] {
    const std::string home = scratch_ / "stripped";
    output_of({"cp", "--recursive", "--symbolic-link", home_, home});
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator{home}) {
      const fs::path name = entry.path().filename();
      if (entry.is_directory() || (name != "java" && name != "libjli.so" && name != "libjvm.so")) continue;
      const fs::path original = fs::canonical(entry);
      fs::remove(entry);
      // Without its build id, it has no separate debug file either.
      output_of({"strip", "--remove-section=.note.gnu.build-id", "-o", entry.path(), original});
    }
    return home;
  }();
  return copy;
}

}  // namespace nmt::test
