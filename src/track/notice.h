// The line that says that a record is missing. A server's workers, or a script's commands, would each repeat it.
#pragma once

#include <string_view>

namespace nmt::track::notice {

// In a new program's environment: an ancestor has given the notice.
inline constexpr const char* kGivenEntry = "NMT_NOTICE_GIVEN=1";

void inherit() noexcept;

// Call before a fork. Children then know of each other's notices.
void share_with_children() noexcept;

void give_once(std::string_view line) noexcept;
bool was_given() noexcept;

}  // namespace nmt::track::notice
