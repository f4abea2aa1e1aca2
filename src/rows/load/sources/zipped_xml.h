// The XML parts of a ZIP archive, read by libzip and Expat.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "nunatak/file_io.h"

struct zip;

namespace nunatak {

// Names have no prefix of a namespace.
struct XmlElement {
  std::string_view operator[](std::string_view attribute) const;  // Empty if it has none.

  std::string_view name;
  const char** attributes;
};

struct XmlVisitor {
  std::function<void(const XmlElement&)> on_start;
  // `text` is what lies between the last tag and this one.
  std::function<void(std::string_view name, const std::string& text)> on_end;
};

class ZippedXml {
 public:
  explicit ZippedXml(const InputFile& file);

  // False if there is no such part.
  bool read(const std::string& part, const XmlVisitor& visitor) const;

 private:
  std::string bytes_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace nunatak
