// The steps of read_profile. Each fails with an Error if its part of the record makes no sense.
//
// A live host goes on writing meanwhile. It publishes an object only after all that the object refers to, so reading
// sites before stacks, and stacks before modules, finds everything that is needed.
#pragma once

#include "analysis/profile.h"
#include "analysis/record_io/record_file.h"

namespace nmt::analysis {

// Far above what a machine holds or a process lives, and low enough that sums and differences cannot overflow.
inline constexpr std::int64_t kMostBytes = std::int64_t{1} << 58;
inline constexpr std::int64_t kMostMilliseconds = std::int64_t{1} << 46;

// Until read_stacks has run, a StackId in the profile is the offset of its node.
constexpr StackId pending_stack(record::Ref<record::Node> node) { return StackId{node.offset}; }

void read_life(const RecordFile& file, Profile& profile);
void read_sites(const RecordFile& file, Profile& profile);
void read_address_space(const RecordFile& file, Profile& profile);
void measure_thread_stacks(const RecordFile& file, Profile& profile);
void read_categories(const RecordFile& file, Profile& profile);
void read_history(const RecordFile& file, Profile& profile);
void read_notes(const RecordFile& file, Profile& profile);
void read_stacks(const RecordFile& file, Profile& profile, std::shared_ptr<symbols::Symbolizer> symbolizer);

}  // namespace nmt::analysis
