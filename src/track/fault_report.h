// Fault reports: on stderr, with function names, and in the record.
#pragma once

#include <string_view>

#include "base/fixed_text.h"
#include "track/thread_state.h"

namespace nmt::track {

// Builds one report and writes it at once, so that threads cannot mix lines. Use it on the side stack.
class FaultReport {
 public:
  FaultReport(record::FaultKind kind, std::string_view summary) noexcept;

  // The stack that is in thread.frames.
  void add_current_stack(std::string_view title, ThreadState& thread) noexcept;
  void add_stack(std::string_view title, record::Ref<record::Node> stack, std::size_t most_frames = 32) noexcept;
  void add_line(std::string_view text) noexcept;

  // What the record keeps beside the summary and the current stack.
  record::Fault& details() noexcept { return fault_; }

  void send() noexcept;

 private:
  void add_frames(std::string_view title, std::span<const record::Frame> frames, std::size_t most_frames) noexcept;
  void add_frame(record::Frame frame) noexcept;

  record::Fault fault_{};
  record::FaultKind kind_;
  std::string_view summary_;
  FixedText<32767> text_;
};

// SIGABRT. The host's handler may allocate, so the thread leaves the tracker first.
[[noreturn]] void abort_host(ThreadState& thread) noexcept;

void forget_faults_after_fork() noexcept;

}  // namespace nmt::track
