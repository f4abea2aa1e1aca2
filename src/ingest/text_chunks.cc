#include "ingest/text_chunks.h"

#include <cstring>

#include "base/limits.h"

namespace nunatak {

std::string TextChunk::place(const char* at) const {
  return str("{}, line {}", source->name, line_at(*source, offset + (at - text.data())));
}

ChunkReader::ChunkReader(const Source& source, size_t chunk_bytes)
    : source_(source), chunk_bytes_(chunk_bytes), read_(open_bytes(source.open())) {
  rest_.resize(kByteOrderMark.size());
  rest_.resize(read_(rest_.data(), rest_.size()));
  if (rest_ == kByteOrderMark) offset_ = std::ssize(std::exchange(rest_, {}));
}

void ChunkReader::skip_lines(int64_t count) {
  const auto peek = [&] {
    if (char c = 0; rest_.empty() && read_(&c, 1) == 1) rest_ = c;
    return rest_.empty() ? EOF : static_cast<unsigned char>(rest_[0]);
  };
  for (int64_t skipped = 0; skipped < count; ++offset_) {
    const int c = peek();
    // Else an overwrite would take the file for one with no rows.
    if (c == EOF)
      fail(kInvalidArgument, "{} ends within the {} lines to skip", source_.name, count);
    rest_.erase(0, 1);
    skipped += c == '\n' || (c == '\r' && peek() != '\n');
  }
}

std::optional<TextChunk> ChunkReader::next(const WholeRows& whole_rows) {
  while (!ended_) {
    const size_t wanted =
        std::min(rest_.size() + std::max(chunk_bytes_, rest_.size()), kMaxTextRowBytes);
    TextChunk chunk{.source = &source_, .offset = offset_};
    chunk.storage = unwrap(arrow::AllocateBuffer(wanted + TextChunk::kPadding));
    char* const data = chunk.storage->mutable_data_as<char>();
    const size_t kept = rest_.copy(data, rest_.size());
    const size_t filled = kept + read_(data + kept, wanted - kept);
    ended_ = filled < wanted;
    chunk.text = {data, ended_ ? filled : whole_rows({data, filled})};
    if (chunk.text.empty() && filled == kMaxTextRowBytes) {
      fail(kInvalidArgument, "{}: the row is past the limit of {} MiB; is a quote left open?",
           chunk.place(data), kMaxTextRowBytes >> 20);
    }
    rest_.assign(data + chunk.text.size(), data + filled);
    offset_ += std::ssize(chunk.text);
    std::memset(data + chunk.text.size(), '\n', TextChunk::kPadding);
    if (!chunk.text.empty()) return chunk;
  }
  return std::nullopt;
}

}  // namespace nunatak
