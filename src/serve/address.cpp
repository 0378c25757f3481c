#include "serve/address.h"

#include <arpa/inet.h>
#include <strings.h>

#include <charconv>
#include <cstdint>

#include "process/error.h"

namespace nmt::serve {
namespace {

struct Authority {
  std::string host;
  std::string_view port;
};

Authority split_authority(std::string_view text) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {std::string{host}, colon == std::string_view::npos ? "" : text.substr(colon + 1)};
}

}  // namespace

Address Address::parse(std::string_view text) {
  const auto [host, digits] = text.find(':') == std::string_view::npos ? Authority{"", text} : split_authority(text);
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc{} || end != digits.end())
    fail("--listen {}: expected ADDRESS:PORT, as in 127.0.0.1:9847", text);
  return {host.empty() ? "127.0.0.1" : host, port};
}

std::string Address::authority() const {
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : '[' + host + ']', port);
}

bool is_loopback(std::string_view authority) {
  const std::string host = split_authority(authority).host;
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return strcasecmp(host.c_str(), "localhost") == 0;
}

}  // namespace nmt::serve
