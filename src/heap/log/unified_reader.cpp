#include "heap/log/unified_reader.h"

#include <array>
#include <utility>

#include "heap/input_error.h"

namespace nmt::heap::log {
namespace {

struct Sign {
  std::string_view start;
  CollectorKind collector;
};

constexpr auto kBanners = std::to_array<Sign>({
    {"Using Serial", CollectorKind::serial},
    {"Using Parallel", CollectorKind::parallel_old},
    {"Using Concurrent Mark Sweep", CollectorKind::cms},
    {"Using G1", CollectorKind::g1},
    {"Using The Z Garbage Collector", CollectorKind::z},
    {"Using Shenandoah", CollectorKind::shenandoah},
});

// A rotated log has no banner, but other collectors give themselves away in their first collection.
constexpr auto kOtherCollectors = std::to_array<Sign>({
    {"Pause Young (Normal)", CollectorKind::g1},
    {"Pause Young (Concurrent", CollectorKind::g1},
    {"Pause Young (Prepare", CollectorKind::g1},
    {"Pause Young (Mixed)", CollectorKind::g1},
    {"Pause Young (G1", CollectorKind::g1},
    {"Pause Full (G1", CollectorKind::g1},
    {"Pause Cleanup", CollectorKind::g1},
    {"Eden regions", CollectorKind::g1},
    {"Garbage Collection (", CollectorKind::z},
    {"Major Collection (", CollectorKind::z},
    {"Minor Collection (", CollectorKind::z},
    {"Pause Init Mark", CollectorKind::shenandoah},
    {"Pause Degenerated", CollectorKind::shenandoah},
});

// What follows the decorations, of which there may be none.
std::string_view message_of(std::string_view line) {
  const std::size_t last = line.rfind(']');
  Cursor message{last == std::string_view::npos ? line : line.substr(last + 1)};
  message.skip_blanks();
  return message.rest();
}

}  // namespace

bool UnifiedReader::read(std::string_view line, std::size_t number) {
  for (Cursor cursor{line}; cursor.skip_past("GC(");) {
    const std::string_view decorations = line.substr(0, line.size() - cursor.rest().size());
    const auto id = cursor.whole_number();
    if (!id || !cursor.take(")")) continue;
    builder_.log().format = Format::unified;
    cursor.skip_blanks();
    read_message(cursor, *id, decorations, number);
    return true;
  }
  return read_banner(message_of(line));
}

bool UnifiedReader::read_banner(std::string_view message) {
  Cursor cursor{message.substr(0, message.find_last_not_of(" \t") + 1)};
  if (cursor.take("Heap Max Capacity: ")) {
    builder_.log().max_heap = cursor.size().value_or(0);
    return true;
  }
  if (cursor.rest() == "Promotion failed") {  // without an id up to JDK 11
    promotion_failed_ = true;
    return true;
  }
  if (cursor.rest() == "Using Epsilon") throw InputError("this is a log of Epsilon, which never collects");
  const auto* const banner = std::ranges::find(kBanners, cursor.rest(), &Sign::start);
  if (banner == kBanners.end()) return false;
  finish();
  builder_.start_jvm();
  builder_.log().format = Format::unified;
  builder_.set_collector(banner->collector);
  return true;
}

void UnifiedReader::read_message(Cursor message, std::size_t id, std::string_view decorations, std::size_t number) {
  for (const Sign& sign : kOtherCollectors) {
    if (message.rest().starts_with(sign.start)) builder_.set_collector(sign.collector);
  }
  if (message.take("Pause ")) {
    read_pause(message, id, decorations, number);
  } else if (message.take("Promotion failed")) {
    promotion_failed_ = true;
  } else if (message.take("Concurrent Reset")) {
    builder_.close_cycle();
  } else {
    read_detail(message);
  }
}

void UnifiedReader::read_detail(Cursor message) {
  Cursor figures = message;
  const auto change = figures.skip_past(": ") ? figures.change() : std::nullopt;
  if (!change) return;
  GcLog& log = builder_.log();
  if (message.take("Metaspace:")) {
    details_.metaspace = change;
    // Early versions give the reserved size here, and the capacity only once.
    if (message.rest().contains(")->")) log.metaspace_committed = std::max(log.metaspace_committed, change->capacity);
  } else if (const auto generation = builder_.generation_named(message.rest())) {
    (generation == LogBuilder::Generation::young ? details_.young : details_.old) = change;
    if (const auto eden = figures.take(" Eden: ") ? figures.change() : std::nullopt) log.eden = eden->capacity;
  }
}

void UnifiedReader::read_pause(Cursor message, std::size_t id, std::string_view decorations, std::size_t number) {
  const bool is_young = message.take("Young");
  const bool is_full = message.take("Full");
  const bool opens_cycle = message.take("Initial Mark");
  if (!is_young && !is_full && !opens_cycle && !message.take("Remark")) return;
  message.skip_blanks();
  const auto cause = message.cause();
  message.skip_blanks();
  const auto heap = message.change();
  message.skip_blanks();
  const auto milliseconds = message.decimal();
  if (!heap || !milliseconds || !message.take("ms")) {  // the line that starts a pause, or a summary cut short
    if (is_young || is_full) started_at_line_ = number;
    return;
  }

  started_at_line_ = 0;
  Entry entry = std::exchange(details_, {});
  entry.cause = builder_.keep(cause.value_or("unknown"));
  entry.line = number;
  entry.heap = *heap;
  entry.pause = *milliseconds / 1000;
  if (const auto end = time_of(decorations)) entry.time = std::max(*end - entry.pause, 0.0);
  if (is_young) return add_young(entry, id);
  settle_full();
  if (opens_cycle) return builder_.open_cycle(entry);
  if (!is_full) return builder_.add_to_cycle(entry.pause);
  entry.kind = CollectionKind::full;
  entry.concurrent_mode_failure = builder_.would_fail_cycle(entry);
  full_ = entry;
  full_id_ = id;
}

void UnifiedReader::add_young(Entry young, std::size_t id) {
  if (std::exchange(promotion_failed_, false)) young.prelude = Prelude::promotion_failed;
  if (full_ && full_id_ == id + 1) {
    // These figures cover both collections.
    full_->young = std::exchange(young.young, std::nullopt);
    full_->old = std::exchange(young.old, std::nullopt);
    full_->metaspace = std::exchange(young.metaspace, std::nullopt);
    young.heap.after = full_->heap.before;
    young.pause = std::max(young.pause - full_->pause, 0.0);
    builder_.add_young(young);
    return settle_full();
  }
  settle_full();
  builder_.add_young(young);
}

void UnifiedReader::settle_full() {
  if (const auto full = std::exchange(full_, std::nullopt)) builder_.add_full(*full);
}

void UnifiedReader::finish() {
  settle_full();
  if (started_at_line_ != 0) builder_.add_unfinished(started_at_line_);
  started_at_line_ = 0;
  details_ = {};
  promotion_failed_ = false;
}

// The uptime in seconds if it is there, or else the first other stamp.
std::optional<double> UnifiedReader::time_of(std::string_view decorations) {
  std::optional<double> stamp;
  for (Cursor cursor{decorations}; cursor.skip_past("[");) {
    std::optional<double> seconds = cursor.date();
    if (const auto uptime = cursor.decimal(); uptime && cursor.take("s")) return uptime;
    if (const auto count = cursor.whole_number()) {
      if (cursor.take("ms")) seconds = static_cast<double>(*count) / 1e3;
      if (cursor.take("ns")) seconds = static_cast<double>(*count) / 1e9;
    }
    if (!stamp) stamp = seconds;
  }
  return stamp ? std::optional{clock_.since_first(*stamp)} : std::nullopt;
}

}  // namespace nmt::heap::log
