// The VM's tables that hold objects weakly or softly.
#pragma once

#include <chrono>
#include <optional>
#include <unordered_map>

#include "heap/roots/root_table.h"

namespace nmt::heap {

class Vm;

template <class Value>
using ByNumber = std::unordered_map<std::uint64_t, Value, std::hash<std::uint64_t>, std::equal_to<>,
                                    GcAllocator<std::pair<const std::uint64_t, Value>>>;

// String.valueOf(number).intern(). The table keeps no string alive.
class StringTable {
 public:
  explicit StringTable(Vm& vm) : vm_(vm) {}

  Object* intern(std::uint64_t number);
  // A string in a class's constant pool, which stays for good.
  Object* literal(std::uint64_t number);
  void forget_dead();

 private:
  struct Entry {
    Handle string{};
    bool is_literal = false;
  };

  Object* make_string(std::uint64_t number, bool permanent);

  Vm& vm_;
  ByNumber<Entry> entries_;
  ByHandle<std::uint64_t> numbers_;
};

// Method.invoke. After 15 calls it generates an accessor class in a loader of its own, held by a soft reference.
class Reflection {
 public:
  explicit Reflection(Vm& vm) : vm_(vm) {}

  void invoke(std::uint64_t method);
  // Drops the accessors that have not been called for longer than that, or with no limit all.
  void clear_unused_for(std::optional<std::chrono::microseconds> time);

 private:
  struct Method {
    std::size_t calls = 0;
    std::optional<Handle> accessor;
    std::chrono::microseconds last_call{};
  };

  Vm& vm_;
  ByNumber<Method> methods_;
};

}  // namespace nmt::heap
