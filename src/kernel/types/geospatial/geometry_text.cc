// Well-known text, in and out.
#include <algorithm>
#include <cmath>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/value_text.h"

namespace nunatak {
namespace {

using Kind = Geometry::Kind;

// By Kind.
constexpr std::string_view kNames[] = {
    "",           "POINT",           "LINESTRING",   "POLYGON",
    "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION"};

// WKB has no empty point, so NaNs stand for one.
bool is_empty(const Geometry& geometry) {
  if (geometry.kind != Kind::kPoint) return geometry.coordinates.empty() && geometry.parts.empty();
  return std::ranges::all_of(geometry.position(0), [](double value) { return std::isnan(value); });
}

void append_position(std::string& out, const Geometry& geometry, size_t index) {
  const Position position = geometry.position(index);
  for (size_t axis = 0; axis < position.size(); ++axis) {
    if ((axis == 2 && !geometry.has_z) || (axis == 3 && !geometry.has_m)) continue;
    if (axis > 0) out += ' ';
    out += format_value(TypeId::kDouble, position[axis]);
    if (out.ends_with(".0")) out.resize(out.size() - 2);
  }
}

void append_geometry(std::string& out, const Geometry& geometry, bool is_named) {
  if (is_named) {
    out.append(kNames[static_cast<int>(geometry.kind)]) += ' ';
    out += geometry.has_z ? (geometry.has_m ? "ZM " : "Z ") : geometry.has_m ? "M " : "";
  }
  if (is_empty(geometry)) {
    out += "EMPTY";
    return;
  }
  for (size_t i = 0; i < geometry.position_count(); ++i) {
    append_position(out += i == 0 ? "(" : ", ", geometry, i);
  }
  for (size_t i = 0; i < geometry.parts.size(); ++i) {
    append_geometry(out += i == 0 ? "(" : ", ", geometry.parts[i],
                    geometry.kind == Kind::kCollection);
  }
  out += ')';
}

class WktParser {
 public:
  explicit WktParser(std::string_view text) : text_(text), rest_(text) {}

  std::string parse() {
    named_geometry(0);
    if (!trim(rest_).empty()) fail_expected("the end");
    return std::move(wkb_);
  }

 private:
  [[noreturn]] void fail_expected(std::string_view what) const {
    fail(kInvalidArgument, "{} is not WKT: expected {} at character {}", excerpt(text_), what,
         text_.size() - rest_.size() + 1);
  }

  // A bracket, a comma, a word or a number.
  std::string_view peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.substr(0, std::max<size_t>(rest_.find_first_of("(), \t\r\n"), 1));
  }

  bool accept(std::string_view token) {
    const bool found = equals_ignoring_case(peek(), token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expected(excerpt(token));
  }

  std::optional<double> accept_number() {
    const std::string_view token = peek();
    const auto number = parse_number<double>(token);
    if (number) rest_.remove_prefix(token.size());
    return number;
  }

  // Without Z or M, the first position tells how many axes there are.
  int count_axes() {
    const std::string_view start = rest_;
    while (accept("(")) {
    }
    int axes = 0;
    while (axes < 4 && accept_number()) ++axes;
    rest_ = start;
    return axes;
  }

  void named_geometry(int depth) {
    if (depth > kMaxGeometryNesting) {
      fail(kInvalidArgument, "a geometry nests past the limit of {} levels", kMaxGeometryNesting);
    }
    int kind = 1;
    while (kind < std::ssize(kNames) && !accept(kNames[kind])) ++kind;
    if (kind == std::ssize(kNames)) fail_expected("a kind of geometry, such as POINT");
    Geometry geometry{static_cast<Kind>(kind)};
    const int axes = accept("ZM") ? 4 : count_axes();
    geometry.has_z = axes > 2 || accept("Z");
    geometry.has_m = axes > 3 || (!geometry.has_z && accept("M"));
    append_wkb_header(wkb_, geometry);
    body(geometry, depth);
  }

  void position(const Geometry& geometry) {
    for (size_t bytes = 0; bytes < geometry.position_bytes(); bytes += sizeof(double)) {
      const auto number = accept_number();
      if (!number) fail_expected("a number");
      append_little_endian(wkb_, *number);
    }
  }

  void point(const Geometry& geometry) {
    if (accept("EMPTY")) {
      for (size_t bytes = 0; bytes < geometry.position_bytes(); bytes += sizeof(double)) {
        append_little_endian(wkb_, double{NAN});
      }
      return;
    }
    expect("(");
    position(geometry);
    expect(")");
  }

  void item(const Geometry& whole, int depth) {
    if (whole.kind == Kind::kLine) return position(whole);
    if (++parts_ > kMaxGeometryParts) {
      fail(kInvalidArgument, "a geometry is past the limit of {} parts", kMaxGeometryParts);
    }
    if (whole.kind == Kind::kCollection) return named_geometry(depth + 1);
    if (whole.kind == Kind::kPolygon) return ring({Kind::kLine, whole.has_z, whole.has_m});
    const Geometry member{static_cast<Kind>(static_cast<int>(whole.kind) - 3), whole.has_z,
                          whole.has_m};
    append_wkb_header(wkb_, member);
    const bool is_bare = member.kind == Kind::kPoint && parse_number<double>(peek());
    is_bare ? position(member) : body(member, depth);
  }

  // Other engines refuse to read a ring that is not closed.
  void ring(const Geometry& line) {
    const size_t start = wkb_.size() + sizeof(uint32_t);
    body(line, 0);
    Geometry read = line;
    read.coordinates = std::string_view(wkb_).substr(start);
    if (read.position_count() == 0) return;
    const Position first = read.position(0);
    const Position last = read.position(read.position_count() - 1);
    if (first[0] != last[0] || first[1] != last[1]) fail_expected("a ring that ends at its start");
  }

  void body(const Geometry& geometry, int depth) {
    if (geometry.kind == Kind::kPoint) return point(geometry);
    const size_t count_at = wkb_.size();
    uint32_t count = 0;
    append_little_endian(wkb_, count);
    if (accept("EMPTY")) return;
    expect("(");
    do {
      item(geometry, depth);
      ++count;
    } while (accept(","));
    expect(")");
    std::memcpy(wkb_.data() + count_at, &count, sizeof count);
  }

  std::string_view text_;
  std::string_view rest_;
  std::string wkb_;
  size_t parts_ = 0;
};

}  // namespace

std::string format_wkt(std::string_view wkb) {
  std::string text;
  append_geometry(text, read_wkb(wkb), true);
  return text;
}

std::string parse_geometry(const Type& type, std::string_view text) {
  text = trim(text);
  const bool is_marked = text.starts_with("0x") || text.starts_with("\\x");
  auto wkb =
      is_marked || text.starts_with('0') ? from_hex(text.substr(is_marked ? 2 : 0)) : std::nullopt;
  if (!wkb) wkb = WktParser(text).parse();
  validate_wkb(type, *wkb);
  return std::move(*wkb);
}

}  // namespace nunatak
