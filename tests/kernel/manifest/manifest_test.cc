#include <random>

#include "kernel/base/limits.h"
#include "kernel/manifest/entry_schema.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/manifest/manifest_writer.h"
#include "kernel/types/avro_types.h"
#include "support/expectations.h"
#include "support/memory_io.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

using Entries = std::vector<ManifestEntry>;
using ById = std::map<int, Value>;

void flatten(const avro::Node& record, const Value& values, ById& out) {
  for (size_t i = 0; i < record.children.size(); ++i) {
    const int id = field_id_of(record.children[i]).value();
    out[id] = values.list()[i];
    if (id == 2 || id == 102) flatten(record.children[i], values.list()[i], out);
  }
}

template <typename T>
std::optional<T> maybe(const Value& value) {
  if (value.is_null()) return std::nullopt;
  if constexpr (std::is_same_v<T, std::string>) {
    return value.bytes();
  } else {
    return static_cast<T>(value.integer());
  }
}

Value::List items(const Value& value) { return value.is_null() ? Value::List() : value.list(); }

// The oracle: it decodes everything, and takes its field ids straight from the spec.
Entries read_eagerly(FileIO& io, const std::string& path, const PartitionSpec& spec) {
  const AvroRecords records = AvroRecords::read(io, path);
  avro::Decoder decoder(records.bytes);
  Entries entries(records.count);
  for (ManifestEntry& entry : entries) {
    ById at;
    flatten(*records.schema, decode_avro(*records.schema, decoder), at);
    entry = {static_cast<EntryStatus>(at[0].integer()), at[1].integer(),
             maybe<int64_t>(at[3]).value_or(0), maybe<int64_t>(at[4]).value_or(0)};
    DataFile& file = entry.file = {.content = static_cast<Content>(maybe<int>(at[134]).value_or(0)),
                                   .path = at[100].bytes(),
                                   .format = parse_file_format(at[101].bytes()),
                                   .record_count = at[103].integer(),
                                   .size_bytes = at[104].integer(),
                                   .key_metadata = maybe<std::string>(at[131]),
                                   .sort_order_id = maybe<int>(at[140]),
                                   .first_row_id = maybe<int64_t>(at[142]),
                                   .referenced_data_file = maybe<std::string>(at[143]),
                                   .content_offset = maybe<int64_t>(at[144]),
                                   .content_size = maybe<int64_t>(at[145])};
    for (const PartitionField& field : spec.fields) file.partition.push_back(at[field.field_id]);
    for (const Value& offset : items(at[132])) file.split_offsets.push_back(offset.integer());
    for (const Value& id : items(at[135])) file.equality_ids.push_back(*maybe<int>(id));

    std::map<int, ColumnMetrics> columns;
    const auto read_map = [&]<typename T>(int map_id, std::optional<T> ColumnMetrics::* metric) {
      for (const Value& pair : items(at[map_id])) {
        const int id = *maybe<int>(pair.list()[0]);
        columns.try_emplace(id, id).first->second.*metric = maybe<T>(pair.list()[1]);
      }
    };
    read_map(108, &ColumnMetrics::size);
    read_map(109, &ColumnMetrics::values);
    read_map(110, &ColumnMetrics::nulls);
    read_map(137, &ColumnMetrics::nans);
    read_map(125, &ColumnMetrics::lower);
    read_map(128, &ColumnMetrics::upper);
    for (const auto& [id, column] : columns) file.metrics.push_back(column);
  }
  return entries;
}

class Manifests : public testing::TestWithParam<int> {
 protected:
  int64_t number() { return static_cast<int64_t>(random_() >> (14 + random_() % 50)); }
  bool coin() { return random_() % 2 == 0; }

  ManifestEntry random_entry(bool deletes) {
    const int version = GetParam();
    ManifestEntry entry{static_cast<EntryStatus>(random_() % 3), number(),
                        version > 1 ? number() : 0, version > 1 ? number() : 0};
    DataFile& file = entry.file = {
        .path = str("/f{}", number()),
        .format = static_cast<FileFormat>(random_() % 3),
        .partition = {coin() ? Value() : Value(-number()), std::string(random_() % 4, 'p'),
                      Int128{number() % 1000 - 500}, coin() ? NAN : 0.5},
        .record_count = number(),
        .size_bytes = number()};
    for (int id = 1; id < 200; id += 1 + static_cast<int>(random_() % 60)) {
      ColumnMetrics& column = file.metrics.emplace_back(id, std::nullopt, number());
      for (auto* count : {&column.size, &column.nulls, &column.nans}) {
        if (coin()) *count = number();
      }
      for (auto* bound : {&column.lower, &column.upper}) {
        if (coin()) *bound = std::string(random_() % 150, '\xFF');
      }
    }
    if (coin()) file.metrics.clear();
    while (coin()) file.split_offsets.push_back(number());
    if (coin()) file.sort_order_id = 3;
    if (coin()) file.key_metadata = "key";
    if (!deletes) {
      if (version > 2) file.first_row_id = number();
      return entry;
    }
    file.content = coin() ? Content::kPositionDeletes : Content::kEqualityDeletes;
    while (coin()) file.equality_ids.push_back(static_cast<int>(random_() % 999));
    if (coin()) file.referenced_data_file = "/data";
    if (version > 2 && coin()) file.content_offset = file.content_size = number();
    return entry;
  }

  ManifestFile write(const Entries& entries, bool deletes = false) {
    ManifestWriter writer(table_.context, *metadata_, 0, deletes, 77, [&] { return next_path(); });
    for (const ManifestEntry& entry : entries) writer.add(entry);
    ManifestFile manifest = writer.finish().at(0);
    if (GetParam() > 2 && !deletes) manifest.first_row_id = 1000;
    return manifest;
  }

  // As another writer might: with the fields in any order, and one that is unknown to us.
  ManifestFile write_shuffled(const Entries& entries, ManifestFile manifest) {
    Fields file = data_file_fields(GetParam(), metadata_->partition_fields(metadata_->spec()));
    file.push_back({999, "distinct_counts", Type::list_of({998, "", TypeId::kString})});
    std::ranges::shuffle(file, random_);
    Fields fields = entry_fields(GetParam(), file);
    std::ranges::shuffle(fields, random_);
    manifest.path = next_path();
    avro::ContainerWriter writer(table_.bare_io->create(manifest.path), *table_.runtime,
                                 to_avro_schema(fields, "entry"), {}, Codec::kZstd);
    for (const ManifestEntry& entry : entries) {
      for (const Field& field : fields)
        encode_avro(writer.buffer(), field, entry_value(entry, field));
      writer.end_record();
    }
    manifest.length = writer.close();
    return manifest;
  }

  Entries read_lazily(const ManifestFile& manifest) {
    Entries entries;
    const Context uncached(table_.bare_io, table_.runtime);
    for (ManifestReader reader(uncached, *metadata_, manifest); reader.next();) {
      const DataFile& file = entries.emplace_back(reader.whole_entry()).file;
      for (const int id : {0, 1, file.metrics.empty() ? 2 : file.metrics.back().field_id}) {
        ColumnMetrics expected = file.metrics_of(id);
        expected.size.reset();
        EXPECT_TRUE(reader.metrics_of(id) == expected);
      }
    }
    return entries;
  }

  std::string next_path() { return str("/m{}.avro", paths_++); }

  std::mt19937_64 random_{1};
  int paths_ = 0;
  const MemoryTable table_{"a long, s string, d decimal(9, 2), f double",
                           "a, s, d, f",
                           {{"format-version", std::to_string(GetParam())}}};
  const MetadataPtr metadata_ = table_.metadata();
};

INSTANTIATE_TEST_SUITE_P(Version, Manifests, testing::Values(1, 2, 3),
                         testing::PrintToStringParamName());

TEST_P(Manifests, TheLazyReaderAgreesWithAnEagerOne) {
  for (int round = 0; round < 20; ++round) {
    const bool deletes = GetParam() > 1 && round % 2 == 1;
    Entries entries(round == 0 ? 1500 : 30);
    for (ManifestEntry& entry : entries) entry = random_entry(deletes);
    const ManifestFile ours = write(entries, deletes);
    for (const ManifestFile& manifest : {ours, write_shuffled(entries, ours)}) {
      ASSERT_TRUE(read_eagerly(*table_.bare_io, manifest.path, metadata_->spec()) == entries);
      ASSERT_TRUE(read_lazily(manifest) == entries);
    }
  }
}

TEST_P(Manifests, NewEntriesInheritTheirNumbers) {
  Entries entries{random_entry(false), random_entry(false)};
  for (ManifestEntry& entry : entries) {
    entry = {EntryStatus::kAdded, 77, kUnassigned, {}, entry.file};
    entry.file.first_row_id.reset();
    entry.file.record_count = 5;
  }
  ManifestFile manifest = write(entries);
  if (GetParam() > 1) manifest.sequence_number = 9;
  const ManifestEntry second = read_lazily(manifest).at(1);
  EXPECT_EQ(second.sequence_number, GetParam() > 1 ? 9 : 0);
  EXPECT_EQ(second.file_sequence_number, second.sequence_number);
  EXPECT_EQ(second.file.first_row_id, GetParam() > 2 ? std::optional(1005) : std::nullopt);
}

TEST_P(Manifests, AListKeepsCountsAndPartitionRanges) {
  Entries entries{random_entry(false), random_entry(false)};
  entries[0].file.partition = {-3, "b", Int128{1}, NAN};
  entries[1].file.partition = {Value(), "a", Int128{1}, NAN};
  ManifestFile manifest = write(entries);
  manifest.sequence_number = manifest.min_sequence_number = GetParam() > 1 ? 4 : 0;
  const std::string minus_three = "\xFD" + std::string(7, '\xFF');
  EXPECT_TRUE(manifest.partitions ==
              (std::vector<FieldSummary>{{true, false, minus_three, minus_three},
                                         {false, false, "a", "b"},
                                         {false, false, "\x01", "\x01"},
                                         {false, true}}));
  EXPECT_EQ(manifest.live_files() + manifest.deleted.files, 2);

  const Snapshot snapshot{.manifest_list = "/list.avro"};
  write_manifest_list(table_.context, GetParam(), snapshot, {manifest});
  EXPECT_TRUE(read_manifest_list(table_.context, *metadata_, &snapshot) == std::vector{manifest});
}

// A cut between two blocks leaves a well-formed Avro file, so only the counts above it can tell.
TEST_P(Manifests, OrTheirListCutShortAnywhereAreAnErrorThatNamesThem) {
  table_.append("a", {{1, "s", Int128{1}, 0.5}});
  const MetadataPtr table = table_.metadata();
  const std::string list = table->head()->manifest_list;
  FileIO& io = *table_.bare_io;
  const auto plan = [&] {
    return collect(plan_snapshot({Context(table_.bare_io, table_.runtime), table}, table->head()));
  };
  for (const std::string& path :
       {read_manifest_list(table_.context, *table, table->head()).at(0).path, list}) {
    const std::string whole = io.read_file(path, SIZE_MAX);
    for (size_t size = 0; size <= whole.size(); size += size + 400 < whole.size() ? 97 : 1) {
      io.remove(path);
      EXPECT_ERROR(kNotFound, path, plan());
      io.write_file(path, whole.substr(0, size));
      if (size < whole.size()) EXPECT_ERROR(kCorrupt, path, plan()) << size;
    }
    EXPECT_EQ(plan().size(), 1);
  }
}

TEST_P(Manifests, AWrongRecordedLengthIsOnlyAWarning) {
  ManifestFile manifest = write({random_entry(false)});
  manifest.length -= 40;
  EXPECT_EQ(read_lazily(manifest).size(), 1);
  ASSERT_EQ(table_.runtime->warnings.size(), 1);
  EXPECT_TRUE(table_.runtime->warnings[0].starts_with(manifest.path));
}

TEST(ManifestWriter, StartsAnotherBeforeOneWouldInflatePastTheLimit) {
  const MemoryTable table("id long", "", {{"write.manifest.compression-codec", "zstd"}});
  const MetadataPtr metadata = table.metadata();
  ManifestWriter writer(table.context, *metadata, 0, false, 1,
                        [count = 0]() mutable { return str("/m{}", count++); });
  const ManifestEntry entry{.file = {.path = std::string(1 << 20, 'p')}};
  for (size_t i = 0; i < kMaxManifestBytes >> 20; ++i) writer.add(entry);
  int64_t entries = 0;
  for (const ManifestFile& manifest : writer.finish()) {
    entries += AvroRecords::read(*table.bare_io, manifest.path).count;
  }
  EXPECT_EQ(entries, kMaxManifestBytes >> 20);
}

TEST(ManifestList, PastTheLimitIsRefused) {
  const MemoryTable table("id long");
  const Fields fields{{500, "manifest_path", TypeId::kString, true},
                      {502, "partition_spec_id", TypeId::kInt, true}};
  const Snapshot snapshot{.manifest_list = "/list.avro"};
  avro::ContainerWriter writer(table.bare_io->create(snapshot.manifest_list), *table.runtime,
                               to_avro_schema(fields, "list"), {}, Codec::kZstd);
  for (size_t i = 0; i <= kMaxListedManifests; ++i) {
    writer.buffer().append(2, '\0');
    writer.end_record();
  }
  writer.close();
  expect_limit(50, kCorrupt,
               [&] { read_manifest_list(table.context, *table.metadata(), &snapshot); });
}

TEST(ManifestCache, KeepsTheMostRecentlyUsedWithinItsBudget) {
  const auto io = make_memory_io();
  SeededRuntime runtime;
  for (const char* path : {"/a", "/b", "/c"}) {
    avro::ContainerWriter writer(io->create(path), runtime,
                                 to_avro_schema({{1, "n", TypeId::kLong}}, "r"), {}, Codec::kNone);
    writer.close();
  }
  ManifestCache cache(std::make_shared<MemoryLedger>(80'000));
  const auto a = cache.get(*io, "/a");
  const auto b = cache.get(*io, "/b");
  EXPECT_EQ(cache.get(*io, "/a"), a);
  cache.get(*io, "/c");
  EXPECT_EQ(cache.get(*io, "/a"), a);
  EXPECT_NE(cache.get(*io, "/b"), b);
}

}  // namespace
}  // namespace nunatak::test
