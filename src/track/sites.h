// The record's tree of stacks, and the sites on it. Any thread adds to it without a lock.
#pragma once

#include <span>

#include "base/fixed_list.h"
#include "record/layout.h"

namespace nmt::track {

// Innermost first, with room for the mark of a cut.
using Frames = FixedList<record::Frame, record::kMaxFrames + 1>;

// One thread's way down the tree. It remembers its last stack, as the next one mostly starts the same.
class TreePath {
 public:
  // None when there are no frames, or the record is full.
  record::Ref<record::Node> find_or_add(std::span<const record::Frame> frames) noexcept;

 private:
  struct Step {
    record::Frame frame;
    record::Ref<record::Node> node;
  };
  FixedList<Step, record::kMaxFrames + 1> steps_;
};

void start_sites() noexcept;

// Never fails: with no stack or no room, the answer is the category's site without a stack.
record::SiteId site_for(record::Ref<record::Node> stack, record::Category category, record::Source source) noexcept;

// Whether an id from a header that may be damaged names a site of blocks.
bool is_block_site(record::SiteId id) noexcept;

}  // namespace nmt::track
