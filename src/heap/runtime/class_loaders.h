#pragma once

#include <deque>

#include "heap/metaspace/metaspace.h"
#include "heap/object/klass.h"
#include "heap/roots/frame_stack.h"
#include "heap/roots/root_table.h"

namespace nmt::heap {

class Vm;

// What defining a class costs in metaspace.
struct ClassCost {
  std::size_t first_data;
  std::size_t more_data;
  std::size_t klass;
};

// The classes that the runtime itself uses.
struct KnownClasses {
  const Klass* bytes;
  const Klass* chars;
  const Klass* objects;
  const Klass* string;
  const Klass* loader;
  const Klass* mirror;
  const Klass* buffer;
  const Klass* cleaner;
  const Klass* deallocator;
  const Klass* thread;
};

// A loader and its classes' Class objects refer to each other, and an instance keeps its loader alive, so they are
// unloaded together once none of them is reachable.
class ClassLoaders {
 public:
  explicit ClassLoaders(Vm& vm) : vm_(vm) {}

  void load_known_classes();
  const KnownClasses& known() const { return known_; }
  // In the boot loader, for good.
  const Klass& define(std::string name, std::vector<Field> fields);

  // With that many classes of one empty method each.
  Object* make_loader(std::size_t classes);
  // The loader of a generated reflection accessor.
  Object* make_accessor_loader();

  // The loader's newest Class object, or null if it has none or `object` is no loader.
  Object* newest_class_of(Object* object) const;
  const Klass& klass_of_mirror(const Object* mirror) const;

  void unload_dead();
  std::size_t count() const { return count_; }

 private:
  const Klass& define(Shape shape);
  Object* make_loader(std::size_t classes, const ClassCost& cost, std::size_t table_bytes, bool starts_tiny);
  void add_class(const Local& loader, Handle handle, const ClassCost& cost);
  std::byte* allocate_metadata(Arena& arena, Metadata kind, std::size_t size);
  [[noreturn]] void fail_metadata(Metadata kind) const;

  Vm& vm_;
  std::deque<Shape, GcAllocator<Shape>> shapes_;
  const Shape* loaded_shape_ = nullptr;
  KnownClasses known_{};
  ByHandle<Arena> arenas_;
  std::size_t count_ = 0;
};

}  // namespace nmt::heap
