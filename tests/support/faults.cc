#include "support/faults.h"

#include <type_traits>

#include "kernel/base/error.h"

namespace nunatak::test {
namespace {

using FaultsPtr = std::shared_ptr<Faults>;

template <typename Perform>
auto answer(Faults& faults, const Call& call, const Perform& perform) {
  std::invoke_result_t<Perform> result{};
  faults.run(call, [&] { result = perform(); });
  return result;
}

class FaultyInput : public InputFile {
 public:
  FaultyInput(std::shared_ptr<InputFile> file, FaultsPtr faults)
      : InputFile(file->path()), file_(std::move(file)), faults_(std::move(faults)) {}

  int64_t size() const override { return file_->size(); }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    faults_->run({"read", path()}, [&] { file_->read_into(offset, length, out); });
  }

  std::shared_ptr<InputFile> file_;
  FaultsPtr faults_;
};

class FaultyOutput : public OutputFile {
 public:
  FaultyOutput(std::unique_ptr<OutputFile> file, std::string path, FaultsPtr faults)
      : file_(std::move(file)), path_(std::move(path)), faults_(std::move(faults)) {}

  void write(std::string_view bytes) override {
    faults_->run({"write", path_}, [&] { file_->write(bytes); });
  }
  void close() override {
    faults_->run({"close", path_}, [&] { file_->close(); });
  }

 private:
  std::unique_ptr<OutputFile> file_;
  std::string path_;
  FaultsPtr faults_;
};

class FaultyIO : public FileIO {
 public:
  FaultyIO(std::shared_ptr<FileIO> io, FaultsPtr faults)
      : io_(std::move(io)), faults_(std::move(faults)) {}

  std::shared_ptr<InputFile> open(const std::string& path) override {
    return std::make_shared<FaultyInput>(
        answer(*faults_, {"open", path}, [&] { return io_->open(path); }), faults_);
  }
  std::unique_ptr<OutputFile> create(const std::string& path) override {
    return std::make_unique<FaultyOutput>(
        answer(*faults_, {"create", path}, [&] { return io_->create(path); }), path, faults_);
  }
  std::vector<std::string> list(const std::string& folder) override {
    return answer(*faults_, {"list", folder}, [&] { return io_->list(folder); });
  }
  void walk(const std::string& folder, const std::function<void(ListedFile)>& visit) override {
    faults_->run({"walk", folder}, [&] { io_->walk(folder, visit); });
  }
  void remove(const std::string& path) override {
    faults_->run({"remove", path}, [&] { io_->remove(path); });
  }

 private:
  std::shared_ptr<FileIO> io_;
  FaultsPtr faults_;
};

class FaultyStore : public PointerStore {
 public:
  FaultyStore(std::shared_ptr<PointerStore> store, FaultsPtr faults, SwapFunction swap)
      : store_(std::move(store)), faults_(std::move(faults)), swap_(std::move(swap)) {}

  std::vector<Namespace> namespaces() override {
    return answer(*faults_, {"namespaces", "the catalog"}, [&] { return store_->namespaces(); });
  }
  std::optional<Properties> namespace_properties(const Namespace& space) override {
    return answer(*faults_, {"namespace_properties", format_name(space)},
                  [&] { return store_->namespace_properties(space); });
  }
  void create_namespace(const Namespace& space, const Properties& properties) override {
    faults_->run({"create_namespace", format_name(space)},
                 [&] { store_->create_namespace(space, properties); });
  }
  void update_namespace(const Namespace& space, const Properties& set,
                        const std::vector<std::string>& remove) override {
    faults_->run({"update_namespace", format_name(space)},
                 [&] { store_->update_namespace(space, set, remove); });
  }
  void drop_namespace(const Namespace& space) override {
    faults_->run({"drop_namespace", format_name(space)}, [&] { store_->drop_namespace(space); });
  }
  std::vector<std::string> tables(const Namespace& space) override {
    return answer(*faults_, {"tables", format_name(space)}, [&] { return store_->tables(space); });
  }
  bool has_table(const TableName& name) override {
    return answer(*faults_, {"has_table", name.name}, [&] { return store_->has_table(name); });
  }
  void rename_table(const TableName& from, const TableName& to) override {
    faults_->run({"rename_table", from.name}, [&] { store_->rename_table(from, to); });
  }
  std::string drop_table(const TableName& name) override {
    return answer(*faults_, {"drop_table", name.name}, [&] { return store_->drop_table(name); });
  }
  Properties notes(const Namespace& space) override {
    return answer(*faults_, {"notes", format_name(space)}, [&] { return store_->notes(space); });
  }
  void update_notes(const Namespace& space, const Properties& set,
                    const std::vector<std::string>& remove) override {
    faults_->run({"update_notes", format_name(space)},
                 [&] { store_->update_notes(space, set, remove); });
  }
  std::map<TableName, std::string> pointers(std::string_view part) override {
    return answer(*faults_, {"pointers", part}, [&] { return store_->pointers(part); });
  }
  bool is_borrowed(const TableName& name, const TableMetadata& table) override {
    return answer(*faults_, {"is_borrowed", name.name},
                  [&] { return store_->is_borrowed(name, table); });
  }
  std::optional<std::string> pointer(const TableName& name) override {
    return answer(*faults_, {"pointer", name.name}, [&] { return store_->pointer(name); });
  }
  bool swap(const std::vector<PointerSwap>& swaps) override {
    return answer(*faults_, {"swap", swaps.at(0).name.name},
                  [&] { return swap_ ? swap_(swaps) : store_->swap(swaps); });
  }

 private:
  std::shared_ptr<PointerStore> store_;
  FaultsPtr faults_;
  SwapFunction swap_;
};

}  // namespace

void Faults::arm(int64_t nth_call, Fault fault) {
  nth_call_ = nth_call;
  fault_ = fault;
  calls_ = 0;
  struck_ = powerless_ = false;
}

void Faults::run(const Call& call, const std::function<void()>& perform) {
  Fault fault = hook ? hook(call) : Fault::kNone;
  if (++calls_ == nth_call_) fault = fault_;
  if (fault == Fault::kPowerLoss) powerless_ = true;
  if (powerless_) fault = Fault::kPowerLoss;
  if (fault == Fault::kNone) return perform();
  struck_ = true;
  if (fault == Fault::kDoneButFailed) perform();
  fail(kIo, "{} failed on {}: an injected fault", call.method, call.subject);
}

std::shared_ptr<FileIO> with_faults(std::shared_ptr<FileIO> io, FaultsPtr faults) {
  return std::make_shared<FaultyIO>(std::move(io), std::move(faults));
}

std::shared_ptr<PointerStore> with_faults(std::shared_ptr<PointerStore> store, FaultsPtr faults,
                                          SwapFunction swap) {
  return std::make_shared<FaultyStore>(std::move(store), std::move(faults), std::move(swap));
}

}  // namespace nunatak::test
