#include "rows/load/read_sources.h"

#include "kernel/base/parallel.h"
#include "kernel/base/text.h"
#include "kernel/io/concurrency.h"
#include "rows/arrow/arrow_types.h"
#include "rows/load/columns.h"

namespace nunatak {
namespace {

using Stream = OrderedStream<Parsed>;

constexpr size_t kSampleBytes = 1 << 20;
constexpr size_t kSampleChunkBytes = 512 << 10;
// What a file counts for besides its bytes, so that a sample does not open too many.
constexpr size_t kBytesPerFile = 16 << 10;

class Sender : public PieceOutput {
 public:
  Sender(const Reading& reading, const Stream::Emit& emit)
      : ledger_(*reading.context.runtime->memory), emit_(emit) {}

  void add_rows(const Batch& batch) override {
    if (batch->num_rows() == 0) return;
    row_bytes_ += bytes_of(rows.emplace_back(batch));
    if (row_bytes_ >= ledger_.batch_bytes()) send();
  }

  void reserve(int64_t needed, std::string_view what) override {
    ledger_.require(needed, what);
    emit_.reserve(needed);
  }

  void send() {
    if (rows.size() > 1) rows = {concatenate(std::move(rows))};
    const size_t held = 1 + rejects.size() + std::exchange(row_bytes_, 0);
    emit_(std::make_shared<Parsed>(std::exchange(static_cast<Parsed&>(*this), {})), held);
  }

 private:
  const MemoryLedger& ledger_;
  const Stream::Emit& emit_;
  size_t row_bytes_ = 0;
};

// Small files go to a thread in groups, and their rows come back as one batch. A large file is cut
// into pieces here, and those go to all threads.
class Pass {
 public:
  Pass(const Reading& reading, const SourceList& sources, bool is_guessing, Extent extent)
      : reading_(reading), cursor_(sources.read()), ahead_(cursor_()) {
    const Context& context = reading.context;
    const int threads =
        threads_for(*context.io, *context.runtime, ahead_ ? ahead_->path() : "", 1 << 20);
    // Each thread holds a chunk and its parsed rows, which may be several times its size.
    const auto each = [&](int share) {
      return std::clamp<size_t>(context.runtime->memory->budget() / share / threads, 64 << 10,
                                4 << 20);
    };
    reading_.is_guessing = is_guessing;
    reading_.small_bytes = static_cast<int64_t>(each(8));
    reading_.chunk_bytes = each(64);
    group_files_ = std::clamp<int64_t>(sources.count() / 4 / threads, 1, 128);
    auto ahead_bytes = static_cast<int64_t>(2 * reading_.chunk_bytes * threads);
    if (extent == Extent::kSample) {
      // The same on any machine, and with little read ahead.
      reading_.small_bytes = reading_.chunk_bytes = kSampleChunkBytes;
      group_files_ = 1;
      ahead_bytes = 0;
    }
    if (reading.options.reader) group_files_ = 1;
    stream_.emplace([this] { return next_job(); }, *context.runtime,
                    StreamOptions{threads, ahead_bytes});
  }

  // Null at the end. It has at most one batch.
  std::shared_ptr<Parsed> next() { return stream_->next(); }

 private:
  bool is_small(const Source& source) const {
    return source.size <= reading_.small_bytes || reading_.options.reader;
  }

  std::shared_ptr<OpenSource> open(const Source& source, Memo& memo) const {
    auto opened = open_source(reading_, source, memo);
    if (!opened) reading_.notes.warn("empty", source.name + " is empty");
    return opened;
  }

  void read_group(const std::vector<Source>& group, const Stream::Emit& emit) const {
    Memo memo;
    Sender out(reading_, emit);
    for (const Source& source : group) {
      reading_.context.runtime->check_interrupt();
      const auto opened = open(source, memo);
      if (!opened) continue;
      out.bytes += kBytesPerFile;
      while (const Piece piece = opened->next()) {
        piece(out);
        if (out.bytes >= reading_.chunk_bytes) out.send();
      }
    }
    out.send();
  }

  Stream::Job next_job() {
    for (;;) {
      reading_.context.runtime->check_interrupt();
      if (Piece piece = large_ ? large_->next() : Piece()) {
        return [this, piece = std::move(piece)](const Stream::Emit& emit) {
          Sender out(reading_, emit);
          out.bytes = kBytesPerFile;
          piece(out);
          out.send();
        };
      }
      large_ = nullptr;
      if (!ahead_) return {};
      if (is_small(*ahead_)) return next_group();
      Memo memo;
      large_ = open(*std::exchange(ahead_, cursor_()), memo);
    }
  }

  Stream::Job next_group() {
    std::vector<Source> group;
    for (size_t bytes = 0;
         ahead_ && is_small(*ahead_) && group.size() < group_files_ && bytes < reading_.chunk_bytes;
         ahead_ = cursor_()) {
      bytes += group.emplace_back(std::move(*ahead_)).size;
    }
    return [this, group = std::move(group)](const Stream::Emit& emit) { read_group(group, emit); };
  }

  Reading reading_;
  SourceList::Cursor cursor_;
  std::optional<Source> ahead_;
  size_t group_files_ = 1;
  std::shared_ptr<OpenSource> large_;
  std::optional<Stream> stream_;  // Last, so that its threads stop first.
};

// False if it stopped before the end.
bool gather(const Reading& reading, const SourceList& sources, Extent extent, Evidence& evidence) {
  Pass pass(reading, sources, true, extent);
  for (size_t bytes = 0; const auto parsed = pass.next(); bytes += parsed->bytes) {
    if (extent == Extent::kSample && bytes >= kSampleBytes) return false;
    evidence.merge(parsed->evidence);
  }
  return true;
}

}  // namespace

void Evidence::merge(const Evidence& other) {
  text.merge(other.text);
  unite_columns(declared, other.declared);
  unite_columns(misfits, other.misfits);
}

Target infer_target(const Reading& reading, const SourceList& sources, Extent extent,
                    int format_version) {
  Evidence evidence;
  const bool is_whole = gather(reading, sources, extent, evidence);
  if (!is_whole && !evidence.text.is_decided()) {
    return infer_target(reading, sources, Extent::kEveryRow, format_version);
  }
  Target target{evidence.declared, format_version, !is_whole};
  if (reading.target != nullptr) {
    target = {reading.target->fields, format_version};
    widen_columns(target.fields, evidence.declared, format_version);
  }
  evidence.text.extend(target.fields, format_version,
                       [&](const std::string& message) { reading.notes.warn(message, message); });
  use_types_of_version(target.fields, format_version);
  if (reading.target == nullptr || target.fields != reading.target->fields)
    refuse_names_alike(target.fields);
  target.misfits = evidence.misfits;
  unite_columns(target.misfits, evidence.text.misfits(format_version));
  if (target.fields.empty()) fail(kInvalidArgument, "{} names no columns", sources.read()()->name);
  return target;
}

Fields columns_given(const Reading& reading, const SourceList& sources) {
  Evidence evidence;
  gather(reading, sources, Extent::kEveryRow, evidence);
  Fields given = reading.target->fields;
  std::erase_if(given, [&](const Field& field) {
    return !evidence.text.has_member_like(field.name) &&
           match_column(evidence.declared, field.name) == nullptr;
  });
  return given;
}

Rows read_sources(const Reading& reading, const SourceList& sources, ReadEvents events) {
  const auto pass = std::make_shared<Pass>(reading, sources, false, Extent::kEveryRow);
  return {to_arrow(reading.target->fields), [pass, events = std::move(events)]() -> Batch {
            while (const auto parsed = pass->next()) {
              if (events.on_content) events.on_content();
              if (!parsed->rejects.empty() && events.on_rejects) events.on_rejects(parsed->rejects);
              if (!parsed->rows.empty()) return parsed->rows[0];
            }
            return nullptr;
          }};
}

Dialect dialect_of(const Reading& given, const Source& source) {
  Reading reading = given;
  reading.is_guessing = true;
  reading.small_bytes = reading.chunk_bytes = kSampleChunkBytes;
  Dialect dialect{{"file", source.name}};
  Memo memo;
  if (const auto opened = open_source(reading, source, memo, &dialect)) {
    PieceOutput ignored;
    opened->next()(ignored);
    opened->describe(dialect);
  }
  return dialect;
}

}  // namespace nunatak
