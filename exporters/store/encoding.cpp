#include "exporters/store/encoding.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <boost/endian/buffers.hpp>
#include <climits>
#include <cstring>
#include <stdexcept>

namespace laggard {
namespace {

constexpr std::array<char, 8> kMagic{'L', 'A', 'G', 'G', 'A', 'R', 'D', '\n'};

struct Header {
  std::array<char, 8> magic;
  boost::endian::little_uint32_buf_t format;
  boost::endian::little_uint32_buf_t checksum;
  boost::endian::little_uint64_buf_t size;
};
static_assert(sizeof(Header) == 24);

std::uint32_t checksum_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

std::string encode_profile(const Profile& profile) {
  std::string bytes(sizeof(Header), '\0');
  if (!profile.AppendToString(&bytes)) {
    throw std::runtime_error("the profile is larger than the 2 GB that a result can hold");
  }
  const std::string_view body = std::string_view(bytes).substr(sizeof(Header));
  Header header{};
  header.magic = kMagic;
  header.format = kResultFormat;
  header.checksum = checksum_of(body);
  header.size = body.size();
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

Profile decode_profile(std::string_view bytes) {
  if (!std::string_view(kMagic.data(), kMagic.size()).starts_with(bytes.substr(0, kMagic.size()))) {
    throw std::runtime_error("is not a Laggard profile");
  }
  if (bytes.size() < sizeof(Header)) {
    throw std::runtime_error("is truncated: it ends within its header");
  }
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.format.value() > kResultFormat) {
    throw std::runtime_error(
        fmt::format("has format {}, and needs a newer Laggard: this one reads up to format {}",
                    header.format.value(), kResultFormat));
  }
  const std::string_view body = bytes.substr(sizeof header);
  if (body.size() < header.size.value()) {
    throw std::runtime_error(fmt::format("is truncated: it holds {} of its profile's {} bytes",
                                         body.size(), header.size.value()));
  }
  if (header.format.value() == 0 || body.size() != header.size.value() ||
      checksum_of(body) != header.checksum.value()) {
    throw std::runtime_error("is corrupt: it does not match its checksum");
  }
  Profile profile;
  if (body.size() > INT_MAX ||
      !profile.ParseFromArray(body.data(), static_cast<int>(body.size()))) {
    throw std::runtime_error("is corrupt: its profile cannot be parsed");
  }
  return profile;
}

}  // namespace laggard
