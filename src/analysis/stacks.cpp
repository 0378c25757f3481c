#include "analysis/stacks.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "process/files.h"
#include "symbols/names.h"

namespace nmt::analysis {
namespace {

bool is_allocator(const Frame* frame) { return frame->function.starts_with("operator new"); }

// These allocate on behalf of their callers: strdup, fopen, operator new.
bool is_runtime_library(std::string_view name) {
  return name.starts_with("libc.so") || name.starts_with("libstdc++.so") || name.starts_with("libc++");
}

}  // namespace

std::string Frame::name() const {
  if (!function.empty()) return function;
  return fmt::format("{}{}{:#x}", module, module.empty() ? "" : "+", record::value_of(raw));
}

bool Frame::is_standard_library() const {
  if (module.starts_with("libstdc++.so") || file.find("/include/c++/") != std::string::npos) return true;
  if (file.starts_with("/rustc/")) return true;
  const std::string plain = symbols::short_name(function);
  return plain.starts_with("std::") || plain.starts_with("__gnu_cxx::");
}

Stacks::Stacks(std::vector<Module> modules, std::shared_ptr<symbols::Symbolizer> symbolizer)
    : modules_(std::move(modules)), symbolizer_(std::move(symbolizer)), asked_(modules_.size()) {}

StackId Stacks::add(record::Frame frame, StackId caller) {
  nodes_.push_back({frame, caller});
  return static_cast<StackId>(nodes_.size());
}

StackId Stacks::add_named(std::span<const symbols::Location> locations) {
  StackId stack = StackId::none;
  for (const symbols::Location& location : locations | std::views::reverse) {
    const std::size_t hash = std::hash<std::string>{}(location.function + '\n' + location.file) + location.line;
    const record::Frame frame = record::make_frame(record::ModuleId::label, hash >> 16 ^ location.line);
    given_.try_emplace(frame, 1, location);
    const auto same = [&](const Node& node) { return node.frame == frame && node.caller == stack; };
    const auto known = std::ranges::find_if(nodes_, same);
    stack = known != nodes_.end() ? static_cast<StackId>(known - nodes_.begin() + 1) : add(frame, stack);
  }
  return stack;
}

const Module* Stacks::module_of(record::Frame frame) const {
  const std::size_t index = static_cast<std::size_t>(record::module_of(frame)) - 1;
  return index < modules_.size() ? &modules_[index] : nullptr;
}

std::vector<symbols::Location> Stacks::locate(record::Frame frame) const {
  const auto given = given_.find(frame);
  std::vector<symbols::Location> known = given != given_.end() ? given->second : std::vector<symbols::Location>{};
  const Module* module = module_of(frame);
  // Without a line the record's names may be all that a stripped binary gave, and this machine may know more.
  if (module == nullptr || !symbolizer_ || (!known.empty() && known.front().line != 0)) return known;
  if (known.empty()) asked_[module - modules_.data()] = true;
  // The call is just before the return address.
  std::vector<symbols::Location> found = symbolizer_->locate(module->binary, record::value_of(frame) - 1);
  return found.empty() ? known : found;
}

std::span<const Frame> Stacks::resolve(record::Frame frame) const {
  std::vector<Frame>& frames = resolved_[frame];
  if (!frames.empty()) return frames;
  const Module* module = module_of(frame);
  const std::string module_name{module != nullptr ? process::base_name(module->binary.path) : ""};
  for (symbols::Location& location : locate(frame)) {
    frames.push_back({std::move(location.function), module_name, std::move(location.file), location.line, frame, true});
  }
  if (frames.empty()) frames.push_back({.module = module_name, .raw = frame});
  frames.back().inlined = false;
  if (frames.back().is_cut()) frames.back().function = "[stack cut]";
  return frames;
}

bool Stacks::was_looked_up(record::Frame frame) const {
  const Module* module = module_of(frame);
  return given_.contains(frame) || (module != nullptr && symbolizer_ &&
                                    symbolizer_->availability(module->binary) == symbols::Availability::found);
}

Stack Stacks::frames(StackId stack) const {
  Stack frames;
  for (; stack != StackId::none; stack = node(stack).caller) {
    const record::Frame frame = node(stack).frame;
    const bool names_only_a_library = record::value_of(frame) == 0 && record::module_of(frame) != record::ModuleId::cut;
    if (names_only_a_library) continue;
    for (const Frame& named : resolve(frame)) {
      if (!frames.empty() || !is_allocator(&named)) frames.push_back(&named);
    }
  }
  return frames;
}

std::string_view Stacks::library(StackId stack) const {
  std::string_view innermost;
  for (; stack != StackId::none; stack = node(stack).caller) {
    const Module* module = module_of(node(stack).frame);
    if (module == nullptr) continue;
    const std::string_view name = process::base_name(module->binary.path);
    if (!is_runtime_library(name)) return name;
    if (innermost.empty()) innermost = name;
  }
  return innermost;
}

std::vector<std::string> Stacks::symbol_problems() const {
  std::vector<std::string> problems;
  for (std::size_t i = 0; i < modules_.size(); ++i) {
    const symbols::Binary& binary = modules_[i].binary;
    if (!asked_[i] || !binary.path.starts_with('/')) continue;
    const symbols::Availability availability = symbolizer_->availability(binary);
    if (availability == symbols::Availability::found) continue;
    const char* why = availability == symbols::Availability::changed ? "has changed since the process loaded it"
                                                                     : "is not on this machine, or cannot be read";
    problems.push_back(fmt::format("{} {}, so its frames have no names", binary.path, why));
  }
  return problems;
}

}  // namespace nmt::analysis
