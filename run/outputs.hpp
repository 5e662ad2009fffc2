// Keeps a run from writing over its inputs, or over the files of another run.
#pragma once

#include <rhodes/io/result_writer.hpp>
#include <rhodes/run/description.hpp>
#include <rhodes/run/supervisor.hpp>

#include <memory>

namespace rhodes::run {

/// Each word that may name an input file.
std::vector<std::string> input_words(const description& job);
/// The files that it reads, or for a resumed run those that its first part read.
std::vector<std::string> input_files(const description& job);

/// Throws `input_error` for an output that must not or cannot be written. No other run can write
/// them while what it returns lives.
std::vector<std::shared_ptr<void>> claim_outputs(const description& job);

/// The result of a run that has failed replaces no other, and a message says where it is.
void close_result(result_writer& out, bool is_good, const description& job, supervisor& front);
/// Nor does its picture.
bool wants_picture(const description& job, bool is_good);

}  // namespace rhodes::run
