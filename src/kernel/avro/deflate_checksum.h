// Avro's deflate has no checksum, and nothing may follow the stream. So ours goes inside it: the
// stream begins with seven empty stored blocks, and the five bits that pad each one's header to a
// byte, which RFC 1951 (3.2.4) has every reader ignore, hold a mark and the CRC-32 of the data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nunatak::avro {

// What goes in front of a deflate stream.
std::string checksum_blocks(uint32_t crc);

// Unset if the block has none.
std::optional<uint32_t> checksum_in(std::string_view deflated);

}  // namespace nunatak::avro
