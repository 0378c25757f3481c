#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace nmt::heap::log {

// Calls `visit` with each line of a plain or gzipped file, in constant memory; "-" is standard input. Throws InputError
// if the file cannot be read.
void for_each_line(const std::string& path, const std::function<void(std::string_view)>& visit);

}  // namespace nmt::heap::log
