// Rows come in any Arrow type that holds their values, and nothing is ever rounded or dropped.
#include <arrow/c/bridge.h>
#include <arrow/json/from_string.h>

#include "lake/lake.h"

namespace nunatak::test {
namespace {

using arrow::TimeUnit;
using ArrowType = std::shared_ptr<arrow::DataType>;

ArrayPtr array_of(const ArrowType& type, const std::string& json) {
  return unwrap(arrow::json::ArrayFromJSONString(type, json));
}

// Through Arrow's own C stream, as another library would hand it over.
void append_column(const Lake& lake, const std::string& name, const ArrayPtr& array) {
  const Batch batch = arrow::RecordBatch::Make(arrow::schema({arrow::field(name, array->type())}),
                                               array->length(), {array});
  ArrowStream stream;
  check(arrow::ExportRecordBatchReader(unwrap(arrow::RecordBatchReader::Make({batch})),
                                       stream.get()));
  lake.change([&](Transaction& tx) { tx.append(std::move(stream)); });
}

struct Case {
  std::string column_type;
  ArrowType type;
  std::string json;
  std::string shown;
};

TEST(IncomingRows, AreConvertedExactly) {
  const auto pair =
      arrow::struct_({arrow::field("B", arrow::int8()), arrow::field("a", arrow::utf8())});
  const std::vector<Case> cases{
      {"int", arrow::uint8(), "[255, null]", "255 null"},
      {"int", arrow::int64(), "[-2147483648]", "-2147483648"},
      {"long", arrow::float64(), "[3.0]", "3"},
      {"long", arrow::null(), "[null]", "null"},
      {"double", arrow::float32(), "[1.5]", "1.5"},
      {"decimal(9, 2)", arrow::int32(), "[-7]", "-7.00"},
      {"decimal(9, 2)", arrow::decimal256(50, 3), R"(["1.230"])", "1.23"},
      {"date", arrow::date64(), "[-86400000]", "1969-12-31"},
      {"date", arrow::utf8(), R"(["2024-02-29"])", "2024-02-29"},
      {"time", arrow::time32(TimeUnit::SECOND), "[61]", "00:01:01"},
      {"timestamp", arrow::timestamp(TimeUnit::NANO), "[-1000]", "1969-12-31T23:59:59.999999"},
      {"string", arrow::large_utf8(), R"(["é"])", "é"},
      {"string", arrow::utf8_view(), R"(["longer than twelve bytes"])", "longer than twelve bytes"},
      {"string", arrow::dictionary(arrow::int8(), arrow::utf8()), R"(["b", null, "b"])",
       "b b null"},
      {"list<long>", arrow::large_list(arrow::int16()), "[[1, null], null]", "[1,null] null"},
      {"list<long>", arrow::fixed_size_list(arrow::int8(), 2), "[[1, 2], null]", "[1,2] null"},
      {"list<long>", arrow::list_view(arrow::int8()), "[[1], []]", "[1] []"},
      {"list<long>", arrow::large_list_view(arrow::int8()), "[[1], null]", "[1] null"},
      {"map<string, long>", arrow::map(arrow::utf8(), arrow::int8()), R"([[["k", 1]]])",
       R"({"k":1})"},
      {"struct<a: string, b: int, c: int>", pair, R"([[1, "x"]])", R"({"a":"x","b":1,"c":null})"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.column_type + " from " + each.type->ToString());
    const Lake lake("v " + each.column_type);
    // With a row before them, so that they do not start at offset 0.
    append_column(lake, "v", array_of(each.type, "[null, " + each.json.substr(1))->Slice(1));
    EXPECT_EQ(lake.rows(), each.shown);
  }
}

TEST(IncomingRows, ThatDoNotFitAreRefusedAndLeaveNothing) {
  const std::vector<Case> cases{
      {"int", arrow::int64(), "[1, 2147483648]"},
      {"long", arrow::uint64(), "[18446744073709551615]"},
      {"long", arrow::float64(), "[1.5]"},
      {"long", arrow::boolean(), "[true]"},
      {"float", arrow::float64(), "[1e39]"},
      {"double", arrow::int64(), "[9007199254740993]"},
      {"decimal(4, 2)", arrow::decimal128(9, 2), R"(["100.00"])"},
      {"decimal(9, 2)", arrow::decimal128(9, 3), R"(["1.234"])"},
      {"date", arrow::utf8(), R"(["2023-02-29"])"},
      {"date", arrow::timestamp(TimeUnit::SECOND), "[1]"},
      {"timestamp", arrow::timestamp(TimeUnit::NANO), "[1]"},
      {"timestamp", arrow::timestamp(TimeUnit::SECOND), "[9000000000000000]"},
      {"fixed(2)", arrow::binary(), R"(["abc"])"},
      {"long not null", arrow::int64(), "[1, null]"},
      {"list<int not null>", arrow::list(arrow::int32()), "[[null]]"},
      {"list<int>", arrow::int32(), "[1]"},
      {"int", arrow::list(arrow::int32()), "[[1]]"},
      {"struct<a: int>", arrow::struct_({arrow::field("b", arrow::int32())}), "[[1]]"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.column_type + " from " + each.json);
    const Lake lake("amount " + each.column_type);
    const auto before = lake.stored_paths();
    EXPECT_TRUE(fails(kInvalidArgument, "amount",
                      [&] { append_column(lake, "amount", array_of(each.type, each.json)); }));
    EXPECT_EQ(lake.stored_paths(), before);
  }
}

TEST(IncomingRows, AreMatchedByNameAndTakeWriteDefaults) {
  const Lake lake("amount long, note string", "", {{"format-version", "3"}});
  const ArrayPtr one = array_of(arrow::int64(), "[1]");
  append_column(lake, "AMOUNT", one);
  lake.evolve(
      {AddColumn{.name = "unit", .type = TypeId::kString, .required = true, .default_value = "g"},
       SetColumnDefault{"unit", "kg"}});
  append_column(lake, "amount", one);

  EXPECT_EQ(lake.rows(), "1,null,g 1,null,kg");
  EXPECT_TRUE(fails(kInvalidArgument, "did you mean 'amount'",
                    [&] { append_column(lake, "amuont", one); }));
}

// As when another library masks rows of an array that it already has.
TEST(IncomingRows, MayHoldAnythingUnderANull) {
  const ArrowType& int32 = arrow::int32();
  const auto inner = arrow::struct_({arrow::field("l", arrow::list(int32))});
  const std::vector<Case> cases{
      {"list<int not null>", arrow::list(int32), "[[1], [null, 9], [2]]", "[1] [2] null"},
      {"list<int not null>", arrow::fixed_size_list(int32, 1), "[[1], [null], [2]]",
       "[1] [2] null"},
      {"list<string>", arrow::list(arrow::dictionary(int32, arrow::utf8())),
       R"([["a"], ["x"], ["b"]])", R"(["a"] ["b"] null)"},
      {"map<int, int>", arrow::map(int32, int32), "[[[1, 1]], [[9, 9]], []]", R"(null {"1":1} {})"},
      {"struct<l: list<int>>", inner, "[[[1]], [[9]], [[2]]]", R"(null {"l":[1]} {"l":[2]})"},
      {"int", arrow::int64(), "[1, 6000000000, 2]", "1 2 null"}};
  for (const std::string& format : kFormats) {
    for (const Case& each : cases) {
      SCOPED_TRACE(format + " " + each.type->ToString());
      const auto masked = array_of(each.type, each.json)->data()->Copy();
      masked->buffers[0] = array_of(int32, "[0, null, 0]")->null_bitmap();
      masked->null_count = 1;
      const Lake lake("v " + each.column_type, "", {{"write.format.default", format}});
      append_column(lake, "v", arrow::MakeArray(masked));
      EXPECT_EQ(lake.rows(), each.shown);
    }
  }
}

}  // namespace
}  // namespace nunatak::test
