// Where the built product and the test programs are, and how to run them.
#pragma once

#include <string>

#include "support/process.h"

namespace nmt::test {

inline const std::string kNmt = NMT_BUILD_DIR "/bin/nmt";
inline const std::string kLibrary = NMT_BUILD_DIR "/lib/libnmt.so";

// "DIR/NAME" of tests/programs, as built.
inline std::string program(const std::string& name) { return NMT_BUILD_DIR "/programs/" + name; }
inline std::string source_path(const std::string& relative) { return NMT_SOURCE_DIR "/" + relative; }

// The environment of the bare preload.
inline Words preloaded(const std::string& options = "") { return {"LD_PRELOAD=" + kLibrary, "NMT_OPTIONS=" + options}; }

inline Words nmt_run(const Words& options, const Words& command) {
  return Words{kNmt, "run"} + options + Words{"--"} + command;
}
inline Outcome run_nmt(const Words& arguments) { return run(Words{kNmt} + arguments); }

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// A new directory that goes, with all in it, when this does.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  // Returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string path_;
};

}  // namespace nmt::test
