// A program's own pointer, as a catalog of one table.

#include "kernel/base/error.h"
#include "kernel/catalog/loaded_table.h"
#include "kernel/catalog/pointer_catalog.h"
#include "kernel/metadata/metadata_json.h"
#include "nunatak/kernel.h"

namespace nunatak::kernel {
namespace {

class OneTable : public PointerStore {
 public:
  explicit OneTable(std::shared_ptr<TablePointer> pointer) : pointer_(std::move(pointer)) {}

  std::optional<std::string> pointer(const TableName&) override { return pointer_->get(); }

  bool swap(const std::vector<PointerSwap>& swaps) override {
    try {
      return pointer_->swap(swaps.at(0).expected, swaps.at(0).next);
    } catch (const std::exception& error) {
      throw Error(kCommitUnknown, error.what());
    }
  }

  bool is_borrowed(const TableName&, const TableMetadata&) override {
    return !pointer_->is_the_owners();
  }
  Kinship compare_identity(const std::string&) override {
    return pointer_->is_the_owners() ? Kinship::kSame : Kinship::kUnknown;
  }

  std::map<TableName, std::string> pointers(std::string_view) override { return {}; }
  std::vector<Namespace> namespaces() override { return {}; }
  std::optional<Properties> namespace_properties(const Namespace&) override { return std::nullopt; }
  std::vector<std::string> tables(const Namespace&) override { return {}; }
  bool has_table(const TableName& name) override { return !name.is_view; }

  void create_namespace(const Namespace&, const Properties&) override { refuse(); }
  void update_namespace(const Namespace&, const Properties&,
                        const std::vector<std::string>&) override {
    refuse();
  }
  void drop_namespace(const Namespace&) override { refuse(); }
  void rename_table(const TableName&, const TableName&) override { refuse(); }
  std::string drop_table(const TableName&) override { refuse(); }

 private:
  [[noreturn]] static void refuse() {
    fail(kUnsupported, "a table that was opened by its pointer has no names to change");
  }

  std::shared_ptr<TablePointer> pointer_;
};

Context context_of(const Options& options) {
  return {options.io ? options.io : make_local_io(),
          std::make_shared<Runtime>(
              ResourceOptions{options.memory_bytes, options.threads, options.run_task}),
          options.key_manager};
}

}  // namespace

Table open(std::shared_ptr<TablePointer> pointer, const Options& options) {
  const Context context = context_of(options);
  const auto catalog = make_pointer_catalog(std::make_shared<OneTable>(std::move(pointer)),
                                            context.io, context.runtime, "");
  const TableName name{{"kernel"}, "table"};
  return Table(std::make_shared<LoadedTable>(context, catalog, name, catalog->load(name).value()));
}

Table open(const std::string& metadata_location, const Options& options) {
  const Context context = context_of(options);
  const TableState state{read_metadata(*context.io, metadata_location), metadata_location};
  return Table(std::make_shared<LoadedTable>(context, nullptr, TableName(), state));
}

}  // namespace nunatak::kernel
