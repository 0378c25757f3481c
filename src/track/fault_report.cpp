#include "track/fault_report.h"

#include <cstdlib>

#include "stack/symbols.h"
#include "track/gate.h"

namespace nmt::track {
namespace {

using record::ModuleId;

constexpr std::uint32_t kMostKeptFaults = 256;
constexpr std::size_t kLongestName = 300;

std::uint32_t g_kept_faults = 0;

std::string_view shortened(std::string_view name) noexcept {
  return {name.data(), std::min(name.size(), kLongestName)};
}

}  // namespace

FaultReport::FaultReport(record::FaultKind kind, std::string_view summary) noexcept : kind_(kind), summary_(summary) {
  text_ << "nmt: " << record::kFaultNames[static_cast<std::size_t>(kind)] << ": " << summary << '\n';
}

void FaultReport::add_line(std::string_view text) noexcept { text_ << "  " << text << '\n'; }

void FaultReport::add_current_stack(std::string_view title, ThreadState& thread) noexcept {
  add_frames(title, thread.frames, 32);
  if (g_kept_faults < kMostKeptFaults) fault_.found_by = thread.path.find_or_add(thread.frames);
}

void FaultReport::add_stack(std::string_view title, record::Ref<record::Node> stack, std::size_t most_frames) noexcept {
  Frames frames;
  while (stack && frames.push(at(stack).frame)) stack = at(stack).caller;
  add_frames(title, frames, most_frames);
}

void FaultReport::add_frames(std::string_view title, std::span<const record::Frame> frames,
                             std::size_t most_frames) noexcept {
  add_line(title);
  for (const record::Frame frame : frames.first(std::min(frames.size(), most_frames))) {
    text_ << "      ";
    add_frame(frame);
    text_ << '\n';
  }
  if (frames.size() > most_frames) text_ << "      and " << frames.size() - most_frames << " more frames\n";
  if (frames.empty()) text_ << "      (no stack was kept)\n";
}

void FaultReport::add_frame(record::Frame frame) noexcept {
  const ModuleId id = record::module_of(frame);
  const std::uint64_t value = record::value_of(frame);
  stack::Module* const module = stack::module_with_id(static_cast<std::uint16_t>(id));
  if (id == ModuleId::cut) {
    text_ << "(the stack is cut here)";
  } else if (id == ModuleId::label) {
    const record::Label& label = at(record::Ref<record::Label>{static_cast<std::uint32_t>(value)});
    text_.append_printable(shortened(record_view().text(label.function)));
    if (label.file.size != 0) {
      (text_ << " (").append_printable(record_view().text(label.file));
      if (label.line != 0) text_ << ':' << label.line;
      text_ << ')';
    }
  } else if (module == nullptr) {
    text_ << "generated code at 0x" << Hex{value};
  } else if (value == 0) {
    (text_ << "code in ").append_printable(module->file_name()) << " (--level summary keeps no stacks)";
  } else {
    stack::FunctionName name;
    stack::append_demangled(name, stack::symbol_at(*module, value));
    text_.append_printable(name.empty() ? "?" : shortened(name.view())) << " (";
    text_.append_printable(module->file_name()) << "+0x" << Hex{value - 1} << ')';
  }
}

void FaultReport::send() noexcept {
  const auto kept =
      g_kept_faults < kMostKeptFaults ? make<record::Fault>(arena::Need::essential) : record::Ref<record::Fault>{};
  if (kept) {
    ++g_kept_faults;
    fault_.summary = keep_text(summary_);
    at(kept) = fault_;
    shared::store(at(kept).kind, kind_);
  } else {
    ++header().losses.faults;
  }
  sys::write_to_stderr(text_.view());
}

void abort_host(ThreadState& thread) noexcept {
  leave(thread);
  std::abort();
}

void forget_faults_after_fork() noexcept {
  if (g_kept_faults == 0) return;
  for_each_in_record<record::Fault>([](record::Fault& fault) { fault.kind = record::FaultKind::none; });
  g_kept_faults = 0;
  header().losses.faults = 0;
}

}  // namespace nmt::track
