// Where the server listens, and which requests are really meant for it.
#pragma once

#include <string>
#include <string_view>

namespace nmt::serve {

struct Address {
  std::string host;
  int port = 0;

  // HOST:PORT or [IPV6]:PORT. A port alone is on loopback.
  static Address parse(std::string_view text);
  std::string authority() const;
};

// Whether a name or address, with or without a port, can only mean this machine.
bool is_loopback(std::string_view authority);

}  // namespace nmt::serve
