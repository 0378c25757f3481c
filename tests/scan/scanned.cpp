#include "scan/scanned.h"

#include "analysis/target.h"
#include "base/kernel_text.h"
#include "process/files.h"

namespace nmt::test {

Scanned::Scanned(const Words& command, const std::string& options)
    : Process(command, preloaded(options)), id_(wait_until_ready()) {}

Scanned::~Scanned() { unlink((analysis::record_directory(geteuid()) + "/" + id_ + ".nmt").c_str()); }

void Scanned::check_running() {
  send("still here\n");
  CHECK(wait_for_line("still ") == "here");
}

std::string proc_field(const std::string& path, std::string_view key) {
  return std::string{field(process::try_read_file("/proc/" + path).value_or(""), key).value_or("")};
}

void wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes{1};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("the condition never held");
    usleep(1000);
  }
}

Words java_with_buffers() {
  return {"java", "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", source_path("tests/data/scan/Buffers.java")};
}

}  // namespace nmt::test
