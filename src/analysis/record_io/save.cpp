#include "analysis/record_io/save.h"

#include <sys/wait.h>

#include <cstring>
#include <unordered_map>
#include <unordered_set>

#include "analysis/memory_limit.h"
#include "analysis/record_io/record_file.h"
#include "base/sizes.h"
#include "base/system.h"
#include "process/error.h"

namespace nmt::analysis {
namespace {

// A private copy of a record, to change and add to.
class Draft {
 public:
  explicit Draft(const record::View& source) {
    // Floors mean nothing without the very timeline that they were written under.
    constexpr int kAttempts = 20;
    const std::uint32_t& version = source.header().timeline.version;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const std::uint32_t before = shared::load(version);
      const std::size_t used = source.used_bytes();
      lines_.resize(used / sizeof(Line));
      std::memcpy(lines_.data(), &source.header(), size());
      header().used_bytes = static_cast<std::uint32_t>(size());
      if (before % 2 == 0 && shared::load(version) == before && source.used_bytes() == used) break;
      sys::sleep_microseconds(1000);
    }
  }

  record::Header& header() { return *reinterpret_cast<record::Header*>(lines_.data()); }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(lines_.data()), size()}; }

  template <class T, class Change>
  void change_each(Change change) {
    const record::View view{std::as_bytes(std::span{lines_})};
    view.for_each<T>([&](const T& object) { change(const_cast<T&>(object), view.ref(object)); });
  }

  // All texts go into the next chunk that is added, by add_texts.
  record::Text text(std::string_view text) {
    const auto [entry, is_new] = text_offsets_.try_emplace(text, size() + sizeof(record::Chunk) + texts_.size());
    if (is_new) texts_ += text;
    return {{static_cast<std::uint32_t>(entry->second)}, static_cast<std::uint32_t>(text.size())};
  }
  void add_texts() { add_chunk(record::Kind::text, std::as_bytes(std::span{texts_})); }

  template <class T>
  void add(const std::vector<T>& objects) {
    add_chunk(T::kKind, std::as_bytes(std::span{objects}));
  }

 private:
  struct alignas(record::Header) Line {
    std::array<std::byte, sizeof(record::Chunk)> bytes;
  };

  std::size_t size() const { return lines_.size() * sizeof(Line); }

  void add_chunk(record::Kind kind, std::span<const std::byte> contents) {
    if (contents.empty()) return;
    const std::size_t taken = sizeof(record::Chunk) + contents.size();
    const std::size_t whole = round_up(taken, sizeof(Line));
    if (size() + whole > UINT32_MAX) fail("the record and its names would pass the format's limit of 4 GiB");
    const record::Chunk chunk{kind, static_cast<std::uint32_t>(whole), static_cast<std::uint32_t>(taken)};
    const std::size_t first = lines_.size();
    lines_.resize(first + whole / sizeof(Line));
    std::memcpy(&lines_[first], &chunk, sizeof chunk);
    std::memcpy(&lines_[first + 1], contents.data(), contents.size());
    header().capacity = header().used_bytes = static_cast<std::uint32_t>(size());
  }

  std::vector<Line> lines_;
  std::string texts_;
  std::unordered_map<std::string_view, std::size_t> text_offsets_;
};

// The copy of a live record is not of one moment: a cell that moved meanwhile is in it twice, or not at all.
void fix_counters(Draft& draft, const Profile& profile) {
  draft.change_each<record::Ledger>([](record::Ledger& ledger, auto) { ledger = {}; });
  draft.change_each<record::Site>([&](record::Site& raw, record::Ref<record::Site> where) {
    const Site* site = profile.find(record::id_of(where));
    if (site == nullptr) {
      raw = {};
      return;
    }
    raw.totals = {{site->allocations, site->allocated_bytes},
                  {site->allocations - site->count, site->allocated_bytes - site->bytes}};
    raw.bytes_at_peak = site->bytes_at_peak;
    raw.version = 0;
  });
  auto region = profile.regions.begin();
  draft.change_each<record::Region>(
      [&](record::Region& raw, auto) { raw = region != profile.regions.end() ? *region++ : record::Region{}; });
  std::size_t faults = 0;
  draft.change_each<record::Fault>([&](record::Fault& raw, auto) {
    if (raw.kind != record::FaultKind::none && ++faults > profile.faults.size()) raw = {};
  });

  const auto fix = [](record::Account& account, const Usage& usage) {
    account.settled = usage.bytes();
    account.peak = usage.peak_bytes;
  };
  record::Header& header = draft.header();
  fix(header.total, profile.total);
  header.category_count = static_cast<std::uint32_t>(profile.categories.size());
  for (std::size_t i = 0; i < profile.categories.size(); ++i) {
    if (i != index_of(record::Category::tracker)) fix(header.categories[i].account, profile.categories[i].usage);
  }
  header.peak_snapshot_bytes = profile.peak.bytes;
  header.peak_snapshot_ms = profile.peak.at_ms;
  header.saved_from_bytes = static_cast<std::uint32_t>(profile.record_bytes);
}

std::vector<record::Name> names_of(const Stacks& stacks, Draft& draft) {
  std::vector<record::Name> names;
  std::unordered_set<record::Frame> seen;
  for (std::size_t id = 1; id <= stacks.size(); ++id) {
    const record::Frame frame = stacks.node(static_cast<StackId>(id)).frame;
    const bool is_address = stacks.module_of(frame) != nullptr && record::value_of(frame) != 0;
    if (!is_address || !seen.insert(frame).second || !stacks.was_looked_up(frame)) continue;
    for (const Frame& named : stacks.resolve(frame)) {
      names.push_back({frame, {draft.text(named.function), draft.text(named.file), named.line}});
    }
  }
  return names;
}

std::vector<record::Fact> facts_of(const Profile& profile, Draft& draft) {
  std::vector<record::Fact> facts;
  facts.reserve(profile.facts.size() + 1 + profile.blind_spots.size());
  for (const auto& [key, value] : profile.facts) facts.push_back({draft.text(key), draft.text(value), 1});
  if (!profile.fact(kMemoryLimitFact)) {
    const std::optional<std::int64_t> limit = memory_limit_of(profile);
    facts.push_back({draft.text(kMemoryLimitFact), draft.text(limit ? std::to_string(*limit) : "none"), 1});
  }
  for (const std::string& words : profile.blind_spots) {
    facts.push_back({draft.text(record::Fact::kBlindSpot), draft.text(words), 1});
  }
  return facts;
}

// The file can have been replaced since it was read: exec starts a record afresh.
void require_same_record(const RecordFile& file, const Profile& profile) {
  const record::Process& now = file.view().header().process;
  if (now.pid != profile.process.pid || now.started_monotonic_ms != profile.process.started_monotonic_ms) {
    fail("process {} started a new record meanwhile; try again", profile.process.pid);
  }
}

}  // namespace

void save_record(const Profile& profile, const std::string& path) {
  const RecordFile source{profile.target.path};
  require_same_record(source, profile);
  Draft draft{source.view()};
  fix_counters(draft, profile);
  if (profile.process.state == State::running) {
    draft.header().process.state = record::State::snapshot;
    draft.header().process.observed_ms = profile.process.age_ms;
  }

  draft.change_each<record::Name>([](record::Name& name, auto) { name = {}; });
  draft.change_each<record::Fact>([](record::Fact& fact, auto) { fact = {}; });
  const std::vector<record::Name> names = names_of(profile.stacks, draft);
  const std::vector<record::Fact> facts = facts_of(profile, draft);
  draft.add_texts();
  draft.add(names);
  draft.add(facts);
  process::write_file(path, draft.bytes(), 0600);
}

void record_end(const Target& target, int wait_status) {
  const RecordFile file{target.path, RecordFile::Access::write};
  record::Process& process = file.writable_header().process;
  process.observed_ms = std::max<std::int64_t>(sys::monotonic_ms() - process.started_monotonic_ms, 0);
  const bool missed_its_exit = process.state == record::State::running && WIFEXITED(wait_status);
  process.ended_untracked = process.state == record::State::replaced || missed_its_exit ? 1 : 0;
  process.status = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
  shared::store(process.state, WIFSIGNALED(wait_status) ? record::State::signalled : record::State::exited);
}

void set_ceiling(const Profile& profile, std::string_view category, record::Ceiling ceiling) {
  const RecordFile file{profile.target.path, RecordFile::Access::write};
  require_same_record(file, profile);
  record::Header& header = file.writable_header();
  const std::optional<record::Category> id = profile.find_category(category);
  shared::store((id ? header.categories[index_of(*id)].account : header.total).ceiling, ceiling);
  shared::add(header.control_epoch, 1);
}

}  // namespace nmt::analysis
