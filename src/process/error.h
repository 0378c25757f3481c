// The command's one kind of failure: it could not tell, and says why. main() turns it into exit status 2.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

namespace nmt {

class Error : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// The message names the cause and, where there is one, a way out.
template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw Error(fmt::format(message, std::forward<Values>(values)...));
}

// "cannot read a.nmt: No such file or directory"
template <class... Values>
[[noreturn]] void fail_with_errno(fmt::format_string<Values...> message, Values&&... values) {
  const int cause = errno;
  fail("{}: {}", fmt::format(message, std::forward<Values>(values)...), std::strerror(cause));
}

}  // namespace nmt
