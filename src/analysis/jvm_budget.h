// How much a JVM may come to hold under its flags, and whether its container has that much.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/profile.h"

namespace nmt::analysis {

struct JvmBudget {
  struct Item {
    std::string_view name;  // a category, "class_space" or "other"
    std::int64_t bytes = 0;
    std::string_view flag;  // empty where the JVM has none
    std::optional<std::int64_t> flag_bytes;
    std::optional<std::int64_t> ceiling_bytes;  // nmt's own, if it refuses or aborts

    // The lower of the two.
    std::optional<std::int64_t> bound() const;
    // What it is counted as in the sum: its bound, or what it holds where that is more or there is none.
    std::int64_t needed() const { return std::max(bytes, bound().value_or(0)); }
  };

  std::string release;
  std::int64_t version = 0;
  std::string collector;
  std::int64_t threads = 0;
  std::int64_t stack_bytes = 0;  // -Xss

  // `thread.flag_bytes` is the sum of the stacks' true sizes, which not all take from -Xss.
  Item heap, direct, metaspace, thread, code;
  Item class_space;  // a part of metaspace
  Item other;        // every other category, the tracker too
  std::optional<std::int64_t> container_bytes;

  // Those that add up to the whole.
  std::vector<const Item*> parts() const { return {&heap, &direct, &metaspace, &thread, &code, &other}; }
  std::int64_t held() const;
  std::int64_t needed() const;
  // Nothing without a container's limit.
  std::optional<bool> fits() const;
};

// Whether the process ran a JVM that nmt knows, at least until that had set up its heap.
bool is_jvm(const Profile& profile);

// Nothing for any other process.
std::optional<JvmBudget> jvm_budget(const Profile& profile);

}  // namespace nmt::analysis
