#include "heap/log/jdk8_reader.h"

#include <array>
#include <utility>

#include "heap/input_error.h"

namespace nmt::heap::log {
namespace {

constexpr std::string_view kUnknownCause = "unknown";
constexpr std::string_view kRemarkCause = "CMS Final Remark";
constexpr auto kPermGenNames = std::to_array<std::string_view>({"Perm", "PSPermGen", "CMS Perm"});

// The last word of "2024-05-01T12:00:00.250+0200: 3.141: #7: ", which loses it.
std::string_view pop_stamp(std::string_view& stamps) {
  constexpr std::size_t kLongestStamp = 32;
  if (!stamps.ends_with(": ")) return {};
  stamps.remove_suffix(2);
  std::string_view stamp = stamps.substr(excess(stamps.size(), kLongestStamp));
  stamp.remove_prefix(stamp.find_last_not_of("0123456789.,:+-T#") + 1);
  stamps.remove_suffix(stamp.size());
  return stamp;
}

// The generation that a pause does not name is the rest of the heap.
Change rest_of(const Change& heap, const Change& part) {
  return {excess(heap.before, part.before), excess(heap.after, part.after), excess(heap.capacity, part.capacity)};
}

// Takes the young collection out of a pause that holds both kinds, and leaves the full one.
Entry split_off_young(Entry& both, double seconds, bool promotion_failed) {
  const Change young = both.young.value();
  const Change old = both.old.value();
  const bool ran = !promotion_failed && (young.after != young.before || young.before == 0);
  const Entry first{
      .prelude = ran                ? Prelude::young_ran
                 : promotion_failed ? Prelude::promotion_failed
                                    : Prelude::young_skipped,
      .cause = both.cause,
      .line = both.line,
      .time = both.time,
      .pause = seconds,
      .heap = {both.heap.before, young.after + old.before, both.heap.capacity},
      .young = young,
      .old = Change{excess(both.heap.before, young.before), old.before, old.capacity},
  };
  both.pause = std::max(both.pause - seconds, 0.0);
  both.young = {ran ? young.after : young.before, excess(both.heap.after, old.after), young.capacity};
  if (ran) both.heap.before = first.heap.after;
  return first;
}

}  // namespace

void Jdk8Reader::read(std::string_view line, std::size_t number) {
  read_banner(line);
  for (Cursor cursor{line}; !cursor.rest().empty();) {
    const char next = cursor.rest().front();
    if (next == '[') {
      read_bracket(cursor, line, number);
    } else if (pause_ && next == '(') {
      read_event(*pause_, cursor);
    } else if (pause_ && next == ',') {
      const std::size_t column = line.size() - cursor.rest().size();
      read_duration(*pause_, cursor, column == 0 || line[column - 1] == ' ');
    } else if (pause_ && is_digit(next)) {
      read_figures(*pause_, cursor);
    } else {
      if (pause_ && cursor.rest().starts_with("--[PSYoungGen")) pause_->promotion_failed = true;
      cursor.advance(1);
    }
  }
}

void Jdk8Reader::read_banner(std::string_view line) {
  Cursor cursor{line};
  if (!cursor.skip_past("CommandLine flags: ")) return;
  abandon_pause();
  builder_.start_jvm();
  GcLog& log = builder_.log();
  // Values are not quoted here, so a word that is no -XX flag is the tail of one with spaces.
  log.flag_words.clear();
  while (cursor.skip_past("-XX:")) {
    log.flag_words.push_back("-XX:" + std::string{cursor.rest().substr(0, cursor.rest().find_first_of(" \t\"'"))});
  }
  try {
    log.flags = parse_jvm_flags(log.flag_words);
  } catch (const InputError&) {
    log.flags.reset();  // the JVM took them, and the collections can be read without them
    return;
  }
  // The JVM names here any collector that it chose itself, except Serial.
  log.flags->named_collector = log.flags->named_collector.value_or(CollectorKind::serial);
  const std::string serial = "-XX:+UseSerialGC";
  if (log.flags->collector() == CollectorKind::serial && !std::ranges::contains(log.flag_words, serial)) {
    log.flag_words.push_back(serial);
  }
  log.max_heap = log.flags->max_heap.value_or(0);
  builder_.set_collector(log.flags->collector());
}

void Jdk8Reader::read_bracket(Cursor& cursor, std::string_view line, std::size_t number) {
  const std::string_view stamps = line.substr(0, line.size() - cursor.rest().size());
  cursor.advance(1);
  if (cursor.take("GC pause (") || cursor.take("GC concurrent-")) return builder_.set_collector(CollectorKind::g1);
  if (cursor.take("Pause Init Mark")) return builder_.set_collector(CollectorKind::shenandoah);
  if (cursor.take("Full GC")) return open_pause(CollectionKind::full, cursor, stamps, number);
  if (cursor.take("GC")) return open_pause(CollectionKind::young, cursor, stamps, number);
  if (!pause_ || cursor.take("CMS-concurrent")) return;

  const auto names_perm_gen = [&](std::string_view name) { return cursor.rest().starts_with(name); };
  if (cursor.take("1 CMS-")) {
    pause_->entry.cause = cursor.take("initial-mark") ? name_of(Cause::cms_initial_mark) : kRemarkCause;
    pause_->part = Part::old;
  } else if (cursor.take("Metaspace")) {
    pause_->part = Part::metaspace;
  } else if (std::ranges::any_of(kPermGenNames, names_perm_gen)) {
    pause_->part = Part::metaspace;
    builder_.log().perm_gen = true;
  } else if (const auto generation = builder_.generation_named(cursor.rest())) {
    pause_->part = generation == LogBuilder::Generation::young ? Part::young : Part::old;
  } else {
    return;
  }
  pause_->detailed = true;
}

void Jdk8Reader::open_pause(CollectionKind kind, Cursor& cursor, std::string_view stamps, std::size_t number) {
  cursor.skip_blanks();
  const auto cause = cursor.cause();
  cursor.skip_blanks();
  const bool failed = cursor.take("--");
  // Without a cause, as before JDK 8, figures or a bracket come next. Anything else is the program's "[GC monitor]".
  const std::string_view next = cursor.rest();
  if (!cause && !next.empty() && next.front() != '[' && next.front() != ',' && !is_digit(next.front())) return;

  // Under CMSScavengeBeforeRemark, a young collection starts inside the remark.
  if (pause_ && pause_->entry.cause == kRemarkCause) pause_.reset();
  abandon_pause();
  pause_ = Pause{.entry = {.kind = kind, .line = number, .time = time_of(stamps)}, .promotion_failed = failed};
  pause_->entry.cause = cause == "System" ? name_of(Cause::system_gc) : builder_.keep(cause.value_or(kUnknownCause));
  if (pause_->entry.cause.starts_with("G1 ")) builder_.set_collector(CollectorKind::g1);
}

std::optional<double> Jdk8Reader::time_of(std::string_view stamps) {
  std::string_view stamp = pop_stamp(stamps);
  if (stamp.starts_with('#')) stamp = pop_stamp(stamps);
  if (const auto date = Cursor{stamp}.date()) return dates_.since_first(*date);
  return Cursor{stamp}.decimal();
}

void Jdk8Reader::read_event(Pause& pause, Cursor& cursor) {
  cursor.advance(1);
  if (cursor.take("promotion failed)")) pause.promotion_failed = true;
  if (cursor.take("concurrent mode failure)")) pause.entry.concurrent_mode_failure = true;
}

void Jdk8Reader::read_figures(Pause& pause, Cursor& cursor) {
  auto figures = cursor.change();
  const bool is_marking = !figures;
  if (is_marking) figures = cursor.occupancy();
  if (!figures) return cursor.advance(std::min(cursor.rest().find_first_not_of("0123456789"), cursor.rest().size()));

  Entry& entry = pause.entry;
  switch (std::exchange(pause.part, Part::heap)) {
    case Part::young: entry.young = figures; break;
    case Part::old: entry.old = figures; break;
    case Part::metaspace: entry.metaspace = figures; break;
    case Part::heap:
      entry.heap = *figures;
      pause.has_heap = true;
      pause.is_marking = is_marking;
  }
}

void Jdk8Reader::read_duration(Pause& pause, Cursor& cursor, bool after_blank) {
  cursor.advance(1);
  cursor.skip_blanks();
  Cursor ahead = cursor;
  const auto seconds = ahead.decimal();
  if (!seconds || !ahead.take(" secs]")) return;
  cursor = ahead;

  if (!pause.has_heap) {
    if (pause.entry.young && !pause.entry.old && pause.young_seconds == 0) pause.young_seconds = *seconds;
    // Without details, Serial logs a failed promotion as a young collection with no figures at all.
    const bool bare = after_blank && !pause.detailed && pause.entry.kind == CollectionKind::young;
    if (!bare || pause.entry.cause == kRemarkCause) return;
    pause.promotion_failed = true;
  }
  pause.entry.pause = *seconds;
  pause.is_marking ? close_marking(pause) : close_collection(pause);
  pause_.reset();
}

void Jdk8Reader::close_marking(const Pause& pause) {
  const Entry& entry = pause.entry;
  if (entry.is(Cause::cms_initial_mark) || (entry.cause == kUnknownCause && !builder_.in_cycle())) {
    return builder_.open_cycle(entry);
  }
  builder_.add_to_cycle(entry.pause);
  builder_.close_cycle();  // a log without details shows no more of it
}

void Jdk8Reader::close_collection(Pause pause) {
  Entry& entry = pause.entry;
  if (entry.kind == CollectionKind::young && !entry.old) {
    if (entry.young) entry.old = rest_of(entry.heap, *entry.young);
    if (pause.promotion_failed) entry.prelude = Prelude::promotion_failed;
    return builder_.add_young(entry);
  }

  // With details, Serial and CMS log a young collection and the full one that it led to as a single "[GC".
  if (entry.kind == CollectionKind::young && entry.young) {
    builder_.add_young(split_off_young(entry, pause.young_seconds, pause.promotion_failed));
  } else if (entry.kind == CollectionKind::young) {
    builder_.settle_young();
    entry.prelude = Prelude::old_only;
  }
  if (entry.old && !entry.young) entry.young = rest_of(entry.heap, *entry.old);
  if (!pause.detailed) entry.concurrent_mode_failure = builder_.would_fail_cycle(entry);
  entry.kind = CollectionKind::full;
  builder_.add_full(entry);
}

void Jdk8Reader::abandon_pause() {
  if (pause_) builder_.add_unfinished(pause_->entry.line);
  pause_.reset();
}

}  // namespace nmt::heap::log
