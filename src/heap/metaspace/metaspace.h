#pragma once

#include <array>
#include <optional>
#include <string>

#include "heap/flags/geometry.h"
#include "heap/memory/headroom.h"
#include "heap/metaspace/chunk_space.h"

namespace nmt::heap {

enum class Metadata { data, klass };

// The chunks of one class loader. They go back all at once, when it is unloaded.
struct Arena {
  struct Half {
    GcVector<ChunkSpace::Chunk> chunks;
    std::size_t left = 0;  // in the last chunk
  };

  bool starts_tiny = false;  // as a reflection loader does
  std::array<Half, 2> halves;
  std::size_t used = 0;
};

// Class metadata, as HotSpot 8 keeps it. MaxMetaspaceSize becomes the tracker's ceiling for `metaspace`.
class Metaspace {
 public:
  // `resident` is what the boot loader holds from the start.
  Metaspace(const JvmFlags& flags, bool has_class_space, std::size_t resident);
  Metaspace(const Metaspace&) = delete;
  ~Metaspace();

  // Null without compressed class pointers.
  const std::byte* class_base() const { return classes_ ? classes_->base() : nullptr; }
  Arena& boot_arena() { return boot_; }

  // Null when it would commit past the threshold or the limit. At most a medium chunk's worth.
  std::byte* allocate(Arena& arena, Metadata kind, std::size_t size);
  void raise_threshold();
  void free(Arena& arena);
  void after_unloading();

  std::size_t used() const { return used_; }
  std::size_t committed() const { return data_.committed() + (classes_ ? classes_->committed() : 0); }
  std::size_t free_chunk_bytes() const {
    return data_.free_chunk_bytes() + (classes_ ? classes_->free_chunk_bytes() : 0);
  }

  // About an allocation that has just failed.
  bool lacks_class_space(Metadata kind) const;
  std::string why_full(Metadata kind) const;

 private:
  ChunkSpace& space_of(std::size_t half) { return half == 0 ? data_ : classes_.value(); }
  bool add_chunk(Arena& arena, std::size_t half, std::size_t size, std::size_t may_commit);

  ChunkSpace data_;
  std::optional<ChunkSpace> classes_;
  Arena boot_;
  std::size_t used_ = 0;
  std::size_t limit_;
  std::size_t threshold_;
  Headroom headroom_;
};

}  // namespace nmt::heap
