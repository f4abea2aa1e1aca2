// Creates a table and commits one row at a time, through the public API alone.
// Usage: commit_loop WAREHOUSE NAMESPACE.TABLE COUNT

#include <array>
#include <cstdint>
#include <exception>
#include <iostream>
#include <memory>
#include <string>
#include <utility>

#include "nunatak/nunatak.h"

namespace {

// A column owns nothing: its parent holds the storage of both.
template <typename Arrow>
void release_child(Arrow* child) {
  child->release = nullptr;
}

// What a one-column schema or batch owns. The consumer may keep it after the stream is gone.
template <typename Arrow>
struct Storage {
  Arrow column{};
  Arrow* columns = &column;
  int64_t value = 0;
  std::array<const void*, 2> buffers = {nullptr, &value};  // No validity bitmap, then the data.
};

template <typename Arrow>
void release_parent(Arrow* parent) {
  delete static_cast<Storage<Arrow>*>(parent->private_data);
  parent->release = nullptr;
}

template <typename Arrow>
Storage<Arrow>& start_one_column(Arrow* parent) {
  auto* storage = new Storage<Arrow>;
  storage->column.release = release_child<Arrow>;
  *parent = {};
  parent->n_children = 1;
  parent->children = &storage->columns;
  parent->release = release_parent<Arrow>;
  parent->private_data = storage;
  return *storage;
}

int get_schema(ArrowArrayStream* /*stream*/, ArrowSchema* schema) {
  ArrowSchema& column = start_one_column(schema).column;
  schema->format = "+s";
  schema->name = "";
  column.format = "l";
  column.name = "id";
  return 0;
}

int get_next(ArrowArrayStream* stream, ArrowArray* batch) {
  const std::unique_ptr<int64_t> id(
      static_cast<int64_t*>(std::exchange(stream->private_data, nullptr)));
  if (!id) {
    batch->release = nullptr;  // The end of the stream.
    return 0;
  }
  Storage<ArrowArray>& storage = start_one_column(batch);
  storage.value = *id;
  batch->length = storage.column.length = 1;
  batch->buffers = storage.column.buffers = storage.buffers.data();
  batch->n_buffers = 1;
  storage.column.n_buffers = 2;
  return 0;
}

nunatak::ArrowStream one_row(int64_t id) {
  nunatak::ArrowStream rows;
  *rows.get() = {
      .get_schema = get_schema,
      .get_next = get_next,
      .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
      .release =
          [](ArrowArrayStream* stream) {
            delete static_cast<int64_t*>(stream->private_data);
            stream->release = nullptr;
          },
      .private_data = new int64_t(id),
  };
  return rows;
}

void commit_rows(const std::string& warehouse, const std::string& name, int64_t count) {
  nunatak::ConnectOptions options;
  options.warehouse = warehouse;
  const nunatak::Catalog catalog = nunatak::connect(options);
  catalog.create_namespace(name.substr(0, name.rfind('.')));

  nunatak::TableDefinition definition;
  definition.schema = nunatak::Schema::parse("id long");
  nunatak::Table table = catalog.create_table(name, definition);
  for (int64_t id = 0; id < count; ++id) {
    nunatak::Transaction transaction = table.begin();
    transaction.append(one_row(id));
    table = transaction.commit();
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "Usage: commit_loop WAREHOUSE NAMESPACE.TABLE COUNT\n";
    return 2;
  }
  try {
    commit_rows(argv[1], argv[2], std::stoll(argv[3]));
  } catch (const std::exception& error) {
    std::cerr << "commit_loop: " << error.what() << '\n';
    return 1;
  }
}
