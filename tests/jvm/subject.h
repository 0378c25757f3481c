// A tracked Java program that stops at "ready", and the questions that tests ask about it.
#pragma once

#include <map>

#include "jvm/jdk.h"
#include "support/answers.h"

namespace nmt::test {

inline constexpr std::int64_t kKiB = 1024;
inline constexpr std::int64_t kMiB = 1024 * kKiB;

class Subject {
 public:
  explicit Subject(const Words& command, const Words& options = {});

  Process& process() { return process_; }
  const std::string& pid() const { return pid_; }
  const std::string& record() const { return record_; }

  Subject& wait_until_ready();
  // For the programs that are ready twice.
  Subject& go_on();

  Json report() const { return ask({"report", record_}); }
  Json usage(const std::string& category) const { return report()["categories"][category]; }
  std::int64_t bytes(const std::string& category) const { return usage(category)["bytes"]; }
  Json sites(const std::string& category) const { return ask({"sites", record_, "--category", category})["sites"]; }

  // What `jcmd VM.native_memory` says that each row has committed by mmap. "stacks" is what they reserve.
  std::map<std::string, std::int64_t> hotspot_committed() const;

 private:
  TempDir folder_;
  std::string record_ = folder_ / "java.nmt";
  Process process_;
  std::string pid_;
};

// Those of the sites that have a frame of this function.
Json sites_at(const Json& sites, std::string_view function);

// Whether the stack has frames of these functions in this order, innermost first.
bool passes_through(const Json& frames, const Words& functions);

}  // namespace nmt::test
