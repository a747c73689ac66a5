// A scratch folder in which a test writes files and runs commands, with Rankfold's tools first in PATH.
#pragma once

#include <gtest/gtest.h>
#include <string>

struct Result {
    int status;
    std::string out, err;
};

class Workspace : public testing::Test
{
  public:
    Workspace();
    ~Workspace() override;

    // Returns the file's path.
    std::string write(const std::string &name, const std::string &text) const;
    // In the command, $P is the folder of test programs.
    Result run(const std::string &command) const;
    // Fails the test unless the command succeeds, and returns its standard output.
    std::string succeed(const std::string &command) const;
    // Builds test/programs/NAME.c as ./NAME.
    void build(const std::string &name, const std::string &flags = "") const;

  private:
    std::string folder;
};

testing::AssertionResult has(const std::string &text, const std::string &part);
testing::AssertionResult failsWith(const Result &result, int status, const std::string &message);

// A platform file around the given zones.
std::string platformOf(const std::string &body);

inline const std::string noCompute = " --cfg=smpi/simulate-computation:no ";
