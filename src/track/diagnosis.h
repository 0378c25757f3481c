// Works out what is wrong with a pointer or a block, from what is left of the headers and guards around it.
#pragma once

#include "track/block.h"

namespace nmt::track {

struct Damage {
  record::FaultKind kind;
  Block block;
  record::BlockHeader header{};  // as far as it can be trusted; without a site if that is unknown
  std::int64_t offset = 0;       // from the start of the payload
  record::Ref<record::Node> freed_by{};
  record::SiteId suspect{};  // of the block before, if its overflow may have done this
};

struct Diagnosis {
  std::optional<Damage> damage;               // if it is news; it can be that of the block before
  std::optional<record::BlockHeader> header;  // as it was before any damage, if this is a live block
};

// For a pointer that is being freed or resized, and may be anything.
Diagnosis diagnose(Block block) noexcept;

// So that yet another free of the block is no news.
void mark_double_free_reported(const Damage& damage) noexcept;

// Whether the header names a real site, and a size that stays within our memory.
bool is_plausible(Block block, const record::BlockHeader& header) noexcept;

// What is wrong with the guards of a block whose header is live and plausible, if that is news.
std::optional<Damage> guard_damage(Block block) noexcept;

}  // namespace nmt::track
