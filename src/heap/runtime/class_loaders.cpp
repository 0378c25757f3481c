#include "heap/runtime/class_loaders.h"

#include <fmt/core.h>

#include "heap/runtime/vm.h"
#include "heap/vm_error.h"

namespace nmt::heap {
namespace {

// Measured on HotSpot 8, as are the sizes of the objects below.
constexpr ClassCost kSmallClass{368, 0, 504};
constexpr ClassCost kAccessorClass{984, 2176, 536};
constexpr std::size_t kLoaderTables = 496;
constexpr std::size_t kWideLoaderTables = 792;  // without compressed pointers
constexpr std::size_t kAccessorTables = 848;
constexpr std::size_t kLoaderGarbage = 200;
constexpr std::chrono::microseconds kTimeToDefineClass{10};
static_assert(sizeof(Klass) <= kSmallClass.klass);

// References are numbered in the order of their fields.
constexpr std::size_t kLoaderNewestClass = 0;
constexpr std::size_t kLoaderTable = 1;
constexpr std::size_t kMirrorLoader = 0;
constexpr std::size_t kMirrorOlderClass = 1;
constexpr std::size_t kMirrorMetadata = 2;

// Adds numbered long fields, for those of the real class that play no part here.
std::vector<Field> padded(std::vector<Field> fields, std::size_t longs) {
  for (std::size_t index = 0; index < longs; ++index)
    fields.push_back({fmt::format("state{}", index), FieldType::int64});
  return fields;
}

}  // namespace

void ClassLoaders::load_known_classes() {
  using enum FieldType;
  const ObjectModel& model = vm_.model();
  known_ = {
      .bytes = &define(model.array_shape("[B", int8)),
      .chars = &define(model.array_shape("[C", character)),
      .objects = &define(model.array_shape("[Ljava/lang/Object;", reference)),
      .string = &define("java/lang/String", {{"value"}, {"hash", int32}}),
      .loader = &define("java/lang/ClassLoader", {{"newestClass"}, {"tables"}}),
      .mirror = &define("java/lang/Class", padded({{"klass", int64}, {"classLoader"}, {"olderClass"}, {"metadata"}},
                                                  vm_.sizes().compressed_oops ? 11 : 17)),
      .buffer = &define("java/nio/DirectByteBuffer", padded({{"address", int64}, {"cleaner"}}, 5)),
      .cleaner = &define("sun/misc/Cleaner", padded({{"thunk"}}, 3)),
      .deallocator = &define("java/nio/DirectByteBuffer$Deallocator", padded({}, 2)),
      .thread = &define("java/lang/Thread", padded({}, 45)),
  };
  loaded_shape_ = &shapes_.emplace_back(model.instance_shape("Loaded", {}));
}

const Klass& ClassLoaders::define(std::string name, std::vector<Field> fields) {
  return define(vm_.model().instance_shape(std::move(name), std::move(fields)));
}

const Klass& ClassLoaders::define(Shape shape) {
  const Shape& kept = shapes_.emplace_back(std::move(shape));
  std::byte* const memory = allocate_metadata(vm_.metaspace().boot_arena(), Metadata::klass, sizeof(Klass));
  return *new (memory) Klass{kept.layout, LoaderId::boot, &kept};
}

Object* ClassLoaders::make_loader(std::size_t classes) {
  return make_loader(classes, kSmallClass, vm_.sizes().compressed_oops ? kLoaderTables : kWideLoaderTables, false);
}

Object* ClassLoaders::make_accessor_loader() { return make_loader(1, kAccessorClass, kAccessorTables, true); }

Object* ClassLoaders::make_loader(std::size_t classes, const ClassCost& cost, std::size_t table_bytes,
                                  bool starts_tiny) {
  const Local loader{vm_.roots().frames, vm_.make(*known_.loader)};
  Object* const tables = vm_.make(*known_.bytes, table_bytes);
  vm_.store(loader.get(), kLoaderTable, tables);
  vm_.make(*known_.bytes, kLoaderGarbage);
  if (classes == 0) return loader.get();

  const Handle handle = vm_.roots().loaders.add(loader.get());
  arenas_[handle].starts_tiny = starts_tiny;
  ++count_;
  for (std::size_t index = 0; index < classes; ++index) add_class(loader, handle, cost);
  vm_.collector().work(classes * kTimeToDefineClass);
  return loader.get();
}

void ClassLoaders::add_class(const Local& loader, Handle handle, const ClassCost& cost) {
  Arena& arena = arenas_[handle];
  Local metadata{vm_.roots().frames, nullptr};
  std::size_t klass_size = cost.klass;
  if (vm_.has_perm_gen()) {
    metadata.set(vm_.make_permanent(*known_.bytes, cost.first_data + cost.more_data + cost.klass));
    klass_size = sizeof(Klass);
  } else {
    allocate_metadata(arena, Metadata::data, cost.first_data);
    allocate_metadata(arena, Metadata::data, cost.more_data);
  }
  const auto* const klass = new (allocate_metadata(arena, Metadata::klass, klass_size))
      Klass{loaded_shape_->layout, static_cast<LoaderId>(handle), loaded_shape_};

  Object* const mirror = vm_.make(*known_.mirror);
  write_at(address_of(mirror) + known_.mirror->shape->fields.front().offset, reinterpret_cast<std::uintptr_t>(klass));
  vm_.store(mirror, kMirrorLoader, loader.get());
  vm_.store(mirror, kMirrorOlderClass, vm_.load(loader.get(), kLoaderNewestClass));
  vm_.store(mirror, kMirrorMetadata, metadata.get());
  vm_.store(loader.get(), kLoaderNewestClass, mirror);
  vm_.roots().mirrors.add(mirror);
}

Object* ClassLoaders::newest_class_of(Object* object) const {
  const bool is_loader = object != nullptr && &vm_.model().klass_of(object) == known_.loader;
  return is_loader ? vm_.load(object, kLoaderNewestClass) : nullptr;
}

const Klass& ClassLoaders::klass_of_mirror(const Object* mirror) const {
  const std::byte* const field = address_of(mirror) + known_.mirror->shape->fields.front().offset;
  return *reinterpret_cast<const Klass*>(read_at<std::uintptr_t>(field));
}

std::byte* ClassLoaders::allocate_metadata(Arena& arena, Metadata kind, std::size_t size) {
  Metaspace& metaspace = vm_.metaspace();
  const auto allocate = [&] { return metaspace.allocate(arena, kind, size); };
  const auto expand_and_allocate = [&] {
    metaspace.raise_threshold();
    return allocate();
  };
  if (std::byte* memory = allocate()) return memory;

  const std::string reason = metaspace.why_full(kind);
  if (vm_.flags().cms_class_unloading && vm_.collector().request_cycle(reason)) {
    if (std::byte* memory = expand_and_allocate()) return memory;
  }
  vm_.collector().collect({Cause::metadata_threshold, reason});
  if (std::byte* memory = allocate()) return memory;
  if (std::byte* memory = expand_and_allocate()) return memory;
  vm_.collector().collect(
      {Cause::last_ditch, "Unloading classes did not make room. This last try clears soft references too.", true});
  if (std::byte* memory = allocate()) return memory;
  vm_.collector().take_turn();
  fail_metadata(kind);
}

void ClassLoaders::fail_metadata(Metadata kind) const {
  const Metaspace& metaspace = vm_.metaspace();
  throw VmError(metaspace.lacks_class_space(kind) ? Outcome::class_space : Outcome::metaspace,
                fmt::format("{} Of the {} committed, classes use {}; {} lies in free chunks of other sizes, and the "
                            "rest in the half-empty chunks of live class loaders ({}).",
                            metaspace.why_full(kind), readable(metaspace.committed()), readable(metaspace.used()),
                            readable(metaspace.free_chunk_bytes()), count_));
}

void ClassLoaders::unload_dead() {
  vm_.roots().loaders.drain([this](Handle handle) {
    vm_.metaspace().free(arenas_[handle]);
    --count_;
  });
  vm_.roots().mirrors.drain([](Handle /*handle*/) {});
  vm_.metaspace().after_unloading();
}

}  // namespace nmt::heap
