#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>
#include <unordered_map>

#include "heap/runtime/vm.h"
#include "heap/simulation.h"

namespace nmt::heap {
namespace {

// Mutates a graph in the simulated heap, and a plain copy of it that no collector touches.
class MirroredGraph {
 public:
  MirroredGraph(const JvmFlags& flags, unsigned seed) : vm_(flags, {}), model_(vm_.model()), random_(seed) {
    using enum FieldType;
    ClassLoaders& classes = vm_.classes();
    kinds_ = {&classes.define("Pair", {{"left"}, {"right"}, {"id", int64}}),
              &classes.define("Mixed", {{"flag", boolean}, {"next"}, {"id", int64}, {"small", int16}, {"other"}}),
              &classes.define("Leaf", {{"id", int64}}), classes.known().objects, classes.known().bytes};
    vm_.roots().statics.extend(kRoots / 2);
    vm_.roots().jni.table.extend(kRoots / 4);
    locals_ = vm_.roots().frames.push_frame(kRoots / 4);
  }

  void mutate() {
    const std::size_t choice = below(10000);
    if (choice < 5500) return allocate();
    if (choice < 8000) return relink();
    if (choice < 9000) return set_root(below(kRoots), wander());
    if (choice < 9800) return tag();
    if (choice < 9990) return set_root(below(kRoots), {});
    if (choice < 9999) return vm_.sleep(std::chrono::milliseconds{10});
    if (below(3) == 0) vm_.system_gc("");
  }

  // The bytes that are reachable, or 0 if the two graphs differ in any way.
  std::size_t compare() {
    std::unordered_map<Id, Object*> seen{{0, nullptr}};
    std::vector<Found> pending;
    pending.reserve(kRoots);
    for (std::size_t index = 0; index < kRoots; ++index) pending.push_back(root(index));
    std::size_t bytes = 0;
    while (!pending.empty()) {
      const Found next = pending.back();
      pending.pop_back();
      const auto [known, is_new] = seen.emplace(next.id, next.object);
      if (known->second != next.object) return 0;
      if (!is_new) continue;
      if (next.object == nullptr || !is_intact(next)) return 0;
      bytes += model_.size_of(next.object);
      for (std::size_t slot = 0; slot < nodes_[next.id].targets.size(); ++slot) pending.push_back(follow(next, slot));
    }
    return bytes;
  }

  Vm& vm() { return vm_; }
  bool all_were_zeroed() const { return all_zeroed_; }

 private:
  using Id = std::size_t;  // 0 is null
  struct Node {
    const Klass* klass;
    std::size_t length;
    std::vector<Id> targets;
    bool is_written = false;
    std::uint32_t hash = 0;
    MarkWord::Lock lock = MarkWord::Lock::unlocked;
  };
  struct Found {
    Id id = 0;
    Object* object = nullptr;
  };
  static constexpr std::size_t kRoots = 4000;

  std::size_t below(std::size_t count) { return random_() % count; }

  Found root(std::size_t index) {
    if (index < kRoots / 2) return {root_ids_[index], vm_.roots().statics.get(index)};
    const std::size_t place = index % (kRoots / 4);
    return {root_ids_[index], index < kRoots * 3 / 4 ? vm_.roots().jni.table.get(place) : locals_[place]};
  }
  void set_root(std::size_t index, Found target) {
    root_ids_[index] = target.id;
    if (index < kRoots / 2) return vm_.roots().statics.set(index, target.object);
    if (index < kRoots * 3 / 4) return vm_.roots().jni.table.set(index % (kRoots / 4), target.object);
    locals_[index % (kRoots / 4)] = target.object;
  }

  Found follow(Found from, std::size_t slot) { return {nodes_[from.id].targets[slot], vm_.load(from.object, slot)}; }
  Found wander() {
    Found at = root(below(kRoots));
    while (at.id != 0 && !nodes_[at.id].targets.empty() && below(4) != 0) {
      const Found next = follow(at, below(nodes_[at.id].targets.size()));
      if (next.id == 0) break;
      at = next;
    }
    return at;
  }
  void link(Found holder, Found target) {
    if (holder.id == 0 || nodes_[holder.id].targets.empty()) return;
    const std::size_t slot = below(nodes_[holder.id].targets.size());
    nodes_[holder.id].targets[slot] = target.id;
    vm_.store(holder.object, slot, target.object);
  }

  // Moving a reference, and not only copying it, is what can hide an object from a concurrent mark.
  void relink() {
    const Found source = wander();
    if (source.id == 0 || nodes_[source.id].targets.empty()) return;
    const std::size_t slot = below(nodes_[source.id].targets.size());
    const Found moved = follow(source, slot);
    nodes_[source.id].targets[slot] = 0;
    vm_.store(source.object, slot, nullptr);
    link(wander(), moved);
  }

  void allocate() {
    const Klass& klass = *kinds_[below(kinds_.size())];
    std::size_t length = klass.layout.element_size == 0 ? 0 : below(klass.layout.has_references ? 6 : 3000);
    if (klass.layout.element_size != 0 && below(400) == 0) length = below(klass.layout.has_references ? 1500 : 150000);
    Object* const object = vm_.make(klass, length);
    const Found made{nodes_.size(), object};
    nodes_.push_back({&klass, length, std::vector<Id>(model_.slot_count(object))});

    for (std::size_t slot = 0; slot < nodes_.back().targets.size(); ++slot)
      all_zeroed_ &= vm_.load(object, slot) == nullptr;
    // Some arrays stay blank, and must still read as zeros after they have moved.
    if (!klass.layout.is_primitive_array() || below(2) == 0) write(made);
    link(made, wander());
    if (below(3) == 0) return set_root(below(kRoots), made);
    link(wander(), made);
  }

  void write(Found found) {
    if (std::exchange(nodes_[found.id].is_written, true)) return;
    const std::span<std::byte> data = data_of(found);
    all_zeroed_ &= std::string_view{reinterpret_cast<char*>(data.data()), data.size()}.find_first_not_of('\0') ==
                   std::string_view::npos;
    std::memcpy(data.data(), pattern_of(found.id), data.size());
  }

  void tag() {
    const Found found = wander();
    if (found.id == 0) return;
    Node& node = nodes_[found.id];
    node.hash = random_() & MarkWord::kMaxHash;
    node.lock = static_cast<MarkWord::Lock>(below(3));
    found.object->mark = found.object->mark.with_hash(node.hash).with_lock(node.lock);
  }

  std::span<std::byte> data_of(Found found) {
    const Node& node = nodes_[found.id];
    if (node.klass->layout.element_size == 0)
      return {address_of(found.object) + node.klass->shape->fields[0].offset, 8};
    return {model_.elements_of(found.object), node.klass->layout.has_references ? 0 : node.length};
  }
  static const std::uint32_t* pattern_of(Id id) {
    static const auto noise = [] {
      std::vector<std::uint32_t> words(100000);
      std::ranges::generate(words, std::mt19937{});
      return words;
    }();
    return &noise[id % (noise.size() / 2)];
  }

  bool is_intact(Found found) {
    const Node& node = nodes_[found.id];
    if (&model_.klass_of(found.object) != node.klass) return false;
    write(found);
    const std::span<std::byte> data = data_of(found);
    return model_.size_of(found.object) == ObjectModel::size_of(node.klass->layout, node.length) &&
           found.object->mark.hash() == node.hash && found.object->mark.lock() == node.lock &&
           std::memcmp(data.data(), pattern_of(found.id), data.size()) == 0;
  }

  Vm vm_;
  const ObjectModel& model_;
  std::mt19937 random_;
  std::vector<const Klass*> kinds_;
  std::vector<Node> nodes_{1};
  std::array<Id, kRoots> root_ids_{};
  std::span<Object*> locals_;
  bool all_zeroed_ = true;
};

}  // namespace

TEST_CASE("every collector preserves a random object graph under mutation", "[property]") {
  const std::string collector = GENERATE(from_range(kCollectorFlags));
  const std::string shape =
      GENERATE("-Xms12m -Xmx12m -Xmn3m", "-Xms4m -Xmx24m -XX:-UseCompressedOops -XX:MaxTenuringThreshold=1",
               "-Xms6m -Xmx6m -Xmn3m -XX:-UseCompressedClassPointers -XX:-UseTLAB -XX:PretenureSizeThreshold=20k");
  const unsigned seed = Catch::rngSeed() + 1;
  CAPTURE(collector, shape, seed);
  track::start_embedded("");
  MirroredGraph graph{flags_of(collector + ' ' + shape), seed};
  for (int round = 0; round < 20; ++round) {
    for (int step = 0; step < 10000; ++step) graph.mutate();
    REQUIRE(graph.compare() != 0);
  }
  CHECK(graph.all_were_zeroed());

  const RunResult result{.collections = graph.vm().finish()};
  CHECK(result.count(CollectionKind::young) > 0);
  CHECK(result.count(CollectionKind::full) > 0);
  CHECK((result.count(CollectionKind::cms_cycle) > 0) == (graph.vm().flags().collector() == CollectorKind::cms));

  // Within four full collections each collector closes every hole, and then nothing dead may be left.
  std::size_t least_used = SIZE_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    graph.vm().system_gc("");
    least_used = std::min(least_used, graph.vm().occupancy().heap());
  }
  CHECK(least_used == graph.compare());
}

}  // namespace nmt::heap
