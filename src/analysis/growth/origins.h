// The line of code that a site's memory is for. malloc's caller is often only a helper: xmalloc, strdup, a
// std::vector, the JDK. Sites with one origin are one leak, however many ways lead to it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/profile.h"

namespace nmt::analysis {

// Where a stack passes through its origin.
struct Origin {
  const Frame* frame = nullptr;  // none if no stack was kept
  StackId node = StackId::none;
};

class Origins {
 public:
  explicit Origins(const Stacks& stacks) : stacks_(stacks) {}

  Origin of(const Site& site);
  // The frame that called it, if any.
  const Frame* caller_of(const Origin& origin) const;

  // The sites that have one origin, category and source. A site without a stack stands alone.
  std::vector<std::vector<const Site*>> group(const std::vector<const Site*>& sites);

 private:
  const Frame* first_own_frame(record::Frame address);
  Origin first_own(StackId stack);
  // The native code that called Python's C API, if `origin` is inside that; `origin` itself if it is not Python's.
  std::optional<Origin> extension_behind(Origin origin);

  const Stacks& stacks_;
  std::unordered_map<record::Frame, const Frame*> own_frames_;
};

// Whether the name suggests a function that hands out memory for any purpose.
bool sounds_like_an_allocator(const Frame& frame);

}  // namespace nmt::analysis
