#include "kernel/manifest/loose_manifest.h"

#include <algorithm>

#include "kernel/base/error.h"

namespace nunatak {
namespace {

using avro::Kind;
using avro::Node;

bool is_nullable_record(const Node& node) {
  return node.kind == Kind::kUnion &&
         (node.field_name == "data_file" || node.field_name == "partition");
}

void tighten(Node& node, bool in_array) {
  const Kind kind = node.without_null().kind;
  const bool has_needless_null =
      node.kind == Kind::kUnion && kind != Kind::kUnion && (in_array || is_nullable_record(node));
  if (has_needless_null) {
    Node inner = node.without_null();
    inner.field_name = node.field_name;
    inner.field_attributes = node.field_attributes;
    node = std::move(inner);
  }
  for (Node& child : node.children) {
    // The branches of a union that stays keep their places.
    tighten(child, (in_array && node.kind != Kind::kUnion) || node.kind == Kind::kArray);
  }
}

// False if the value holds a null that `tight` has no place for.
bool copy(const Node& loose, const Node& tight, avro::Decoder& in, std::string& out) {
  if (loose.kind == Kind::kUnion) {
    const Node& branch = loose.resolve(in);
    if (tight.kind != Kind::kUnion) {
      if (branch.kind != Kind::kNull) return copy(branch, tight, in, out);
      return tight.kind == Kind::kRecord && tight.children.empty();  // No partitioning.
    }
    const int64_t index = &branch - loose.children.data();
    avro::write_long(out, index);
    return copy(branch, tight.children[index], in, out);
  }
  bool whole = true;
  if (loose.kind == Kind::kRecord) {
    for (size_t i = 0; i < loose.children.size(); ++i) {
      whole &= copy(loose.children[i], tight.children[i], in, out);
    }
  } else if (loose.kind == Kind::kArray) {
    in.read_items([&] {
      const size_t before = out.size();
      avro::write_long(out, 1);
      // A null metric is an unknown one.
      if (!copy(loose.children[0], tight.children[0], in, out)) out.resize(before);
    });
    avro::write_long(out, 0);
  } else {
    const char* start = in.position();
    avro::skip(loose, in);
    out.append(start, in.position());
  }
  return whole;
}

}  // namespace

std::shared_ptr<const AvroRecords> tightened(std::shared_ptr<const AvroRecords> manifest) {
  const Node& loose = *manifest->schema;
  if (std::ranges::none_of(loose.children, is_nullable_record)) return manifest;
  const auto schema = std::make_shared<Node>(loose);
  tighten(*schema, false);
  std::string bytes;
  avro::Decoder in(manifest->bytes);
  for (int64_t i = 0; i < manifest->count; ++i) {
    if (!copy(loose, *schema, in, bytes)) fail(kCorrupt, "an entry's file or partition is null");
  }
  if (in.remaining() > 0) avro::fail_damaged("bytes follow the last entry");
  return std::make_shared<AvroRecords>(schema, manifest->spec_id, std::move(bytes), manifest->count,
                                       manifest->file_size);
}

}  // namespace nunatak
