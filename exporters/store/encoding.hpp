#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reducer/model/profile.pb.h"

namespace laggard {

/// Raised only when older readers would misread a profile; adding a field does not raise it.
inline constexpr std::uint32_t kResultFormat = 1;

/// A header with the magic, the format, the size and a checksum, and then the profile.
std::string encode_profile(const Profile& profile);

/// Throws std::runtime_error with words that follow a file's name, such as "is cut short".
Profile decode_profile(std::string_view bytes);

}  // namespace laggard
