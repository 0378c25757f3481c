// The most memory that a JVM can take under given flags.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "heap/flags/geometry.h"
#include "record/category.h"

namespace nmt::heap::fit {

using record::Category;

// What flags do not say about a program and where it runs.
struct Deployment {
  std::size_t container = 0;
  std::optional<std::size_t> cpus;
  std::optional<std::size_t> threads;
  std::map<Category, std::size_t> needs;  // measured or stated
};

inline constexpr std::size_t kAssumedCpus = 4;
inline constexpr std::size_t kAssumedThreads = 50;
inline constexpr std::size_t kAssumedMetaspace = 128 * kMiB;

// Where a figure comes from. Only the first two are enforced by the JVM.
enum class Basis { flag, jvm_default, estimate, given, assumed };

struct Part {
  Category category;
  std::size_t worst = 0;
  std::size_t usual = 0;  // what it takes in any case, once the program has warmed up
  Basis basis = Basis::estimate;
  std::string source;  // in words
  std::optional<std::size_t> limit;
};

struct Footprint {
  CollectorKind collector{};
  std::size_t cpus = 0;
  std::size_t thread_stack = 0;
  std::size_t touched_heap = 0;  // at start-up
  std::vector<Part> parts;

  const Part& part(Category category) const;
  std::size_t worst() const;
};

Footprint footprint_of(const JvmFlags& flags, const Deployment& deployment);

// Its name in JSON.
std::string_view name_of(Basis basis);
inline std::string_view name_of(Category category) { return record::kBuiltInCategories.at(record::index_of(category)); }

}  // namespace nmt::heap::fit
