#pragma once

#include <cstdint>
#include <filesystem>

#include "reducer/model/profile.pb.h"

// The profiles in a result folder. Each file is replaced atomically and is private to the user.
// Everything here throws std::runtime_error, with a message for the user.
namespace laggard {

/// The root's view of the whole job, without detail.
void save_live(const std::filesystem::path& folder, const Profile& profile);

/// One agent's own ranks, with detail, and with its row in `nodes`.
void save_shard(const std::filesystem::path& folder, std::uint32_t agent, const Profile& profile);

void save_final(const std::filesystem::path& folder, const Profile& profile);

/// Deletes the live profile and the shards, once the final profile holds all that they did.
void remove_checkpoints(const std::filesystem::path& folder);

/// Whether any profile has been saved in the folder.
bool has_result(const std::filesystem::path& folder);

/// The fullest profile to be had: the final one with the shards of any nodes that it lacks, or else
/// all shards merged, or else the live one. A file that cannot be read becomes a notice, as long as
/// another can.
Profile load_result(const std::filesystem::path& folder);

/// The freshest profile to be had, which may lack detail.
Profile load_live(const std::filesystem::path& folder);

}  // namespace laggard
