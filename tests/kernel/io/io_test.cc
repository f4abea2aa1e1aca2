#include "kernel/io/mounts.h"
#include "kernel/io/moved_io.h"
#include "kernel/io/path.h"
#include "nunatak/file_io.h"
#include "support/expectations.h"
#include "support/memory_io.h"
#include "support/scratch_folder.h"

namespace nunatak::test {
namespace {

TEST(FileIO, LocalAndMemoryKeepTheSameContract) {
  for (const auto& io : {make_local_io(), make_memory_io()}) {
    const ScratchFolder scratch;
    const std::string folder = scratch.path + "/new/a b";
    const std::string path = folder + "/one";
    const std::string large = repeated("0123456789", 20'000);
    const auto file = io->create(path);
    for (const std::string& piece : {std::string("<"), large, std::string(">")}) file->write(piece);
    file->close();
    io->write_file(folder + "/below/two", "");
    io->create(folder + "/unclosed")->write("lost");

    EXPECT_EQ(io->list(folder), std::vector<std::string>{"one"});
    EXPECT_TRUE(io->list(folder + "/absent").empty());
    EXPECT_ERROR(kAlreadyExists, path, io->write_file(path, "other"));
    EXPECT_TRUE(io->read_file(path, SIZE_MAX) == "<" + large + ">");
    EXPECT_EQ(io->open(path)->read(199'999, 3), "89>");
    EXPECT_ERROR(kCorrupt, path, io->open(path)->read(200'000, 3));
    EXPECT_ERROR(kCorrupt, path, io->open(path)->read(1, INT64_MAX));
    EXPECT_ERROR(kCorrupt, "limit", io->read_file(path, 10));
    io->remove(path);
    io->remove(path);
    EXPECT_ERROR(kNotFound, path, io->open(path));
  }
}

TEST(FileIO, ALocalFolderHasOneLock) {
  const ScratchFolder scratch;
  const auto io = make_local_io();
  std::shared_ptr<void> first;
  std::shared_ptr<void> second;
  EXPECT_TRUE(io->try_lock(scratch.path, first));
  EXPECT_FALSE(io->try_lock("file://" + scratch.path, second));
  EXPECT_TRUE(io->try_lock(scratch.path + "/absent", second));
  first.reset();
  EXPECT_TRUE(io->try_lock(scratch.path, second));
}

TEST(Path, TakesEverySpellingOfALocalFile) {
  for (const char* location :
       {"/a/b%20c", "file:/a/b%20c", "file:///a/b%20c", "file://localhost/a/b%20c"}) {
    EXPECT_EQ(local_path(location), "/a/b%20c");
  }
  EXPECT_EQ(absolute_location("/a/./b/../c/"), "file:///a/c");
  EXPECT_ERROR(kUnsupported, "'s3:'", local_path("s3://bucket/a"));
  EXPECT_ERROR(kInvalidArgument, "zero byte", local_path(std::string_view("a\0b", 3)));
}

TEST(Path, DotsAreResolvedAtTheEndToo) {
  const NormalPath table("s3://b/db/t");
  EXPECT_FALSE(NormalPath("s3://b/db/t/..").is_at_or_below(table));
  EXPECT_EQ(NormalPath("s3://b/db/t/.").path, table.path);
}

TEST(Path, OnHdfsMayBeInAFolderUnderAnyNameOfTheCluster) {
  for (const char* file : {"hdfs://NN/t/f", "hdfs:///t/f", "hdfs:/t/f", "webhdfs://nn/t/f"})
    EXPECT_TRUE(lies_in(file, "hdfs://nn:8020/t")) << file;
  for (const char* file : {"hdfs://lake/t/f", "hdfs://nn:9000/t/f", "swebhdfs://nn:9871/t/f"}) {
    EXPECT_FALSE(lies_in(file, "hdfs://nn:8020/t")) << file;
    EXPECT_TRUE(may_lie_in(file, "hdfs://nn:8020/t")) << file;
  }
  for (const char* file : {"/t/f", "s3://nn/t/f", "hdfs://nn/u/f"})
    EXPECT_FALSE(may_lie_in(file, "hdfs://nn/t")) << file;
  EXPECT_FALSE(may_lie_in("s3://a/t/f", "s3://b/t"));
}

TEST(MovedIO, ReadsFromTheNewPlaceAndNeverWrites) {
  const auto base = make_memory_io();
  base->write_file("/here/data/f", "moved");
  base->write_file("s3://b/t2/f", "beside");
  const auto io = make_moved_io(base, "s3://b/t/", "/here");
  EXPECT_EQ(io->read_file("s3a://b/t/data/f", 100), "moved");
  EXPECT_EQ(io->read_file("s3://b/t2/f", 100), "beside");
  EXPECT_ERROR(kDenied, "read-only", io->create("s3://b/t/g"));
  EXPECT_ERROR(kDenied, "read-only", io->remove("s3://b/t/data/f"));
}

TEST(Mounts, HaveSoundLocksUnlessTheyAreObjectStoresOrSaySo) {
  for (const char* type : {"fuse.gcsfuse", "fuse.rclone", "fuse.s3fs", "fuse.sshfs", "fuse"})
    EXPECT_TRUE(has_only_local_locks(type, "rw,nosuid")) << type;
  EXPECT_TRUE(has_only_local_locks("nfs", "rw,vers=3,nolock,local_lock=all"));
  EXPECT_TRUE(has_only_local_locks("cifs", "rw,nobrl"));
  EXPECT_FALSE(has_only_local_locks("nfs4", "rw,vers=4.2,local_lock=none"));
  EXPECT_FALSE(has_only_local_locks("fuseblk", "rw"));
  EXPECT_FALSE(has_only_local_locks("fuse.fuse-overlayfs", "rw"));
}

}  // namespace
}  // namespace nunatak::test
