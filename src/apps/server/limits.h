// What the server refuses to go past. docs/server.md states each.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernel/commit/retry.h"

namespace nunatak::server {

// For which a commit goes on losing races to other replicas before its client is told.
inline constexpr CommitRetries kCommitRetries{.timeout_ms = 30'000, .max_wait_ms = 64};

inline constexpr int64_t kSecondMs = 1000;
inline constexpr int64_t kMinuteMs = 60 * kSecondMs;

inline constexpr size_t kMaxBodyBytes = size_t{8} << 20;
// Parsing multiplies a body's size, so only a few larger ones are worked on at once.
inline constexpr size_t kLightBodyBytes = size_t{64} << 10;
inline constexpr size_t kMaxFormBytes = size_t{16} << 10;  // Read before its sender is known.
inline constexpr size_t kMaxNameBytes = 255;  // Of a table, or of a namespace with its levels.
inline constexpr size_t kMaxLocationBytes = 900;
inline constexpr size_t kMaxTablesInCommit = 100;
inline constexpr int64_t kMaxPreviewRows = 1000;
inline constexpr size_t kMaxPreviewBytes = size_t{4} << 20;
inline constexpr int kIdleSeconds = 75;
inline constexpr int kStallSeconds = 15;

}  // namespace nunatak::server
