#include "remote/stores/hdfs/site_files.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "nunatak/file_io.h"
#include "remote/credentials/settings.h"
#include "remote/http/xml.h"

namespace nunatak {
namespace {

// As in Hadoop, a variable that is not known stays as it is.
std::string expanded(std::string text, const Properties& site) {
  constexpr int kMaxReplacements = 20;
  for (int i = 0; i < kMaxReplacements; ++i) {
    const size_t end = text.find('}', text.find("${"));
    if (end == text.npos) break;
    const size_t start = text.rfind("${", end);
    const std::string name = text.substr(start + 2, end - start - 2);
    const std::string value =
        name.starts_with("env.") ? first_variable({name.c_str() + 4}) : text_property(site, name);
    if (value.empty()) break;
    text.replace(start, end + 1 - start, value);
  }
  return text;
}

}  // namespace

Properties read_site_files() {
  constexpr size_t kMaxBytes = 16 << 20;
  const std::string folder = first_variable({"HADOOP_CONF_DIR"});
  if (folder.empty()) return {};
  Properties site;
  for (const char* name : {"core-site.xml", "hdfs-site.xml"}) {
    const std::string path = str("{}/{}", folder, name);
    std::string text;
    if (!tolerating({kNotFound}, [&] { text = make_local_io()->read_file(path, kMaxBytes); }))
      continue;
    Xml root;
    if (!tolerating({kCorrupt}, [&] { root = Xml::parse(text); }))
      fail(kInvalidArgument, "{} is not valid XML", path);
    for (const Xml& property : root.children) {
      if (property.name != "property") continue;
      site[std::string(trim(property["name"].text))] = trim(property["value"].text);
    }
  }
  for (auto& [key, value] : site) value = expanded(value, site);
  return site;
}

}  // namespace nunatak
