#include "heap/metaspace/metaspace.h"

#include <fmt/core.h>

#include <algorithm>

#include "heap/input_error.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kNoLimit = round_down(SIZE_MAX, kPage);
constexpr std::size_t kChunkHeader = 40;
constexpr std::size_t kSmallChunksPerLoader = 4;
constexpr std::size_t kFirstDataRegion = 8 * kMiB;
constexpr std::size_t kLaterDataRegions = 2 * kMiB;
constexpr std::size_t kMinExpansion = 332 * kKiB;
constexpr std::size_t kMinFreePercent = 40;
constexpr std::size_t kMaxFreePercent = 70;

// The boot loader's first chunks are 4 MiB of data and 384 KiB of class space, and it grows at about that ratio.
std::size_t class_share_of(std::size_t resident) { return round_up(resident * 384 / (4096 + 384), kKiB); }

std::size_t next_chunk_size(const Arena& arena, const Arena::Half& half, const ChunkSpace& space, std::size_t size) {
  const auto [tiny, small, medium] = space.plan().chunk_sizes;
  if (half.chunks.empty() && arena.starts_tiny && size + kChunkHeader <= tiny) return tiny;
  const bool is_small_loader = half.chunks.size() < kSmallChunksPerLoader + (arena.starts_tiny ? 1 : 0);
  return is_small_loader && size + kChunkHeader <= small ? small : medium;
}

// CompressedClassSpaceSize, which a small MaxMetaspaceSize lowers.
std::size_t class_space_size(const JvmFlags& flags) {
  const std::size_t limit = flags.max_metaspace.value_or(kNoLimit);
  if (limit <= kFirstDataRegion) throw InputError("bad flag: the JVM needs a MaxMetaspaceSize above 8m to start");
  return round_up(std::min(flags.class_space, limit - kFirstDataRegion), kPage);
}

}  // namespace

Metaspace::Metaspace(const JvmFlags& flags, bool has_class_space, std::size_t resident)
    : data_({{kKiB, 4 * kKiB, 64 * kKiB}, kFirstDataRegion, kLaterDataRegions}),
      used_(resident),
      limit_(round_down(flags.max_metaspace.value_or(kNoLimit), kPage)),
      threshold_(std::min<std::size_t>(round_down(flags.metaspace_threshold, kPage), limit_)),
      headroom_({kMinFreePercent, kMaxFreePercent, threshold_}) {
  if (has_class_space) classes_.emplace(ChunkSpace::Plan{{kKiB, 2 * kKiB, 32 * kKiB}, class_space_size(flags), 0});
  const std::size_t in_class_space = classes_ ? std::min(class_share_of(resident), resident) : 0;
  const std::array shares{round_up(resident - in_class_space, kKiB), in_class_space};
  for (std::size_t half = 0; half < shares.size(); ++half) {
    if (shares[half] != 0 && !add_chunk(boot_, half, shares[half], limit_ - committed())) {
      throw InputError(fmt::format("the resident metaspace of {} does not fit its limits", readable(resident)));
    }
  }
  threshold_ = std::max(threshold_, committed());
  if (limit_ != kNoLimit)
    track::set_ceiling(Category::metaspace, record::Ceiling::of(limit_, record::Action::fail), true);
}

Metaspace::~Metaspace() {
  if (limit_ != kNoLimit) track::set_ceiling(Category::metaspace, {});
}

bool Metaspace::add_chunk(Arena& arena, std::size_t half, std::size_t size, std::size_t may_commit) {
  const ChunkSpace::Chunk chunk = space_of(half).take(size, may_commit);
  if (chunk.start == nullptr) return false;
  arena.halves[half].chunks.push_back(chunk);
  arena.halves[half].left = size - kChunkHeader;
  return true;
}

std::byte* Metaspace::allocate(Arena& arena, Metadata kind, std::size_t size) {
  const std::size_t index = kind == Metadata::klass && classes_ ? 1 : 0;
  Arena::Half& half = arena.halves[index];
  std::size_t taken = size;
  if (size > half.left) {
    const std::size_t may_commit = threshold_ - std::min(committed(), threshold_);
    if (!add_chunk(arena, index, next_chunk_size(arena, half, space_of(index), size), may_commit)) return nullptr;
    taken += kChunkHeader;
  }
  arena.used += taken;
  used_ += taken;
  half.left -= size;
  return half.chunks.back().start + half.chunks.back().size - half.left - size;
}

bool Metaspace::lacks_class_space(Metadata kind) const {
  return kind == Metadata::klass && classes_ && classes_->is_exhausted(classes_->plan().chunk_sizes.back());
}

std::string Metaspace::why_full(Metadata kind) const {
  if (lacks_class_space(kind)) {
    return fmt::format(
        "The compressed class space is full at {} (CompressedClassSpaceSize, or 8m less than "
        "MaxMetaspaceSize).",
        readable(classes_.value().plan().first_region));
  }
  const std::size_t needed = committed() + data_.plan().chunk_sizes.back();
  if (needed > limit_) return fmt::format("Metaspace has reached MaxMetaspaceSize, {}.", readable(limit_));
  if (needed <= threshold_) return "A ceiling or the system refused more memory for metaspace.";
  return fmt::format(
      "Metaspace has reached its threshold of {}, which starts at MetaspaceSize, and only a collection of "
      "old unloads classes.",
      readable(threshold_));
}

void Metaspace::raise_threshold() {
  if (limit_ - threshold_ >= kMinExpansion) threshold_ += kMinExpansion;
}

void Metaspace::free(Arena& arena) {
  for (std::size_t half = 0; half < arena.halves.size(); ++half) {
    for (const ChunkSpace::Chunk& chunk : arena.halves[half].chunks) space_of(half).give_back(chunk);
  }
  used_ -= arena.used;
  arena = {};
}

void Metaspace::after_unloading() {
  data_.release_empty_regions();
  const std::size_t least = std::min<std::size_t>(round_up(headroom_.least_for(committed()), kPage), limit_);
  const std::size_t excess = round_down(headroom_.shrink_step(committed(), threshold_), kPage);
  if (least >= threshold_ + kMinExpansion) threshold_ = least;
  if (excess >= kMinExpansion) threshold_ -= excess;
}

}  // namespace nmt::heap
