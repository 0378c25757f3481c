// All stacks of one record, as a tree. Names are looked up only for the frames that someone asks about, once each.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "record/layout.h"
#include "symbols/symbolizer.h"

namespace nmt::analysis {

struct Module {
  symbols::Binary binary;
  std::uint64_t bias = 0;  // of the latest load
  bool is_program = false;
};

// Text is from the host: it can hold anything, and is empty when unknown.
struct Frame {
  std::string function;
  std::string module;  // the file's name, as in libz.so.1
  std::string file;
  std::uint32_t line = 0;
  record::Frame raw{};   // module and return address; inlined frames share it with the function that holds them
  bool inlined = false;  // into the next frame

  // The mark that ends a stack whose outer frames were not kept.
  bool is_cut() const { return record::module_of(raw) == record::ModuleId::cut; }
  // The function, or else "libz.so.1+0x1a2b". Never empty.
  std::string name() const;
  bool is_standard_library() const;  // of C++ or Rust
};

// Innermost first. Frames live as long as their Stacks, and one place in the code is always the same Frame.
using Stack = std::vector<const Frame*>;

enum class StackId : std::uint32_t { none = 0 };

// Not for use by two threads at once.
class Stacks {
 public:
  struct Node {
    record::Frame frame;
    StackId caller;  // always a lower id
  };

  Stacks() = default;
  Stacks(std::vector<Module> modules, std::shared_ptr<symbols::Symbolizer> symbolizer);

  StackId add(record::Frame frame, StackId caller);
  // Adds a name that the record itself has for a frame; inlined functions come first.
  void name(record::Frame frame, symbols::Location location) { given_[frame].push_back(std::move(location)); }
  // A whole stack of named frames, innermost first. Equal outer frames are shared with earlier calls.
  StackId add_named(std::span<const symbols::Location> locations);

  // What a user sees: from the allocator's caller outward, inlined frames included. Empty at summary level.
  Stack frames(StackId stack) const;
  // The file name of the innermost library that is not the C or C++ runtime, at both levels. Looks up no names.
  std::string_view library(StackId stack) const;

  // The tree itself, for work on many stacks that needs few names. Ids run from 1 to size().
  std::size_t size() const { return nodes_.size(); }
  const Node& node(StackId stack) const { return nodes_[static_cast<std::size_t>(stack) - 1]; }
  // The one or more frames that a return address stands for, innermost first.
  std::span<const Frame> resolve(record::Frame frame) const;

  // Module i has ModuleId i + 1.
  const std::vector<Module>& modules() const { return modules_; }
  const Module* module_of(record::Frame frame) const;

  // False if the frame's binary is gone or was rebuilt, and the record has no names for it either.
  bool was_looked_up(record::Frame frame) const;
  // In words: the files that names were wanted from so far, and that are gone or were rebuilt.
  std::vector<std::string> symbol_problems() const;

 private:
  std::vector<symbols::Location> locate(record::Frame frame) const;

  std::vector<Module> modules_;
  std::vector<Node> nodes_;
  std::shared_ptr<symbols::Symbolizer> symbolizer_;
  std::unordered_map<record::Frame, std::vector<symbols::Location>> given_;
  mutable std::unordered_map<record::Frame, std::vector<Frame>> resolved_;
  mutable std::vector<bool> asked_;  // for each module
};

}  // namespace nmt::analysis
