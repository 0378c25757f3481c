// The log format of JDK 8 and earlier.
#pragma once

#include <optional>
#include <string_view>

#include "heap/log/builder.h"
#include "heap/log/cursor.h"

namespace nmt::heap::log {

// One pause can run over many lines, with the lines of CMS's thread and the program's own output in its midst. So this
// does not follow the nesting of brackets: it picks out the pieces that the JVM writes whole.
//
//   0.86: [GC (Allocation Failure) 0.86: [ParNew (promotion failed): 8192K->8192K(9216K), 0.0007 secs]
//   0.86: [CMS: 11166K->15664K(22528K), 0.0018 secs] 19356K->15664K(31744K), [Metaspace: ...], 0.0025 secs]
class Jdk8Reader {
 public:
  explicit Jdk8Reader(LogBuilder& builder) : builder_(builder) {}

  void read(std::string_view line, std::size_t number);
  // Gives up on a pause that has not ended.
  void abandon_pause();

 private:
  // What the next figures belong to.
  enum class Part { heap, young, old, metaspace };

  struct Pause {
    Entry entry;
    Part part = Part::heap;
    bool detailed = false;
    bool has_heap = false;
    bool is_marking = false;  // one of a cycle's two pauses
    bool promotion_failed = false;
    double young_seconds = 0;
  };

  void read_banner(std::string_view line);
  void read_bracket(Cursor& cursor, std::string_view line, std::size_t number);
  void open_pause(CollectionKind kind, Cursor& cursor, std::string_view stamps, std::size_t number);
  std::optional<double> time_of(std::string_view stamps);
  static void read_event(Pause& pause, Cursor& cursor);
  static void read_figures(Pause& pause, Cursor& cursor);
  void read_duration(Pause& pause, Cursor& cursor, bool after_blank);
  void close_marking(const Pause& pause);
  void close_collection(Pause pause);

  LogBuilder& builder_;
  std::optional<Pause> pause_;
  Stopwatch dates_;
};

}  // namespace nmt::heap::log
