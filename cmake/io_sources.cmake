# The fuzzers compile these too.
set(rhodes_io_sources
  io/checkpoint_file.cpp
  io/figure.cpp
  io/make_graph.cpp
  io/read_delays.cpp
  io/read_graph.cpp
  io/read_table.cpp
  io/read_values.cpp
  io/result_layout.cpp
  io/result_writer.cpp
  io/archives/byte_stream.cpp
  io/archives/cell_format.cpp
  io/archives/container.cpp
  io/archives/libarchive.cpp
  io/archives/sheet.cpp
  io/archives/workbook.cpp
  io/archives/zip.cpp
  io/graphs/arrays.cpp
  io/graphs/both_ways.cpp
  io/graphs/declared_graph.cpp
  io/graphs/dense_matrix.cpp
  io/graphs/edge_columns.cpp
  io/graphs/edge_gatherer.cpp
  io/graphs/edge_labels.cpp
  io/graphs/edge_list.cpp
  io/graphs/edge_preamble.cpp
  io/graphs/gexf.cpp
  io/graphs/gml.cpp
  io/graphs/graph_table.cpp
  io/graphs/graphml.cpp
  io/graphs/labelled_matrix.cpp
  io/graphs/matrix_market.cpp
  io/graphs/node_attributes.cpp
  io/graphs/node_link.cpp
  io/graphs/pajek.cpp
  io/graphs/stray_rows.cpp
  io/graphs/text_format.cpp
  io/graphs/xml_file.cpp
  io/hdf5/datasets.cpp
  io/hdf5/input_file.cpp
  io/hdf5/matlab_73.cpp
  io/hdf5/netcdf.cpp
  io/hdf5/results.cpp
  io/input/array_file.cpp
  io/input/array_labels.cpp
  io/input/byte_source.cpp
  io/input/fields.cpp
  io/input/npy.cpp
  io/input/npz.cpp
  io/input/open_arrays.cpp
  io/input/text_file.cpp
  io/input/unicode.cpp
  io/matlab/screening.cpp
  io/matlab/variables.cpp
  io/matlab/version_5.cpp
  io/results/csv.cpp
  io/results/draft_file.cpp
  io/results/file_claim.cpp
  io/results/npy.cpp
  io/results/result_file.cpp
  io/results/write_queue.cpp
  io/plots/cairo_canvas.cpp
  io/plots/scale.cpp
  io/plots/svg_canvas.cpp
  io/tables/dates.cpp
  io/tables/heading.cpp
  io/tables/sample.cpp
  io/tables/text_table.cpp
  io/values/array_table.cpp
  io/values/array_values.cpp
  io/values/grid_labels.cpp
  io/values/node_finder.cpp
  io/values/text_columns.cpp
  io/values/text_values.cpp
  io/values/value_table.cpp)
find_path(RHODES_RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
find_path(RHODES_LZF_INCLUDE NAMES liblzf/lzf.h lzf.h HINTS ${rhodes_formats_liblzf_INCLUDEDIR} REQUIRED)
set(rhodes_io_includes ${RHODES_RAPIDJSON_INCLUDE} ${RHODES_LZF_INCLUDE}
  ${rhodes_formats_libarchive_INCLUDEDIR} ${rhodes_formats_matio_INCLUDEDIR}
  ${rhodes_formats_libmagic_INCLUDEDIR} ${rhodes_formats_libutf8proc_INCLUDEDIR})
# GCC 12 sees overlaps in std::string's own code that cannot happen.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  set_source_files_properties(${rhodes_io_sources} PROPERTIES COMPILE_OPTIONS -Wno-restrict)
endif()
# Apart from the readers, so that a program which only writes files does not link their libraries.
set_source_files_properties(io/hdf5/results.cpp io/input/fields.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
