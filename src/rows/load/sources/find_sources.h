#pragma once

#include "rows/load/reading.h"

namespace nunatak {

// Folders that may lie among the sources, but hold none. Either may be empty.
struct OwnFolders {
  std::string warehouse;
  std::string table;
};

// Turns files, folders, globs, pipes and the options' list of paths into files that are not empty.
// Those of a folder or a glob come sorted. With `once` all do, and each comes only once.
SourceList find_sources(const Reading& reading, const std::vector<std::string>& paths,
                        const OwnFolders& own);

}  // namespace nunatak
