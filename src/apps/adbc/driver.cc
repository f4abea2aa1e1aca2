// The table of C functions that a driver manager asks for. It answers for those that are left null.

#include <arrow/c/bridge.h>

#include <cstring>

#include "apps/adbc/errors.h"
#include "apps/adbc/listings.h"
#include "apps/adbc/statement.h"
#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"

namespace nunatak::adbc {
namespace {

// A statement may outlive its connection's handle, so each handle holds a shared pointer.
template <typename Object, typename Handle>
std::shared_ptr<Object>& held_by(Handle* handle) {
  if (handle == nullptr || handle->private_data == nullptr)
    throw InvalidState("the handle is new or released");
  return *static_cast<std::shared_ptr<Object>*>(handle->private_data);
}
Database& own(AdbcDatabase* handle) { return *held_by<Database>(handle); }
Connection& own(AdbcConnection* handle) { return *held_by<Connection>(handle); }
Statement& own(AdbcStatement* handle) { return *held_by<Statement>(handle); }

template <typename Object, typename Handle>
AdbcStatusCode create(Handle* handle, AdbcError* error) {
  return guarded(error, [&] { handle->private_data = new auto(std::make_shared<Object>()); });
}

template <typename Object, typename Handle>
AdbcStatusCode release(Handle* handle, AdbcError* error) {
  return guarded(error, [&] {
    delete &held_by<Object>(handle);
    handle->private_data = nullptr;
  });
}

std::optional<std::string> if_given(const char* text) {
  return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
}

std::string required(const char* text) {
  if (text == nullptr) fail(kInvalidArgument, "a null pointer was given in place of a text");
  return text;
}

template <typename Handle>
AdbcStatusCode set_option(Handle* handle, const char* key, const char* value, AdbcError* error) {
  return guarded(error, [&] { own(handle).set_option(required(key), required(value)); });
}

template <typename Handle>
AdbcStatusCode cancel(Handle* handle, AdbcError* error) {
  return guarded(error, [&] { own(handle).cancel(); });
}

void give_schema(const Fields& fields, ArrowSchema* out) {
  check(arrow::ExportSchema(*to_arrow(fields), out));
}

void fill_database(AdbcDriver& driver) {
  driver.DatabaseNew = create<Database>;
  driver.DatabaseRelease = release<Database>;
  driver.DatabaseSetOption = set_option;
  driver.DatabaseSetOptionInt = [](AdbcDatabase* self, const char* key, int64_t value,
                                   AdbcError* error) {
    return guarded(error, [&] { own(self).set_option(required(key), std::to_string(value)); });
  };
  driver.DatabaseInit = [](AdbcDatabase* self, AdbcError* error) {
    return guarded(error, [&] { own(self).init(); });
  };
}

void fill_connection(AdbcDriver& driver) {
  driver.ConnectionNew = create<Connection>;
  driver.ConnectionRelease = release<Connection>;
  driver.ConnectionSetOption = set_option;
  driver.ConnectionCancel = cancel;
  driver.ConnectionInit = [](AdbcConnection* self, AdbcDatabase* database, AdbcError* error) {
    return guarded(error, [&] { own(self).init(own(database)); });
  };
  driver.ConnectionCommit = [](AdbcConnection* self, AdbcError* error) {
    return guarded(error, [&] { own(self).end_transaction("COMMIT"); });
  };
  driver.ConnectionRollback = [](AdbcConnection* self, AdbcError* error) {
    return guarded(error, [&] { own(self).end_transaction("ROLLBACK"); });
  };
  driver.ConnectionGetOption = [](AdbcConnection* self, const char* key, char* out, size_t* size,
                                  AdbcError* error) {
    return guarded(error, [&] {
      const std::string value = own(self).option(required(key));
      if (value.size() < *size) std::memcpy(out, value.c_str(), value.size() + 1);
      *size = value.size() + 1;
    });
  };
}

void fill_listings(AdbcDriver& driver) {
  driver.ConnectionGetInfo = [](AdbcConnection*, const uint32_t* codes, size_t count,
                                ArrowArrayStream* out, AdbcError* error) {
    return guarded(error, [&] {
      std::optional<std::set<uint32_t>> wanted;
      if (codes != nullptr) wanted.emplace(codes, codes + count);
      give_stream(list_info(wanted), out);
    });
  };
  driver.ConnectionGetTableTypes = [](AdbcConnection*, ArrowArrayStream* out, AdbcError* error) {
    return guarded(error, [&] { give_stream(list_table_types(), out); });
  };
  driver.ConnectionGetObjects = [](AdbcConnection* self, int depth, const char* catalog,
                                   const char* space, const char* table, const char** types,
                                   const char* column, ArrowArrayStream* out, AdbcError* error) {
    return guarded(error, [&] {
      ObjectFilter filter{depth, if_given(catalog), if_given(space), if_given(table),
                          if_given(column)};
      if (types != nullptr) {
        for (auto& all = filter.table_types.emplace(); *types != nullptr; ++types)
          all.insert(*types);
      }
      own(self).with_session(
          [&](SqlSession& session) { give_stream(list_objects(session.impl(), filter), out); });
    });
  };
  driver.ConnectionGetTableSchema = [](AdbcConnection* self, const char* catalog, const char* space,
                                       const char* table, ArrowSchema* out, AdbcError* error) {
    return guarded(error, [&] {
      own(self).with_session([&](SqlSession& session) {
        const sql::Parts name =
            table_parts(session.impl(), if_given(catalog), if_given(space), required(table));
        give_schema(columns_of_table(session.impl(), name), out);
      });
    });
  };
}

void fill_statement(AdbcDriver& driver) {
  driver.StatementRelease = release<Statement>;
  driver.StatementCancel = cancel;
  driver.StatementNew = [](AdbcConnection* connection, AdbcStatement* self, AdbcError* error) {
    return guarded(error, [&] {
      self->private_data = new auto(std::make_shared<Statement>(held_by<Connection>(connection)));
    });
  };
  driver.StatementSetOption = [](AdbcStatement* self, const char* key, const char* value,
                                 AdbcError* error) {
    return guarded(error, [&] { own(self).set_option(required(key), value); });
  };
  driver.StatementSetSqlQuery = [](AdbcStatement* self, const char* query, AdbcError* error) {
    return guarded(error, [&] { own(self).set_query(required(query)); });
  };
  driver.StatementPrepare = [](AdbcStatement* self, AdbcError* error) {
    return guarded(error, [&] { own(self).prepare(); });
  };
  driver.StatementBind = [](AdbcStatement* self, ArrowArray* values, ArrowSchema* schema,
                            AdbcError* error) {
    return guarded(error, [&] {
      const Batch batch = unwrap(arrow::ImportRecordBatch(values, schema), kInvalidArgument);
      check(batch->ValidateFull(), kInvalidArgument);
      own(self).bind({batch->schema(), each_batch_of({batch})});
    });
  };
  driver.StatementBindStream = [](AdbcStatement* self, ArrowArrayStream* given, AdbcError* error) {
    return guarded(error, [&] {
      ArrowStream stream;
      *stream.get() = std::exchange(*given, {});
      own(self).bind(import_stream(std::move(stream)));
    });
  };
  driver.StatementExecuteQuery = [](AdbcStatement* self, ArrowArrayStream* out, int64_t* affected,
                                    AdbcError* error) {
    return guarded(error, [&] {
      const int64_t count = own(self).execute(out);
      if (affected != nullptr) *affected = count;
    });
  };
  driver.StatementExecuteSchema = [](AdbcStatement* self, ArrowSchema* out, AdbcError* error) {
    return guarded(error, [&] { give_schema(own(self).describe(), out); });
  };
}

}  // namespace
}  // namespace nunatak::adbc

// A driver manager derives this name from the library's, libadbc_driver_nunatak.so.
extern "C" [[gnu::visibility("default")]] AdbcStatusCode
AdbcDriverNunatakInit(  // NOLINT(readability-identifier-naming)
    int version, void* out, AdbcError* error) {
  using namespace nunatak;  // NOLINT(google-build-using-namespace)
  return adbc::guarded(error, [&] {
    if (version != ADBC_VERSION_1_0_0 && version != ADBC_VERSION_1_1_0)
      fail(kUnsupported, "Nunatak has ADBC 1.0 and 1.1, and not version {}", version);
    AdbcDriver driver{};
    driver.ErrorFromArrayStream = adbc::error_of_stream;
    for (const auto fill :
         {adbc::fill_database, adbc::fill_connection, adbc::fill_listings, adbc::fill_statement})
      fill(driver);
    std::memcpy(out, &driver,
                version == ADBC_VERSION_1_0_0 ? ADBC_DRIVER_1_0_0_SIZE : ADBC_DRIVER_1_1_0_SIZE);
  });
}
