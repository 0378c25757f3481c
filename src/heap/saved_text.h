// Scripts and flags, as editors save them and web pages lend them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nmt::heap {

// The lines, whatever ends them, without a byte order mark and with plain spaces for no-break ones.
std::vector<std::string> plain_lines(std::string_view saved);

}  // namespace nmt::heap
