#include "heap/log/script_writer.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <utility>

namespace nmt::heap::log {
namespace {

constexpr std::size_t kArrayHeader = 16;
// Each interval is allocated in this many rounds, so that the pools' objects are spread over eden.
constexpr std::size_t kRounds = 16;
// Objects are this far below a power of two, so that they fill Parallel's promotion buffers.
constexpr std::size_t kSlack = 8;
// A run loses half an object at the end of each of eden's 50 TLABs, and the log's figures include such losses already.
constexpr std::size_t kObjectsLostInTlabs = 25;

class ScriptWriter {
 public:
  ScriptWriter(const Model& model, const Geometry& geometry, bool is_parallel)
      : model_(model),
        copies_last_pool_first_(is_parallel),
        eden_(geometry.eden),
        object_(std::clamp<std::size_t>(std::bit_floor(geometry.eden / 4096), 256, 64 * kKiB) - kSlack) {}

  std::string write() {
    std::string steps;
    std::string last;
    std::size_t repeats = 0;
    const auto flush = [&] {
      steps += repeats > 1 ? fmt::format("repeat {}\n{}end\n", repeats, indented(last)) : last;
    };
    for (const Interval& interval : model_.intervals) {
      std::string text = steps_for(interval);
      if (text.empty()) continue;
      if (text != last) {
        flush();
        last = std::move(text);
        repeats = 0;
      }
      ++repeats;
    }
    flush();
    std::array pools{pool("recent", model_.recent / object_), pool("lasting", most_lasting_),
                     pool("large", model_.large_objects),
                     pool("classes", model_.live_metaspace / model_.loader.used())};
    // Recent data was measured as what dies in the survivor space, so it must get there first.
    if (copies_last_pool_first_) std::ranges::reverse(pools);
    return fmt::format("{}{}", fmt::join(pools, ""), steps);
  }

 private:
  static std::string pool(std::string_view name, std::size_t slots) {
    return fmt::format("pool {} {}\n", name, std::max<std::size_t>(slots, 1));
  }

  static std::string indented(std::string_view lines) {
    std::string text;
    for (const char character : lines) text.append(text.empty() || text.back() == '\n' ? 2 : 0, ' ') += character;
    return text;
  }

  // Whole units, with the remainder carried over to the next interval.
  static std::size_t draw(std::size_t& account, std::size_t bytes, std::size_t unit) {
    account += bytes;
    return std::exchange(account, account % unit) / unit;
  }

  std::string objects(std::size_t count, std::string_view into) const {
    if (count == 0) return {};
    return fmt::format("repeat {}\n  new {}{}\nend\n", count, object_ - kArrayHeader, into);
  }

  std::string steps_for(const Interval& interval) {
    const std::size_t unit = object_ * kRounds;
    const std::size_t loaders = draw(metaspace_, interval.metaspace, model_.loader.used());
    const std::size_t asked =
        excess(interval.allocated, interval.allocated / (eden_ / object_ + 1) * kObjectsLostInTlabs);
    const std::size_t all = draw(allocated_, excess(asked, loaders * model_.loader.in_heap()), unit);
    const std::size_t lasting = std::min(draw(lasting_, interval.lasting, unit), all);
    const std::size_t dropped = draw(dropped_, interval.dropped, unit);
    // Twice its size passes through `recent` in an interval, so that none of it is there at two collections.
    const bool is_quiet = interval.recent < model_.recent / 2;
    const std::size_t recent = std::min((is_quiet ? interval.recent : 2 * model_.recent) / unit, all - lasting);
    const std::size_t held_before = std::exchange(held_, excess(held_ + lasting * kRounds, dropped * kRounds));
    most_lasting_ = std::max(most_lasting_, std::max(held_before, held_) + lasting);

    const auto idle = static_cast<std::size_t>(model_.idle_ms_per_byte * static_cast<double>(interval.allocated));
    const std::size_t sleep = std::min<std::size_t>(draw(idle_, idle, kRounds), INT32_MAX / 2);

    std::string steps = (is_quiet ? "clear recent\n" : "") + large_objects(interval.large);
    std::string round =
        objects(lasting, " into lasting") + objects(recent, " into recent") + objects(all - lasting - recent, "");
    if (dropped != 0) round += fmt::format("drop {} from lasting\n", dropped);
    if (sleep != 0) round += fmt::format("sleep {}\n", sleep);
    if (!round.empty()) steps += fmt::format("repeat {}\n{}end\n", kRounds, indented(round));
    if (loaders != 0)
      steps += fmt::format("repeat {}\n  loader {} into classes\nend\n", loaders, model_.loader.classes);
    return interval.ends_in_system_gc ? steps + "gc\n" : steps;
  }

  // What went straight to old: as few arrays as are each too large for eden, or else just one.
  std::string large_objects(std::size_t bytes) const {
    if (bytes == 0) return {};
    const std::size_t count = std::max({bytes / (eden_ + object_), bytes / kGiB + 1, std::size_t{1}});
    return fmt::format("repeat {}\n  new {}{}\nend\n", count, excess(bytes / count, kArrayHeader),
                       model_.large_objects != 0 ? " into large" : "");
  }

  const Model& model_;
  bool copies_last_pool_first_;
  std::size_t eden_;
  std::size_t object_;  // with its header
  std::size_t allocated_ = 0;
  std::size_t lasting_ = 0;
  std::size_t dropped_ = 0;
  std::size_t idle_ = 0;
  std::size_t metaspace_ = 0;
  std::size_t held_ = 0;  // objects in `lasting`
  std::size_t most_lasting_ = 0;
};

}  // namespace

std::string write_script(const Model& model, const Geometry& geometry, bool is_parallel) {
  return ScriptWriter{model, geometry, is_parallel}.write();
}

}  // namespace nmt::heap::log
