#pragma once

#include <string>

#include "nunatak/value.h"

namespace nunatak {

// The properties of core-site.xml and hdfs-site.xml in the folder that HADOOP_CONF_DIR names, with
// their ${variables} replaced. None if it is not set.
Properties read_site_files();

}  // namespace nunatak
