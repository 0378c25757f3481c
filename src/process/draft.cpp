#include "process/draft.h"

#include <fmt/core.h>
#include <unistd.h>

#include "process/files.h"

namespace nmt::process {
namespace {

const char* g_draft_path = nullptr;

void remove_draft_and_end(int number) {
  unlink(g_draft_path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

Draft::Draft(const std::string& final_path)
    : path_(fmt::format("{}/.nmt-draft-{}", directory_of(final_path), getpid())) {
  g_draft_path = path_.c_str();
  for (std::size_t index = 0; index < kInterrupts.size(); ++index) {
    sigaction(kInterrupts[index], nullptr, &before_[index]);
    if (before_[index].sa_handler == SIG_DFL) std::signal(kInterrupts[index], remove_draft_and_end);
  }
}

Draft::~Draft() {
  unlink(path_.c_str());
  for (std::size_t index = 0; index < kInterrupts.size(); ++index)
    sigaction(kInterrupts[index], &before_[index], nullptr);
}

}  // namespace nmt::process
