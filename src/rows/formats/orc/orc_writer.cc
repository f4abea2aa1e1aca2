// ORC files, with the types and attributes of the spec's Appendix A.
#include <orc/OrcFile.hh>

#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant.h"
#include "rows/formats/file_format.h"
#include "rows/formats/orc/orc_vectors.h"

namespace nunatak {
namespace {

using enum TypeId;
using OrcType = std::unique_ptr<orc::Type>;

// The library looks at the size of its stripe only between batches.
constexpr int64_t kRowsPerStep = 1024;

class Output : public orc::OutputStream {
 public:
  explicit Output(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  int64_t size() const { return size_; }
  uint64_t getLength() const override { return size_; }
  uint64_t getNaturalWriteSize() const override { return 256 << 10; }
  const std::string& getName() const override { return name_; }
  void write(const void* bytes, size_t length) override {
    file_->write({static_cast<const char*>(bytes), length});
    size_ += static_cast<int64_t>(length);
  }
  void flush() override {}
  void close() override { file_->close(); }

 private:
  std::unique_ptr<OutputFile> file_;
  std::string name_ = "ORC file";
  int64_t size_ = 0;
};

OrcType to_orc_type(const Field& field);

OrcType to_orc_struct(const Fields& fields) {
  OrcType type = orc::createStructType();
  for (const Field& field : fields) type->addStructField(field.name, to_orc_type(field));
  return type;
}

OrcType annotated(orc::TypeKind kind, const std::string& key, const std::string& value) {
  OrcType type = orc::createPrimitiveType(kind);
  type->setAttribute(key, value);
  return type;
}

OrcType to_orc_type(const Type& type) {
  if (is_timestamp(type)) {
    return annotated(is_zoned(type) ? orc::TIMESTAMP_INSTANT : orc::TIMESTAMP,
                     "iceberg.timestamp-unit", is_nanoseconds(type) ? "NANOS" : "MICROS");
  }
  switch (type.id) {
    case kBoolean: return orc::createPrimitiveType(orc::BOOLEAN);
    case kInt: return orc::createPrimitiveType(orc::INT);
    case kLong: return annotated(orc::LONG, "iceberg.long-type", "LONG");
    case kTime: return annotated(orc::LONG, "iceberg.long-type", "TIME");
    case kFloat: return orc::createPrimitiveType(orc::FLOAT);
    case kDouble: return orc::createPrimitiveType(orc::DOUBLE);
    case kDecimal: return orc::createDecimalType(type.precision, type.scale);
    case kDate: return orc::createPrimitiveType(orc::DATE);
    case kString: return orc::createPrimitiveType(orc::STRING);
    case kBinary: return annotated(orc::BINARY, "iceberg.binary-type", "BINARY");
    case kUuid: return annotated(orc::BINARY, "iceberg.binary-type", "UUID");
    case kFixed: {
      OrcType fixed = annotated(orc::BINARY, "iceberg.binary-type", "FIXED");
      fixed->setAttribute("iceberg.length", std::to_string(type.length));
      return fixed;
    }
    case kGeometry: return annotated(orc::BINARY, "iceberg.binary-type", "GEOMETRY");
    case kGeography: return annotated(orc::BINARY, "iceberg.binary-type", "GEOGRAPHY");
    case kVariant: {
      OrcType parts = orc::createStructType();
      for (const Field& part : variant_parts()) {
        parts->addStructField(part.name, orc::createPrimitiveType(orc::BINARY));
      }
      parts->setAttribute("iceberg.struct-type", "VARIANT");
      return parts;
    }
    case kStruct: return to_orc_struct(type.fields);
    case kList: return orc::createListType(to_orc_type(type.fields[0]));
    case kMap: return orc::createMapType(to_orc_type(type.fields[0]), to_orc_type(type.fields[1]));
    default: fail(kUnsupported, "the type {} cannot be written to ORC", type.to_string());
  }
}

OrcType to_orc_type(const Field& field) {
  OrcType type = to_orc_type(field.type);
  type->setAttribute("iceberg.id", std::to_string(field.id));
  type->setAttribute("iceberg.required", field.required ? "true" : "false");
  return type;
}

orc::CompressionKind codec_of(const Properties& properties) {
  const std::string name = choice_property(properties, "write.orc.compression-codec",
                                           {"zlib", "zstd", "snappy", "lz4", "none"});
  if (name == "zlib") return orc::CompressionKind_ZLIB;
  if (name == "zstd") return orc::CompressionKind_ZSTD;
  if (name == "snappy") return orc::CompressionKind_SNAPPY;
  return name == "lz4" ? orc::CompressionKind_LZ4 : orc::CompressionKind_NONE;
}

// A name that the file lacks is passed over: delete files have only some of the table's columns.
std::set<uint64_t> bloom_filter_columns(const WriteRequest& request) {
  std::set<std::string, std::less<>> names;
  for (const std::string& name :
       split(text_property(request.properties, "write.orc.bloom.filter.columns"), ',')) {
    names.emplace(trim(name));
  }
  std::set<uint64_t> columns;
  uint64_t column = 0;  // ORC numbers its columns in the order of this walk.
  walk(request.fields, [&](const FieldPath& path) {
    ++column;
    const Type& type = path.back()->type;
    if (is_scalar(type) && names.contains(dotted_name(path))) columns.insert(column);
    if (type.id == kVariant) column += variant_parts().size();
  });
  return columns;
}

double false_positive_rate(const Properties& properties) {
  constexpr std::string_view kKey = "write.orc.bloom.filter.fpp";
  const std::string text = text_property(properties, kKey, "0.05");
  const double rate = parse_number<double>(trim(text)).value_or(0);
  if (rate > 0 && rate < 1) return rate;
  fail(kInvalidArgument, "the table property {} is {}, but must be between 0 and 1", kKey,
       excerpt(text));
}

std::unique_ptr<orc::Writer> open_writer(const orc::Type& type, Output& output,
                                         const WriteRequest& request) {
  const Properties& properties = request.properties;
  uint64_t stripe_bytes = size_property(properties, "write.orc.stripe-size-bytes", 64 << 20);
  // Only a finished stripe shows how well the rows compress, and so when the file is full.
  stripe_bytes = std::min<uint64_t>(
      stripe_bytes, size_property(properties, "write.target-file-size-bytes", INT64_MAX) / 2);
  stripe_bytes = std::min<uint64_t>(stripe_bytes, request.memory_bytes);
  const bool for_speed = choice_property(properties, "write.orc.compression-strategy",
                                         {"speed", "compression"}) == "speed";
  orc::WriterOptions options;
  options.setStripeSize(stripe_bytes)
      .setCompression(codec_of(properties))
      .setCompressionStrategy(for_speed ? orc::CompressionStrategy_SPEED
                                        : orc::CompressionStrategy_COMPRESSION)
      .setColumnsUseBloomFilter(bloom_filter_columns(request))
      .setBloomFilterFPP(false_positive_rate(properties))
      .setDictionaryKeySizeThreshold(0.8)
      .setOutputBufferCapacity(64 << 10)  // Set aside for each stream of each column.
      .setTimezoneName("GMT");
  return orc::createWriter(type, &output, options);
}

class OrcWriter : public FileWriter {
 public:
  OrcWriter(std::unique_ptr<OutputFile> file, const WriteRequest& request)
      : fields_(request.fields),
        type_(to_orc_struct(fields_)),
        output_(std::move(file)),
        writer_(open_writer(*type_, output_, request)) {}

  void write(const Batch& batch) override {
    const int64_t rows = batch->num_rows();
    if (rows == 0) return;
    const auto vector = writer_->createRowBatch(std::min(rows, kRowsPerStep));
    const double row_bytes = static_cast<double>(bytes_of(batch)) / static_cast<double>(rows);
    for (int64_t first = 0; first < rows; first += kRowsPerStep) {
      const int64_t count = std::min(kRowsPerStep, rows - first);
      to_orc(batch, fields_, first, count, *vector);
      if (waiting_rows_ == 0) stripe_offsets_.push_back(output_.size());
      waiting_rows_ += count;
      waiting_bytes_ += row_bytes * static_cast<double>(count);
      writer_->add(*vector);
      note_finished_stripe();
    }
  }

  void flush() override {
    if (waiting_rows_ == 0) return;
    writer_->writeIntermediateFooter();  // The library's only way to end a stripe early.
    note_finished_stripe();
  }

  int64_t estimated_size() const override {
    return output_.size() + static_cast<int64_t>(waiting_bytes_ * shrinkage_);
  }

  WrittenFile close() override {
    writer_->close();
    return {output_.size(), stripe_offsets_};
  }

 private:
  // Nothing reaches the file while a stripe is being filled.
  void note_finished_stripe() {
    const int64_t stripe_bytes = output_.size() - stripe_offsets_.back();
    if (stripe_bytes == 0) return;
    shrinkage_ = std::min(1.0, static_cast<double>(stripe_bytes) / std::max(waiting_bytes_, 1.0));
    waiting_rows_ = 0;
    waiting_bytes_ = 0;
  }

  Fields fields_;
  OrcType type_;
  Output output_;
  std::unique_ptr<orc::Writer> writer_;
  std::vector<int64_t> stripe_offsets_;
  int64_t waiting_rows_ = 0;
  double waiting_bytes_ = 0;  // As Arrow holds them.
  double shrinkage_ = 0.3;  // Of the last stripe, since the library does not tell this one's size.
};

}  // namespace

std::unique_ptr<FileWriter> create_orc(std::unique_ptr<OutputFile> file,
                                       const WriteRequest& request) {
  return std::make_unique<OrcWriter>(std::move(file), request);
}

}  // namespace nunatak
