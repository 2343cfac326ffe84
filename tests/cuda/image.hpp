#pragma once

#include <string>
#include <string_view>

// The stand-ins' "PTX": a shared object as text, with a letter for each four bits.
namespace stand_in {

inline constexpr std::string_view ptx_start = "// stand-in\n";

inline std::string as_ptx(std::string_view object) {
  std::string ptx(ptx_start);
  for (const unsigned char byte : object) {
    ptx += {static_cast<char>('a' + (byte / 16)), static_cast<char>('a' + (byte % 16))};
  }
  return ptx;
}

inline std::string from_ptx(std::string_view ptx) {
  std::string object;
  for (std::size_t at = ptx_start.size(); at + 1 < ptx.size(); at += 2) {
    object += static_cast<char>(((ptx[at] - 'a') * 16) + (ptx[at + 1] - 'a'));
  }
  return object;
}

}  // namespace stand_in
