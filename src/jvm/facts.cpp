#include "jvm/facts.h"

#include "base/fixed_text.h"
#include "jvm/layout.h"
#include "jvm/vm_structs.h"
#include "track/arena.h"

namespace nmt::jvm {
namespace {

constexpr std::array<std::string_view, 6> kSizeFlags{"MaxHeapSize",           "MaxDirectMemorySize",
                                                     "MaxMetaspaceSize",      "CompressedClassSpaceSize",
                                                     "ReservedCodeCacheSize", "ThreadStackSize"};

struct Collector {
  std::string_view flag;
  std::string_view name;
};
constexpr std::array kCollectors{
    Collector{"UseG1GC", "G1"}, Collector{"UseParallelGC", "Parallel"},     Collector{"UseConcMarkSweepGC", "CMS"},
    Collector{"UseZGC", "ZGC"}, Collector{"UseShenandoahGC", "Shenandoah"}, Collector{"UseEpsilonGC", "Epsilon"}};

void add_number(std::string_view name, std::uint64_t value) noexcept {
  FixedText<63> key;
  FixedText<31> text;
  track::add_fact((key << "jvm." << name).view(), (text << value).view());
}

}  // namespace

// Java 8 turns on no flag when it falls back on Serial.
std::string_view collector_name(VmStructs& vm) noexcept {
  for (const Collector& collector : kCollectors) {
    if (is_on(vm.flag(collector.flag))) return collector.name;
  }
  return "Serial";
}

void publish_facts(const stack::Module& libjvm) noexcept {
  VmStructs vm{libjvm};
  for (const std::string_view name : kSizeFlags) {
    if (const Address value = vm.flag(name)) add_number(name, read<std::uint64_t>(value));
  }
  track::add_fact("jvm.collector", collector_name(vm));
  track::add_fact("jvm.release", vm_release());
  add_number("version", g_layout.java_version);
}

}  // namespace nmt::jvm
