// A workload script, parsed. docs/heap-scripts.md describes the language.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heap/object/klass.h"

namespace nmt::heap {

enum class Verb : std::uint8_t {
  bytes,
  object,
  array,
  chain,
  tree,
  link,
  direct,
  loader,
  instance,
  mirror,
  intern,
  intern_next,
  literal,
  reflect,
  unsafe,
  free,
  thread,
  join,
  recurse,
  clear,
  drop,
  gc,
  sleep,
  repeat,
  end,
};

// A number, or the bounds of a draw.
struct Amount {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};

enum class PoolKind : std::uint8_t { statics, jni, list };

struct PoolDeclaration {
  PoolKind kind;
  std::size_t slots;
};

struct ClassDeclaration {
  std::string name;
  std::vector<Field> fields;
};

// Pools and classes are known by their place in the script's lists.
struct Statement {
  Verb verb{};
  Amount amount;
  std::optional<Amount> holding;      // recurse
  std::optional<std::uint32_t> into;  // also link's second pool, and drop's
  std::uint32_t pool = 0;
  std::uint32_t klass = 0;
  std::uint32_t partner = 0;  // repeat and end: the place of the other one
  std::uint32_t line = 0;
};

struct Script {
  std::vector<PoolDeclaration> pools;
  std::vector<ClassDeclaration> classes;
  std::vector<Statement> statements;  // every loop has a step in it, and runs at least once
};

// Throws InputError, as in "NAME:LINE: what is wrong".
Script parse_script(std::string_view saved, std::string_view name);

}  // namespace nmt::heap
