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
  io/graphs/arrays.cpp
  io/graphs/declared_graph.cpp
  io/graphs/dense_matrix.cpp
  io/graphs/edge_columns.cpp
  io/graphs/edge_gatherer.cpp
  io/graphs/edge_list.cpp
  io/graphs/gml.cpp
  io/graphs/graphml.cpp
  io/graphs/matrix_market.cpp
  io/graphs/table_sample.cpp
  io/hdf5/datasets.cpp
  io/hdf5/results.cpp
  io/input/array_file.cpp
  io/input/byte_source.cpp
  io/input/fields.cpp
  io/input/npy.cpp
  io/input/npz.cpp
  io/input/text_file.cpp
  io/output/csv.cpp
  io/output/draft_file.cpp
  io/output/file_claim.cpp
  io/output/npy.cpp
  io/output/result_file.cpp
  io/output/write_queue.cpp
  io/pictures/cairo_canvas.cpp
  io/pictures/scale.cpp
  io/pictures/svg_canvas.cpp
  io/values/array_table.cpp
  io/values/array_values.cpp
  io/values/node_finder.cpp
  io/values/text_table.cpp
  io/values/text_values.cpp
  io/values/value_table.cpp)
# GCC 12 sees overlaps in std::string's own code that cannot happen.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  set_source_files_properties(${rhodes_io_sources} PROPERTIES COMPILE_OPTIONS -Wno-restrict)
endif()
