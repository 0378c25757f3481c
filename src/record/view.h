// Bounds-checked access to a record, whether it is the host's own, a live one, or a file from anywhere.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "base/shared.h"
#include "record/layout.h"

namespace nmt::record {

class View {
 public:
  // `bytes` must be aligned to 64, and hold at least a Header.
  explicit View(std::span<const std::byte> bytes) noexcept : bytes_(bytes) {}

  const Header& header() const noexcept { return *reinterpret_cast<const Header*>(bytes_.data()); }
  std::size_t used_bytes() const noexcept {
    return std::min<std::size_t>(shared::load(header().used_bytes), bytes_.size());
  }

  // Empty unless all `count` objects lie within the chunks.
  template <class T>
  std::span<const T> array(Ref<T> first, std::size_t count) const noexcept {
    const std::size_t used = used_bytes();
    const bool fits = first.offset >= sizeof(Header) && first.offset % alignof(T) == 0 && first.offset <= used &&
                      count <= (used - first.offset) / sizeof(T);
    if (!fits) return {};
    return {reinterpret_cast<const T*>(bytes_.data() + first.offset), count};
  }

  template <class T>
  const T* find(Ref<T> ref) const noexcept {
    return array(ref, 1).data();
  }
  const Site* find(SiteId id) const noexcept { return find(ref_of(id)); }

  std::string_view text(Text text) const noexcept {
    const auto characters = array(text.start, text.size);
    return {characters.data(), characters.size()};
  }

  template <class T>
  Ref<T> ref(const T& object) const noexcept {
    return {static_cast<std::uint32_t>(reinterpret_cast<const std::byte*>(&object) - bytes_.data())};
  }

  // Visits every T in the order of their offsets, unpublished ones too. False if the chain of chunks is broken.
  template <class T, class Visit>
  bool for_each(Visit&& visit) const {
    const std::size_t used = used_bytes();
    for (std::size_t offset = sizeof(Header); offset < used;) {
      const Chunk* chunk = find(Ref<Chunk>{static_cast<std::uint32_t>(offset)});
      if (chunk == nullptr || chunk->bytes < sizeof(Chunk) || chunk->bytes % sizeof(Chunk) != 0) return false;
      if (chunk->kind == T::kKind) {
        const std::size_t taken = std::clamp<std::size_t>(shared::load(chunk->taken), sizeof(Chunk), chunk->bytes);
        const Ref<T> first{static_cast<std::uint32_t>(offset + sizeof(Chunk))};
        for (const T& object : array(first, (taken - sizeof(Chunk)) / sizeof(T))) visit(object);
      }
      offset += chunk->bytes;
    }
    return true;
  }

 private:
  std::span<const std::byte> bytes_;
};

}  // namespace nmt::record
