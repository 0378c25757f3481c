// The blocks of another process, found by their headers.
#pragma once

#include "analysis/profile.h"
#include "process/mappings.h"
#include "process/memory.h"
#include "record/block.h"

namespace nmt::analysis {

inline constexpr std::string_view kLibraryName = "libnmt.so";

process::RangeSet spans_of(const Profile& profile, record::Span::Use use);

// The mappings of the process's record.
process::RangeSet record_ranges(const Profile& profile, const process::AddressSpace& space);

struct Amount {
  std::int64_t bytes = 0;
  std::int64_t count = 0;

  void operator+=(Amount other) { *this = {bytes + other.bytes, count + other.count}; }
};

struct FoundBlock {
  std::uint64_t payload = 0;
  record::BlockHeader header{};

  Amount amount() const { return {static_cast<std::int64_t>(header.size()), 1}; }
  // The 16 bytes in which the payload ends and the tail guard lies start here.
  std::uint64_t last_step() const { return payload + header.size() / 16 * 16; }
  std::uint64_t end() const { return last_step() + 16; }
};

class Heap {
 public:
  explicit Heap(const Profile& profile);

  const process::RangeSet& ranges() const { return ranges_; }

  // Whether the two words at `address` are the header of a live block, even one with a damaged guard.
  bool is_header(std::uint64_t address, const std::uint64_t* words) const {
    const FoundBlock block{address + sizeof(record::BlockHeader), {words[0], words[1]}};
    if ((block.header.state() & record::kFreed) != 0) return false;
    return block.header.is_sealed(block.payload) || (words[0] != 0 && is_imperfect_header(block));
  }

  // Reads the pages given, and for each live block calls, in the order of addresses:
  //   visitor.begin(block);  visitor.words(whole words of the payload), any number of times;  visitor.end(block, step)
  // `step` has the bytes at FoundBlock::last_step.
  template <class Visitor>
  void walk(process::Memory& memory, const process::RangeSet& pages, Visitor& visitor) const {
    FoundBlock block;
    memory.for_each_piece(pages, [&](std::uint64_t start, process::Words words) {
      const std::uint64_t limit = start + words.size_bytes();
      const auto at = [&](std::uint64_t address) { return words.data() + (address - start) / 8; };
      for (std::uint64_t address = start; address < limit;) {
        if (address >= block.end()) {
          if (is_header(address, at(address))) {
            block = {address + 16, {at(address)[0], at(address)[1]}};
            visitor.begin(block);
          }
          address += 16;
          continue;
        }
        visitor.words({at(address), at(std::min(block.payload + block.header.size(), limit))});
        if (block.end() <= limit) visitor.end(block, reinterpret_cast<const std::byte*>(at(block.last_step())));
        address = block.end();
      }
    });
  }

 private:
  bool is_imperfect_header(const FoundBlock& block) const;

  process::RangeSet ranges_;
  std::vector<bool> is_malloc_site_;  // by id
};

}  // namespace nmt::analysis
