// With the kernel alone: plans a table, and commits a Parquet file that another program wrote.
//
// Usage: kernel POINTER_FILE PARQUET_FILE ROWS
//
// The pointer file stands for a catalog: it holds the path of the table's current metadata file.
// The table has no partitions, and the Parquet file's columns have its field ids.
#include <fcntl.h>
#include <nunatak/kernel.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

namespace kernel = nunatak::kernel;

class PointerFile : public kernel::TablePointer {
 public:
  explicit PointerFile(std::string path) : path_(std::move(path)) {}

  std::string get() override {
    std::string location;
    std::getline(std::ifstream(path_), location);
    return location;
  }

  bool swap(const std::string& expected, const std::string& next) override {
    const LockedFolder folder(std::filesystem::absolute(path_).parent_path());
    if (get() != expected) return false;
    const std::string draft = path_ + ".next";
    std::filesystem::remove(draft);
    nunatak::make_local_io()->write_file(draft, next);
    std::filesystem::rename(draft, path_);
    if (fsync(folder.file) != 0) throw std::runtime_error("cannot sync " + path_);
    return true;
  }

 private:
  struct LockedFolder {
    explicit LockedFolder(const std::string& path) : file(open(path.c_str(), O_RDONLY)) {
      if (flock(file, LOCK_EX) != 0) throw std::runtime_error("cannot lock " + path);
    }
    ~LockedFolder() { close(file); }

    int file;
  };

  std::string path_;
};

int main(int count, char** arguments) try {
  if (count != 4) throw std::runtime_error("usage: kernel POINTER_FILE PARQUET_FILE ROWS");
  const nunatak::Table table = kernel::open(std::make_shared<PointerFile>(arguments[1]));

  kernel::plan(table, {}, [&](const kernel::ScanTask& task) {
    std::cout << task.file().path << ": " << task.file().record_count << " rows in "
              << task.splits().size() << " splits, at sequence number " << task.sequence_number()
              << "\n";
    for (const nunatak::DataFile* deletes : task.deletes()) {
      std::cout << "  less " << deletes->record_count << " in " << deletes->path << "\n";
      if (!deletes->is_deletion_vector()) continue;
      for (const int64_t row : kernel::deleted_positions(table, *deletes))
        std::cout << "    row " << row << "\n";
    }
  });

  const std::filesystem::path path = std::filesystem::absolute(arguments[2]);
  const nunatak::DataFile file{
      .path = path,
      .spec_id = table.spec().id,
      .record_count = std::stoll(arguments[3]),
      .size_bytes = static_cast<int64_t>(std::filesystem::file_size(path))};
  const nunatak::Table next = kernel::commit(table, {.added = {file}});
  std::cout << "Committed snapshot " << next.current_snapshot()->id << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
