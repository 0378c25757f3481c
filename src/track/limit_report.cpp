#include "track/limit_report.h"

#include "base/sizes.h"
#include "base/system.h"
#include "stack/side_stack.h"
#include "track/categories.h"
#include "track/fault_report.h"
#include "track/history.h"
#include "track/origin.h"

namespace nmt::track {
namespace {

using record::Action;

constexpr std::int64_t kQuietMs = 10'000;
constexpr std::size_t kHolders = 3;
constexpr std::size_t kHolderFrames = 12;

struct Reporting {
  std::int64_t next_ms;
  std::uint64_t explained;  // the last ceiling that got a whole report, plus one
};
std::array<Reporting, record::kMaxCategories + 1> g_reporting;

FixedText<255> summarise(const Breach& breach) noexcept {
  const bool is_total = breach.account == record::kMaxCategories;
  FixedText<255> text;
  text << "the " << (is_total ? "total" : name_of(static_cast<record::Category>(breach.account))) << " ceiling of "
       << size_text(static_cast<std::int64_t>(breach.ceiling.bytes)).view()
       << (breach.ceiling.action == Action::warn ? " is passed by" : " refuses") << " a request for " << breach.asked
       << " bytes, with " << size_text(breach.held).view() << " held";
  if (breach.kept_free != 0) text << " and " << size_text(breach.kept_free).view() << " kept for the garbage collector";
  return text;
}

void add_holders(FaultReport& report, std::size_t account) noexcept {
  struct Holder {
    const record::Site* site;
    std::uint64_t bytes;
  };
  std::array<Holder, kHolders + 1> largest{};
  for_each_holder([&](const record::Site& site, std::uint64_t bytes) {
    const bool counts = account == record::kMaxCategories || account == record::index_of(site.category);
    if (!counts || bytes <= largest[kHolders - 1].bytes) return;
    largest.back() = {&site, bytes};
    std::ranges::sort(largest, std::greater{}, &Holder::bytes);
  });
  for (const Holder& holder : std::span{largest}.first(kHolders)) {
    if (holder.bytes == 0) break;
    FixedText<127> title;
    title << size_text(static_cast<std::int64_t>(holder.bytes)).view() << " of " << name_of(holder.site->category)
          << " is held by";
    report.add_stack(title.view(), holder.site->stack, kHolderFrames);
  }
}

}  // namespace

void report_limit(ThreadState& thread, const stack::Caller& caller, const Breach& breach) noexcept {
  Reporting& reporting = g_reporting[breach.account];
  const bool is_fatal = breach.ceiling.action == Action::abort;
  const auto is_first = [&] { return is_fatal || shared::load(reporting.explained) != breach.ceiling.bytes + 1; };
  const auto is_due = [&] { return is_first() || sys::monotonic_ms() >= shared::load(reporting.next_ms); };
  if (!is_due() || stack::is_on_side_stack()) return;

  capture_stack(thread, caller);
  stack::on_side_stack([&] {
    if (!is_due()) return;
    const FixedText<255> summary = summarise(breach);
    if (is_first()) {
      FaultReport report{record::FaultKind::limit, summary.view()};
      report.details().size = breach.asked;
      report.add_current_stack("asked by", thread);
      add_holders(report, breach.account);
      report.send();
    } else {
      FixedText<511> line;
      sys::write_to_stderr((line << "nmt: limit: again, " << summary.view() << '\n').view());
    }
    // Set last: another thread that is refused meanwhile waits for this report before it can crash the host.
    shared::store(reporting.next_ms, sys::monotonic_ms() + kQuietMs);
    shared::store(reporting.explained, breach.ceiling.bytes + 1);
  });
  if (is_fatal) abort_host(thread);
}

}  // namespace nmt::track
