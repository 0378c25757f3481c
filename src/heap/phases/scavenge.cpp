#include "heap/phases/scavenge.h"

#include <algorithm>

namespace nmt::heap {
namespace {

constexpr std::size_t kSurvivorBuffer = 32 * kKiB;
constexpr std::size_t kPromotionBuffer = 8 * kKiB;
constexpr std::size_t kBufferFiller = 16;
constexpr std::size_t kSmallestSharedCopy = 256;
constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kBytesPerTask = 128 * kKiB;
constexpr std::size_t kPrefetchDistance = 12;

// A piece of a space that small objects are copied into. Its unused tail is lost.
class CopyBuffer {
 public:
  explicit CopyBuffer(std::size_t capacity) : capacity_(capacity) {}

  template <class Source>
  std::byte* allocate(std::size_t size, Source&& source) {
    if (size > left_) {
      if (exhausted_) return nullptr;
      if (size > capacity_ / 2) return source(size);
      top_ = source(capacity_);
      exhausted_ = top_ == nullptr;
      left_ = exhausted_ ? 0 : capacity_ - kBufferFiller;
      if (exhausted_) return nullptr;
    }
    left_ -= size;
    return std::exchange(top_, top_ + size);
  }

 private:
  std::size_t capacity_;
  std::byte* top_ = nullptr;
  std::size_t left_ = 0;
  bool exhausted_ = false;
};

// One thread decides where objects go, which keeps runs repeatable. The workers then write the copies.
class SharedCopies {
 public:
  struct Copy {
    const Object* object;
    MarkWord mark;
    const Layout* layout;
    std::size_t size;
    std::byte* to;
  };

  void add(const Copy& copy) {
    copies_.push_back(copy);
    unassigned_ += copy.mark.is_blank() ? kCacheLine : copy.size;
    if (unassigned_ >= kBytesPerTask) end_task();
  }

  void run(Workers& workers) {
    if (unassigned_ != 0) end_task();
    workers.run(task_starts_.size() - 1, [this](std::size_t task) {
      for (std::size_t index = task_starts_[task]; index < task_starts_[task + 1]; ++index) {
        const Copy& copy = copies_[index];
        ObjectModel::move(copy.object, copy.mark, *copy.layout, copy.size, copy.to);
      }
    });
  }

 private:
  void end_task() {
    task_starts_.push_back(copies_.size());
    unassigned_ = 0;
  }

  GcVector<Copy> copies_;
  GcVector<std::size_t> task_starts_{0};
  std::size_t unassigned_ = 0;
};

class Scavenger {
 public:
  Scavenger(const World& world, CopyStyle style, unsigned tenuring_threshold)
      : world_(world),
        heap_(world.heap),
        model_(heap_.model()),
        to_(heap_.to()),
        buffered_(style == CopyStyle::buffered),
        shares_copies_(buffered_ && world.workers.count() > 1),
        threshold_(tenuring_threshold),
        survivor_buffer_(buffered_ ? kSurvivorBuffer : 0),
        promotion_buffer_(buffered_ ? kPromotionBuffer : 0) {}

  Scavenge run() {
    copy_from_roots();
    shared_.run(world_.workers);
    if (auto& claims = heap_.old().claims) claims->release();
    for (WeakPool* pool : world_.roots.weak()) update_weak(*pool);
    for (RootTable* table : world_.roots.tables()) table->clean(heap_.old().space.bottom());
    for (const auto& [object, mark] : stayed_) object->mark = mark;
    if (!result_.failed()) {
      heap_.eden().clear();
      heap_.from().clear();
    }
    heap_.swap_survivors();
    return result_;
  }

 private:
  void copy_from_roots() {
    Roots& roots = world_.roots;
    const std::array strong{&roots.jni.table, &roots.constants.table, &roots.soft.table, &roots.statics};
    if (buffered_) std::for_each(strong.rbegin(), strong.rend(), [this](RootTable* table) { copy_from(*table); });
    copy_from(roots.frames.words());
    copy_from(roots.loaders.table);
    copy_from(roots.mirrors.table);
    if (!buffered_) std::ranges::for_each(strong, [this](RootTable* table) { copy_from(*table); });
    heap_.old().young_references.filter([this](Slot slot) { return update(slot); });
    drain();
    copy_cleaners();
  }

  // Cleaners form one long list, so they come last. HotSpot looks for dead buffers only through the Cleaners that stay
  // young: one that is promoted keeps its buffer until old is collected.
  void copy_cleaners() {
    Roots& roots = world_.roots;
    copy_from(roots.cleaners);
    drain();
    for (const std::span<Object*> run : roots.buffers.table.dirty_runs()) {
      for (Object*& buffer : run) {
        const auto index = static_cast<std::size_t>(&buffer - roots.buffers.table.entries().data());
        if (is_collected(buffer) && heap_.is_old(roots.cleaners.get(index))) buffer = evacuate(buffer);
      }
    }
    drain();
  }

  void copy_from(RootTable& table) {
    const auto runs = table.dirty_runs();
    std::for_each(runs.rbegin(), runs.rend(), [this](std::span<Object*> run) { copy_from(run); });
  }

  void copy_from(std::span<Object*> entries) {
    const auto at = [&](std::size_t step) -> Object*& { return entries[buffered_ ? entries.size() - 1 - step : step]; };
    for (std::size_t step = 0; step < entries.size(); ++step) {
      if (step + kPrefetchDistance < entries.size()) __builtin_prefetch(at(step + kPrefetchDistance));
      Object*& entry = at(step);
      if (!is_collected(entry)) continue;
      entry = evacuate(entry);
      if (buffered_) drain();
    }
  }

  // True if the slot still leads into the young generation.
  bool update(Slot slot) {
    Object* target = model_.load(slot);
    if (is_collected(target)) {
      target = evacuate(target);
      model_.store(slot, target);
    }
    return heap_.is_young(target);
  }

  void drain() {
    while (!unscanned_.empty()) {
      if (buffered_) {
        Object* const object = unscanned_.back();
        unscanned_.pop_back();
        scan(object);
      } else {
        scanning_.clear();
        scanning_.swap(unscanned_);
        for (Object* const object : scanning_) scan(object);
      }
    }
  }

  void scan(Object* object) {
    const bool promoted = heap_.is_old(object);
    model_.for_each_slot(object, model_.klass_of(object).layout, [&](Slot slot) {
      if (update(slot) && promoted) heap_.old().young_references.record(slot);
    });
  }

  bool is_collected(const Object* object) const {
    return heap_.is_young(object) && (address_of(object) < to_.bottom() || address_of(object) >= to_.top());
  }

  Object* evacuate(Object* object) {
    MarkWord mark = object->mark;
    if (mark.is_forwarded()) return mark.forwardee();
    const Layout& layout = model_.klass_of(object).layout;
    const std::size_t size = model_.size_of(object, layout);

    std::byte* place = mark.age() < threshold_ ? place_in_survivor(size) : nullptr;
    if (place != nullptr) {
      mark = mark.with_age(mark.age() + 1);
      result_.ages[mark.age()] += size;
    } else {
      place = promotion_buffer_.allocate(size, [&](std::size_t bytes) { return heap_.old().promote(bytes); });
    }
    Object* const copy = place != nullptr ? copy_to(place, object, mark, layout, size) : leave_in_place(object, size);
    object->mark = MarkWord::forwarding_to(copy);
    if (layout.has_references) unscanned_.push_back(copy);
    return copy;
  }

  std::byte* place_in_survivor(std::size_t size) {
    std::byte* const place = survivor_buffer_.allocate(size, [&](std::size_t bytes) { return to_.allocate(bytes); });
    if (place == nullptr) result_.overflowed = true;
    return place;
  }

  Object* copy_to(std::byte* place, const Object* object, MarkWord mark, const Layout& layout, std::size_t size) {
    if (shares_copies_ && size >= kSmallestSharedCopy && !layout.has_references) {
      shared_.add({object, mark, &layout, size, place});
    } else {
      __builtin_prefetch(place + size, 1);
      ObjectModel::move(object, mark, layout, size, place);
    }
    return object_at(place);
  }

  Object* leave_in_place(Object* object, std::size_t size) {
    if (!result_.failed()) result_.refused_size = size;
    stayed_.emplace_back(object, object->mark);
    return object;
  }

  void update_weak(WeakPool& pool) {
    for (const std::span<Object*> run : pool.table.dirty_runs()) {
      for (Object*& entry : run) {
        if (!is_collected(entry)) continue;
        if (entry->mark.is_forwarded()) {
          entry = entry->mark.forwardee();
        } else {
          pool.clear_entry(entry);
        }
      }
    }
  }

  const World& world_;
  Heap& heap_;
  const ObjectModel model_;
  Space& to_;
  const bool buffered_;
  const bool shares_copies_;
  const unsigned threshold_;
  CopyBuffer survivor_buffer_;
  CopyBuffer promotion_buffer_;
  SharedCopies shared_;
  GcVector<Object*> unscanned_;
  GcVector<Object*> scanning_;
  GcVector<std::pair<Object*, MarkWord>> stayed_;
  Scavenge result_;
};

}  // namespace

Scavenge scavenge(const World& world, CopyStyle style, unsigned tenuring_threshold) {
  return Scavenger{world, style, tenuring_threshold}.run();
}

}  // namespace nmt::heap
