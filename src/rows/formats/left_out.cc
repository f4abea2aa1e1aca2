// What stands in for ORC in a build that leaves it out.

#include "rows/formats/file_format.h"

namespace nunatak {

#ifdef NUNATAK_WITHOUT_ORC
std::unique_ptr<FileReader> open_orc(std::shared_ptr<InputFile>) { fail_as_left_out("ORC"); }
std::unique_ptr<FileWriter> create_orc(std::unique_ptr<OutputFile>, const WriteRequest&) {
  fail_as_left_out("ORC");
}
#endif

}  // namespace nunatak
