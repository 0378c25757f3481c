#include "base/residence.h"

#include "base/shared.h"

namespace nmt {
namespace {

enum class Filtered : std::uint8_t { unknown, no, yes };
Filtered g_filtered = Filtered::unknown;

// A filter from before the exec cannot be read. Those of service managers kill for mincore, and for no file call.
bool may_have_unknown_filter() noexcept {
  if (shared::load(g_filtered) == Filtered::unknown) {
    constexpr std::string_view kFiltered = "\nSeccomp:\t2";
    const sys::File status{"/proc/self/status", O_RDONLY};
    std::array<char, 256> buffer;
    std::size_t matched = 0;
    for (std::string_view text; matched < kFiltered.size() && !(text = status.read(buffer)).empty();) {
      for (const char character : text) {
        if (matched < kFiltered.size()) matched = character == kFiltered[matched] ? matched + 1 : character == '\n';
      }
    }
    shared::store(g_filtered, matched == kFiltered.size() ? Filtered::yes : Filtered::no);
  }
  return shared::load(g_filtered) == Filtered::yes;
}

bool ask_page_map(std::uintptr_t start, std::span<unsigned char> pages) noexcept {
  const sys::File map{"/proc/self/pagemap", O_RDONLY};
  std::array<std::uint64_t, 128> entries;
  for (std::size_t done = 0; done < pages.size(); done += entries.size()) {
    const std::size_t offset = (start / sys::page_size() + done) * sizeof entries[0];
    if (sys::call(SYS_pread64, map.descriptor(), entries.data(), sizeof entries, offset) <= 0) return false;
    for (std::size_t i = 0; i < entries.size() && done + i < pages.size(); ++i) pages[done + i] = entries[i] >> 63 != 0;
  }
  return true;
}

}  // namespace

bool ask_residence(std::uintptr_t start, std::span<unsigned char> pages) noexcept {
  if (may_have_unknown_filter()) return ask_page_map(start, pages);
  return sys::call(SYS_mincore, start, pages.size() * sys::page_size(), pages.data()) != -EPERM;
}

}  // namespace nmt
