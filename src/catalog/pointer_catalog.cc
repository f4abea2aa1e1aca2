#include "catalog/pointer_catalog.h"

#include <algorithm>

#include "base/compression.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/path.h"
#include "metadata/locations.h"
#include "metadata/metadata_json.h"
#include "metadata/properties.h"

namespace nunatak {
namespace {

using Outcome = CommitResult::Outcome;

// A name becomes one folder, whatever it holds. Some engines read "%", "#" and "?" as a URI does.
std::string folder_for(std::string name) {
  for (char& c : name) {
    if (!is_letter(c) && !is_digit(c) && c != '-' && (c & 0x80) == 0) c = '_';
  }
  return std::string(first_code_points(name, 60));
}

class PointerCatalog : public CatalogBackend {
 public:
  PointerCatalog(std::shared_ptr<PointerStore> store, std::shared_ptr<FileIO> io,
                 std::shared_ptr<Runtime> runtime, std::string warehouse)
      : store_(std::move(store)),
        io_(std::move(io)),
        runtime_(std::move(runtime)),
        warehouse_(std::move(warehouse)) {}

  NameStore& names() override { return *store_; }

  std::string default_location(const TableName& name) override {
    const auto properties = store_->namespace_properties(name.space);
    std::string location(
        without_trailing_slash(text_property(properties.value_or(Properties()), "location")));
    if (location.empty()) {
      location = warehouse_;
      for (const std::string& level : name.space) location += "/" + folder_for(level);
    }
    location += "/" + folder_for(name.name);
    // A renamed or dropped table still has its files there, and tables must not share a folder.
    if (io_->list(location + "/metadata").empty()) return location;
    return location + "-" + runtime_->random_uuid().substr(0, 8);
  }

  std::optional<TableState> load(const TableName& name, const TableState& known) override {
    for (auto location = store_->pointer(name); location;) {
      if (*location == known.location) return known;
      try {
        return TableState{read_metadata(*io_, *location), *location};
      } catch (const Error& error) {
        // A newer commit may have trimmed the file away since we read the pointer.
        if (error.code() != kNotFound) throw;
        const auto missing = std::exchange(location, store_->pointer(name));
        if (location == missing) throw;
      }
    }
    return std::nullopt;
  }

  CommitResult commit(const TableName& name, const TableState& base,
                      const Commit& commit) override {
    if (std::string unmet = unmet_requirement(*base.metadata, commit.requirements);
        !unmet.empty()) {
      return {Outcome::kStale, {}, std::move(unmet)};
    }
    const TableState next = write_next(base, commit.updates);
    try {
      runtime_->check_interrupt();
      if (store_->swap({{name, base.location, next.location}})) {
        remove_trimmed_files(*base.metadata, *next.metadata);
        return {Outcome::kDone, next};
      }
    } catch (const Error& error) {
      if (error.code() == kIo || error.code() == kCommitUnknown) {
        return {Outcome::kUnknown, next, error.what()};
      }
      io_->remove_quietly(next.location);
      throw;
    } catch (const std::exception& error) {
      return {Outcome::kUnknown, next, error.what()};
    }
    io_->remove_quietly(next.location);
    return {Outcome::kStale, {}, "another commit came first"};
  }

  TableState register_table(const TableName& name, const std::string& location) override {
    TableState state{read_metadata(*io_, location), location};
    if (!store_->swap({{name, "", location}})) {
      fail(kAlreadyExists, "the table {} already exists", name.to_string());
    }
    return state;
  }

 private:
  TableState write_next(const TableState& base, const Updates& updates) {
    TableMetadata next = apply_updates(*base.metadata, base.location, updates, runtime_->now_ms());
    if (next.uuid.empty()) next.uuid = runtime_->random_uuid();
    std::string location = next_metadata_location(next, base.location, runtime_->random_uuid());
    std::string text = to_json(next);
    // Nothing that we could not read back may become the table.
    if (text.size() > kMaxMetadataBytes || !is_utf8(text)) {
      fail(kInvalidArgument, "the table's metadata must be UTF-8, within the limit of {} bytes",
           kMaxMetadataBytes);
    }
    if (location.ends_with(".gz.metadata.json")) text = compress(Codec::kGzip, text);
    try {
      io_->write_file(location, text);
    } catch (const Error& error) {
      if (error.code() != kAlreadyExists) io_->remove_quietly(location);
      throw;
    }
    return {std::make_shared<TableMetadata>(std::move(next)), std::move(location)};
  }

  void remove_trimmed_files(const TableMetadata& base, const TableMetadata& next) noexcept {
    const std::string enabled =
        text_property(next.properties, "write.metadata.delete-after-commit.enabled");
    if (!equals_ignoring_case(enabled, "true")) return;
    for (const MetadataLogEntry& old : base.metadata_log) {
      if (std::ranges::count(next.metadata_log, old.file, &MetadataLogEntry::file) == 0) {
        io_->remove_quietly(old.file);
      }
    }
  }

  std::shared_ptr<PointerStore> store_;
  std::shared_ptr<FileIO> io_;
  std::shared_ptr<Runtime> runtime_;
  std::string warehouse_;
};

}  // namespace

std::shared_ptr<CatalogBackend> make_pointer_catalog(std::shared_ptr<PointerStore> store,
                                                     std::shared_ptr<FileIO> io,
                                                     std::shared_ptr<Runtime> runtime,
                                                     std::string warehouse) {
  return std::make_shared<PointerCatalog>(std::move(store), std::move(io), std::move(runtime),
                                          std::move(warehouse));
}

}  // namespace nunatak
