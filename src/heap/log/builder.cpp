#include "heap/log/builder.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "heap/input_error.h"

namespace nmt::heap::log {
namespace {

struct GenerationName {
  std::string_view name;
  LogBuilder::Generation generation;
  CollectorKind collector;
};

constexpr auto kGenerations = std::to_array<GenerationName>({
    {"DefNew", LogBuilder::Generation::young, CollectorKind::serial},
    {"ParNew", LogBuilder::Generation::young, CollectorKind::cms},
    {"PSYoungGen", LogBuilder::Generation::young, CollectorKind::parallel_old},
    {"Tenured", LogBuilder::Generation::old, CollectorKind::serial},
    {"CMS", LogBuilder::Generation::old, CollectorKind::cms},
    {"ParOldGen", LogBuilder::Generation::old, CollectorKind::parallel_old},
    {"PSOldGen", LogBuilder::Generation::old, CollectorKind::parallel},
});

// Unified logging gives the whole heap in MiB, but its generations in KiB.
void refine_heap(Entry& entry) {
  if (!entry.young || !entry.old) return;
  const Change& young = *entry.young;
  const Change& old = *entry.old;
  entry.heap = {young.before + old.before, young.after + old.after, young.capacity + old.capacity};
}

}  // namespace

std::string_view LogBuilder::keep(std::string_view cause) {
  const auto known = log_.causes->find(cause);
  return known != log_.causes->end() ? *known : *log_.causes->emplace(cause).first;
}

void LogBuilder::start_jvm() {
  settle_young();
  close_cycle();
  last_.reset();
  ++log_.starts;
}

void LogBuilder::set_collector(CollectorKind collector) {
  if (collector >= CollectorKind::g1) {
    throw InputError(fmt::format("this is a log of the {} collector; only Serial, Parallel and CMS are explained",
                                 collector == CollectorKind::z ? "ZGC" : collector_name(collector)));
  }
  log_.collector = collector;
}

std::optional<LogBuilder::Generation> LogBuilder::generation_named(std::string_view text) {
  for (const GenerationName& known : kGenerations) {
    if (!text.starts_with(known.name)) continue;
    // A young generation can pair with more than one old one, so it has the weaker say.
    if (known.generation == Generation::old || !log_.collector) log_.collector = known.collector;
    return known.generation;
  }
  return std::nullopt;
}

void LogBuilder::add_young(const Entry& young) {
  settle_young();
  young_ = young;
}

void LogBuilder::settle_young() {
  const auto young = std::exchange(young_, std::nullopt);
  if (!young) return;
  if (young->prelude == Prelude::none || young->prelude == Prelude::young_ran) append(*young);
}

void LogBuilder::add_full(Entry full) {
  if (young_ && young_->prelude == Prelude::none) {
    const bool same_pause =
        young_->heap.after == full.heap.before && (young_->cause == full.cause || full.is(Cause::ergonomics));
    if (same_pause) young_->prelude = infer_prelude(*young_);
  }
  if (young_) {
    full.prelude = young_->prelude;
    if (full.prelude == Prelude::promotion_failed || full.prelude == Prelude::young_skipped)
      full.pause += young_->pause;
    // A failed attempt leaves copies behind, which the program did not allocate.
    if (full.prelude == Prelude::promotion_failed && young_->heap.before != 0) full.heap.before = young_->heap.before;
  }
  settle_young();
  close_cycle();
  append(full);
}

Prelude LogBuilder::infer_prelude(const Entry& young) const {
  const Change& heap = young.heap;
  if (young.young) {
    const bool emptied = young.young->after < young.young->before || young.young->before == 0;
    return emptied || !young.is(Cause::allocation_failure) ? Prelude::young_ran : Prelude::promotion_failed;
  }
  if (heap.after < heap.before || !young.is(Cause::allocation_failure)) return Prelude::young_ran;
  if (log_.format == Format::jdk8) {  // which has no line for a skipped collection, and marks a failure except in CMS
    return log_.collector.value_or(CollectorKind::cms) == CollectorKind::cms ? Prelude::promotion_failed
                                                                             : Prelude::young_ran;
  }
  if (heap.after > heap.before) return Prelude::promotion_failed;

  // Nothing changed, to the nearest MiB. Parallel does not log a skipped collection. The others ran if old grew to take
  // the survivors, or if eden was all but empty because one large object was waiting.
  const bool old_grew = last_ && heap.capacity > last_->heap.capacity;
  const bool eden_was_empty =
      last_ && last_->kind == CollectionKind::young && excess(heap.before, last_->heap.after) < last_eden_fill_ / 2;
  const bool swept = log_.collector == CollectorKind::cms;
  return log_.is_parallel() || old_grew || (eden_was_empty && !swept) ? Prelude::young_ran : Prelude::young_skipped;
}

void LogBuilder::measure_allocation(Entry& entry) const {
  if (entry.prelude == Prelude::young_ran && entry.kind == CollectionKind::full) return;
  if (!last_) {
    // A log that starts in mid-run holds older data too.
    entry.allocated = entry.young ? entry.young->before : excess(entry.heap.before, entry.heap.after);
  } else if (entry.young && last_->young && entry.old && last_->old) {
    entry.allocated = excess(entry.young->before, last_->young->after);
    if (entry.prelude != Prelude::promotion_failed) entry.pretenured = excess(entry.old->before, last_->old->after);
    // Each figure was rounded down to KiB.
    if (entry.pretenured <= 4 * kKiB) entry.pretenured = 0;
  } else {
    // A concurrent sweep may have hidden some of the growth, but not what a young collection then frees.
    const std::size_t freed = entry.kind == CollectionKind::young ? excess(entry.heap.before, entry.heap.after) : 0;
    entry.allocated = excess(entry.heap.before, last_->heap.after);
    if (log_.collector == CollectorKind::cms) entry.allocated = std::max(entry.allocated, freed);
  }
}

void LogBuilder::append(Entry entry) {
  if (log_.format == Format::unified) refine_heap(entry);
  measure_allocation(entry);
  if (entry.kind == CollectionKind::young) {
    entry.prelude = Prelude::none;
    last_eden_fill_ = excess(entry.heap.before, entry.heap.after);
  }
  last_ = log_.entries.emplace_back(entry);
}

void LogBuilder::open_cycle(Entry cycle) {
  settle_young();
  log_.collector = CollectorKind::cms;
  cycle.kind = CollectionKind::cms_cycle;
  cycle.cause = name_of(Cause::cms_initial_mark);
  open_cycle_ = &log_.entries.emplace_back(cycle);
}

void LogBuilder::add_to_cycle(double pause) {
  if (open_cycle_ != nullptr) open_cycle_->pause += pause;
}

void LogBuilder::add_unfinished(std::size_t line) {
  if (log_.unfinished++ == 0) log_.first_unfinished_line = line;
}

}  // namespace nmt::heap::log
