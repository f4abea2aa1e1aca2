// Which types meet in which, by Spark's rules for ANSI mode.
#pragma once

#include "sql/spark/types/data_type.h"

namespace nunatak::spark {

// `widens_text` lets a string meet a number, a time, a boolean or bytes.
std::optional<DataType> wider_type(const DataType& a, const DataType& b, bool widens_text = true);
// Throws, naming `what`, if there is none.
DataType common_type(const std::vector<DataType>& types, std::string_view what,
                     bool widens_text = true);

bool can_cast(const DataType& from, const DataType& to);
// Into a column, or a function's parameter.
bool can_assign(const DataType& from, const DataType& to);
bool is_orderable(const DataType& type);

// The decimal that holds every value of an integral or decimal type.
DataType as_decimal(const DataType& type);
// Of `a op b`, for one of + - * / %.
DataType decimal_result(char op, const DataType& a, const DataType& b);
DataType bounded_decimal(int precision, int scale);

}  // namespace nunatak::spark
