#include "format_samples.hpp"

#include <rhodes/io/input/array_file.hpp>
#include <rhodes/io/read_delays.hpp>
#include <rhodes/io/read_table.hpp>

#include <zlib.h>

namespace rhodes::test {
namespace {

std::string mat_words(std::initializer_list<std::size_t> words) {
  std::string bytes;
  for (const std::size_t word : words) bytes.append(reinterpret_cast<const char*>(&word), 4);
  return bytes;
}

// Its name is "a" at the top, and empty within another.
std::string mat_array(unsigned kind, unsigned length, bool is_named, const std::string& content) {
  const std::string body = mat_words({6, 8, kind, 0, 5, 8, length, length}) +
                           (is_named ? mat_words({0x10001, 'a'}) : mat_words({1, 0})) + content;
  return mat_words({14, body.size()}) + body;
}

std::string mat_file(const std::string& variables) {
  return content_of(format_sample("v6.mat")).substr(0, 128) + variables;
}

std::vector<double> array_in(const std::string& file, const std::string& name) {
  detail::byte_source source(format_sample(file));
  return detail::open_arrays(source)->read(name).numbers;
}

TEST(Matlab, EachVersionGivesGraphsValuesDelaysAndTables) {
  const std::multiset<std::string> expected{"2>1:2", "3>2:0.5", "4>3:1", "1>4:3"};
  for (const std::string name : {"v6.mat", "v7.mat", "v73.mat", "several.zip:v73.mat"}) {
    SCOPED_TRACE(name);
    const std::string file = format_sample(name);
    for (const char* part : {"dense", "sparse", "model.inner.A"})
      EXPECT_EQ(link_set(read_graph(file, {.part = part})), expected) << part;
    EXPECT_EQ(read_graph(file + ":logical").summary().weight_sum, 4);
    EXPECT_EQ(omega_in(name), sample_omega());
    EXPECT_EQ(read_values(file, {.part = "grid", .shape = {2, 3}}),
              (std::vector<double>{0, 1, 2, 3, 4, 5}));
    EXPECT_EQ(read_values(file, {.part = "sparse", .shape = {4, 4}}),
              read_values(file, {.part = "dense", .shape = {4, 4}}));
    EXPECT_EQ(read_values(file, {.part = "K"})[0], 2);
    EXPECT_EQ(read_values(file, {.part = "k"})[0], 1);
    const data_table table = read_table(file + ":data");
    EXPECT_EQ(table.names, (std::vector<std::string>{"x", "y"}));
    EXPECT_EQ(table.values, (std::vector<double>{1, 4, 2, 5, 3, 6}));
    EXPECT_REFUSED("choose one", read_graph(file));
    EXPECT_REFUSED("complex numbers", read_graph(file + ":complex"));
    EXPECT_REFUSED("cells that hold arrays", read_graph(file + ":subjects"));
  }
  EXPECT_EQ(read_delays(format_sample("v73.mat"), graph(4, {{1, 0}, {0, 3}}),
                        {.part = "sparse", .on_note = ignore_note}),
            (std::vector<double>{2, 3}));
  EXPECT_EQ(link_set(read_graph(format_sample("problem.mat"))), expected);
  EXPECT_EQ(omega_in("values.mat"), sample_omega());
}

TEST(Matlab, AMatpowerCaseIsRefusedByName) {
  EXPECT_REFUSED("MATPOWER", read_graph(format_sample("case.mat:mpc.branch")));
  const std::string script = "% Three buses\nfunction mpc = case3\nmpc.version = '2';\n";
  EXPECT_REFUSED("MATPOWER", read(script));
  EXPECT_REFUSED("MATPOWER", read_table(scratch_folder().write("case3.m", script)));
}

TEST(Matlab, WhatAHeaderClaimsIsChecked) {
  constexpr unsigned cell = 1;
  constexpr unsigned object = 3;
  constexpr unsigned real = 6;
  const std::string one = mat_words({9, 8, 0, 0});
  EXPECT_REFUSED("wrong sizes", read(mat_file(mat_array(real, 4, true, one))));
  EXPECT_REFUSED("too many", read(mat_file(mat_array(real, 2'000'000'000, true, one))));
  EXPECT_REFUSED("cells and fields", read(mat_file(mat_array(cell, 2000, true, ""))));
  EXPECT_REFUSED("'a' is an object", read(mat_file(mat_array(object, 1, true, ""))));
  std::string nested = mat_array(real, 1, false, one);
  for (int depth = 100; depth >= 0; --depth) nested = mat_array(cell, 1, depth == 0, nested);
  EXPECT_REFUSED("more than 64 deep", read(mat_file(nested)));
  EXPECT_REFUSED("is truncated", read(content_of(format_sample("v7.mat")).substr(0, 500)));

  const std::string zeros(std::size_t{65} << 20, '\0');
  std::string packed(zeros.size() / 100, '\0');
  uLongf size = packed.size();
  ASSERT_EQ(compress(reinterpret_cast<Bytef*>(packed.data()), &size,
                     reinterpret_cast<const Bytef*>(zeros.data()), zeros.size()),
            Z_OK);
  EXPECT_REFUSED("200 times", read(mat_file(mat_words({15, size}) + packed.substr(0, size))));
}

TEST(Netcdf, EachConventionMarksItsMissingValues) {
  for (const char* name : {"f4", "f8", "i1", "u1", "i2", "u4", "i8", "u8", "range", "minimum",
                           "marks", "packed", "unpacked", "unsigned"}) {
    const std::vector<double> values = array_in("conventions.nc", name);
    EXPECT_DOUBLE_EQ(values[0], 1) << name;
    EXPECT_TRUE(std::isnan(values[1])) << name;
    EXPECT_DOUBLE_EQ(values[2], 3) << name;
  }
  EXPECT_REFUSED("missing", read_values(format_sample("conventions.nc:f8")));
  EXPECT_REFUSED("nccopy", read(std::string("CDF\1\0\0\0\0", 8)));
}

TEST(Hdf5, ASoundFileIsNotCalledCorrupt) {
  const std::vector<double> values = array_in("lzf.h5", "x");
  for (std::size_t k = 0; k < 1000; ++k) ASSERT_EQ(values.at(k), k % 7);
  EXPECT_EQ(array_in("latest.h5", "plain"), sample_omega());
  try {
    EXPECT_EQ(array_in("latest.h5", "packed"), sample_omega());
  } catch (const input_error& refused) {
    EXPECT_NE(std::string(refused.what()).find("newer layout"), std::string::npos);
  }
}

}  // namespace
}  // namespace rhodes::test
