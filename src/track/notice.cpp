#include "track/notice.h"

#include <algorithm>

#include "base/shared.h"
#include "base/system.h"
#include "track/environment.h"

namespace nmt::track::notice {
namespace {

bool g_given_by_this_process = false;
bool* g_given = &g_given_by_this_process;

}  // namespace

void inherit() noexcept {
  g_given_by_this_process =
      std::ranges::count(environment::entries(environment::current()), std::string_view{kGivenEntry}) != 0;
}

void share_with_children() noexcept {
  if (g_given != &g_given_by_this_process || was_given()) return;
  const long page = sys::call(SYS_mmap, 0, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (!sys::failed(page)) shared::store(g_given, reinterpret_cast<bool*>(page));
}

void give_once(std::string_view line) noexcept {
  if (!shared::exchange(*g_given, true)) sys::write_to_stderr(line);
}

bool was_given() noexcept { return shared::load(*shared::load(g_given)); }

}  // namespace nmt::track::notice
