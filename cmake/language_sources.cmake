# What reads a model's text. The fuzzers compile these too.
set(rhodes_language_sources
  equations/grid_words.cpp
  equations/value_words.cpp
  equations/language/document.cpp
  equations/language/event_reader.cpp
  equations/language/functions.cpp
  equations/language/model.cpp
  equations/language/parser.cpp
  equations/language/source_span.cpp
  equations/language/populations.cpp
  equations/language/scope.cpp
  equations/language/sections.cpp
  equations/language/symmetry.cpp
  equations/language/terms.cpp
  equations/language/timing.cpp
  equations/language/tokens.cpp)
find_path(RHODES_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
