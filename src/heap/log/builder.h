// Puts a log together from the pauses that a format's reader finds, and works out what the log leaves unsaid.
#pragma once

#include <optional>
#include <string_view>

#include "heap/log/gc_log.h"

namespace nmt::heap::log {

class LogBuilder {
 public:
  GcLog& log() { return log_; }

  // The same text, living as long as the log.
  std::string_view keep(std::string_view cause);

  void start_jvm();
  // Throws InputError for a collector that we do not explain.
  void set_collector(CollectorKind collector);
  // Sets the collector from the name of one of its generations. Nothing if `text` starts with no such name.
  enum class Generation { young, old };
  std::optional<Generation> generation_named(std::string_view text);

  // Logs seldom say outright that a young collection failed or was skipped. A reader passes on what it is told as the
  // young collection's `prelude`; otherwise the full collection that follows decides.
  void add_young(const Entry& young);
  void add_full(Entry full);

  void open_cycle(Entry cycle);
  void add_to_cycle(double pause);
  void close_cycle() { open_cycle_ = nullptr; }
  bool in_cycle() const { return open_cycle_ != nullptr; }
  // For the logs that do not name a concurrent mode failure.
  bool would_fail_cycle(const Entry& full) const { return in_cycle() && !is_requested(full); }

  void add_unfinished(std::size_t line);
  // Lists the young collection that is held back, as no full one follows in its pause.
  void settle_young();

 private:
  Prelude infer_prelude(const Entry& young) const;
  void measure_allocation(Entry& entry) const;
  void append(Entry entry);

  GcLog log_;
  std::optional<Entry> young_;  // held back until we know what follows it
  std::optional<Entry> last_;   // young or full
  Entry* open_cycle_ = nullptr;
  std::size_t last_eden_fill_ = 0;
};

}  // namespace nmt::heap::log
