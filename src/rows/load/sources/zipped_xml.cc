#include "rows/load/sources/zipped_xml.h"

#include <expat.h>
#include <zip.h>

#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"

namespace nunatak {
namespace {

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

// Exceptions must not pass through Expat's frames.
struct Parsing {
  template <typename Body>
  static void guarded(void* data, const Body& body) {
    auto& self = *static_cast<Parsing*>(data);
    try {
      if (!self.failure) body(self);
    } catch (...) {
      self.failure = std::current_exception();
    }
  }

  static void on_start(void* data, const char* name, const char** attributes) {
    guarded(data, [&](Parsing& self) {
      if (++self.depth > kMaxNesting)
        fail(kCorrupt, "it nests past the limit of {} levels", kMaxNesting);
      self.text.clear();
      if (self.visitor.on_start) self.visitor.on_start({local_name(name), attributes});
    });
  }

  static void on_end(void* data, const char* name) {
    guarded(data, [&](Parsing& self) {
      --self.depth;
      if (self.visitor.on_end) self.visitor.on_end(local_name(name), self.text);
      self.text.clear();
    });
  }

  static void on_text(void* data, const char* text, int length) {
    guarded(data, [&](Parsing& self) {
      if (self.text.append(text, length).size() > kMaxTextRowBytes)
        fail(kCorrupt, "a cell is past the limit of {} MiB", kMaxTextRowBytes >> 20);
    });
  }

  const XmlVisitor& visitor;
  std::string text;
  int depth = 0;
  std::exception_ptr failure;
};

}  // namespace

std::string_view XmlElement::operator[](std::string_view attribute) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == attribute) return pair[1];
  }
  return {};
}

ZippedXml::ZippedXml(const InputFile& file)
    : bytes_(file.read(0, file.size())), archive_(nullptr, zip_discard) {
  zip_source_t* source = zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, nullptr);
  archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
  if (archive_) return;
  zip_source_free(source);
  fail(kCorrupt, "it is not a whole ZIP archive, as a workbook is");
}

bool ZippedXml::read(const std::string& part, const XmlVisitor& visitor) const {
  const zip_int64_t index = zip_name_locate(archive_.get(), part.c_str(), ZIP_FL_NOCASE);
  if (index < 0) return false;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> entry(
      zip_fopen_index(archive_.get(), index, 0), zip_fclose);
  if (!entry) fail(kCorrupt, "its part {}: {}", excerpt(part), zip_strerror(archive_.get()));

  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                       XML_ParserFree);
  Parsing parsing{visitor};
  XML_SetUserData(parser.get(), &parsing);
  XML_SetElementHandler(parser.get(), Parsing::on_start, Parsing::on_end);
  XML_SetCharacterDataHandler(parser.get(), Parsing::on_text);
  std::string block(256 << 10, '\0');
  for (zip_int64_t count = 1; count > 0;) {
    count = zip_fread(entry.get(), block.data(), block.size());
    if (count < 0) fail(kCorrupt, "its part {}: {}", excerpt(part), zip_file_strerror(entry.get()));
    const bool is_sound =
        XML_Parse(parser.get(), block.data(), static_cast<int>(count), count == 0) == XML_STATUS_OK;
    if (parsing.failure) std::rethrow_exception(parsing.failure);
    if (!is_sound)
      fail(kCorrupt, "its part {}: {}", excerpt(part),
           XML_ErrorString(XML_GetErrorCode(parser.get())));
  }
  return true;
}

}  // namespace nunatak
