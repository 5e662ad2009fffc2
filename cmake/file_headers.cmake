# rhodes_io_includes: the headers that only io/ sees. The fuzzers need them too.
find_path(RHODES_RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
find_path(RHODES_LZF_INCLUDE NAMES liblzf/lzf.h lzf.h HINTS ${rhodes_formats_liblzf_INCLUDEDIR} REQUIRED)
set(rhodes_io_includes ${RHODES_RAPIDJSON_INCLUDE} ${RHODES_LZF_INCLUDE}
  ${rhodes_formats_libarchive_INCLUDEDIR} ${rhodes_formats_matio_INCLUDEDIR}
  ${rhodes_formats_libmagic_INCLUDEDIR} ${rhodes_formats_libutf8proc_INCLUDEDIR})
