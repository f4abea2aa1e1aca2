#include <iconv.h>

#include "kernel/base/text.h"
#include "rows/load/sources/source_bytes.h"

namespace nunatak {
namespace {

using namespace std::string_view_literals;

class Decoder {
 public:
  explicit Decoder(const std::string& encoding) : state_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(state_) != -1) return;
    fail(kInvalidArgument, "the encoding {} is unknown; try utf-8, utf-16 or windows-1252",
         excerpt(encoding));
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { iconv_close(state_); }

  // Takes the whole characters off `in`. False at bytes that are none.
  bool decode(std::string& in, std::string& out) const {
    constexpr size_t kMaxBytesPerByte = 4;
    const size_t before = out.size();
    size_t left = in.size();
    size_t room = kMaxBytesPerByte * left;
    out.resize(before + room);
    char* from = in.data();
    char* to = out.data() + before;
    const bool is_sound =
        iconv(state_, &from, &left, &to, &room) != static_cast<size_t>(-1) || errno != EILSEQ;
    in.erase(0, in.size() - left);
    out.resize(out.size() - room);
    return is_sound;
  }

 private:
  iconv_t state_;
};

}  // namespace

std::string marked_encoding_of(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  return start.starts_with("\xFE\xFF")       ? "UTF-16BE"
         : start.starts_with(kByteOrderMark) ? "UTF-8"
                                             : "";
}

ReadBytes decode_bytes(ReadBytes read, const std::string& encoding, const std::string& name) {
  return [=, read = std::move(read), decoder = std::make_shared<Decoder>(encoding),
          in = std::string(), decoded = std::string(),
          offset = size_t{0}](char* out, size_t wanted) mutable {
    constexpr size_t kStep = 16 << 10;
    size_t done = 0;
    for (;;) {
      const size_t count = decoded.copy(out + done, wanted - done);
      decoded.erase(0, count);
      done += count;
      if (done == wanted) return done;
      const size_t kept = in.size();
      in.resize(kept + kStep);
      const size_t added = read(in.data() + kept, kStep);
      in.resize(kept + added);
      offset += added;
      if (in.empty()) return done;
      if (added > 0 && decoder->decode(in, decoded)) continue;
      fail(kInvalidArgument, "{}, byte {}: it is not {} text; `encoding` names another encoding",
           name, offset - in.size() + 1, encoding);
    }
  };
}

}  // namespace nunatak
