// What every reader of a file takes.
#pragma once

#include <rhodes/core/notes.hpp>

namespace rhodes {

/// Of the numbers in a text. `automatic` refuses a file that leaves it in doubt.
enum class decimal_mark { automatic, point, comma };

/// How a table writes its dates. `automatic` refuses a column that leaves it in doubt.
enum class date_form {
  automatic,
  day_first,    ///< 01/02/2024 is in February.
  month_first,  ///< It is in January.
  packed,       ///< 20240201 is a date, whatever its column is called.
  serial,       ///< A column called `date` counts days as a spreadsheet does.
  numbers,      ///< A number is never a date.
};

}  // namespace rhodes
