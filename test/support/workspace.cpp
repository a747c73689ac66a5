#include "support/workspace.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <sys/wait.h>

static std::string contents(const std::string &path)
{
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

Workspace::Workspace() : folder(testing::TempDir() + "rankfold-XXXXXX")
{
    EXPECT_NE(mkdtemp(folder.data()), nullptr);
}

Workspace::~Workspace()
{
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
}

std::string Workspace::write(const std::string &name, const std::string &text) const
{
    std::string path = folder + "/" + name;
    std::ofstream(path, std::ios::binary) << text;
    return path;
}

Result Workspace::run(const std::string &command) const
{
    const std::string script =
        write(".script", "PATH='" BUILD_DIR "/bin':$PATH P='" SOURCE_DIR "/test/programs'\n" + command);
    const int status = std::system(("cd '" + folder + "' && bash '" + script + "' >.out 2>.err </dev/null").c_str());
    return {WEXITSTATUS(status), contents(folder + "/.out"), contents(folder + "/.err")};
}

std::string Workspace::succeed(const std::string &command) const
{
    const Result result = run(command);
    EXPECT_EQ(result.status, 0) << command << "\n" << result.out << result.err;
    return result.out;
}

void Workspace::build(const std::string &name, const std::string &flags) const
{
    succeed("smpicc -O1 -g -Wall -Wextra -Werror \"$P\"/" + name + ".c -o " + name + " " + flags);
}

testing::AssertionResult has(const std::string &text, const std::string &part)
{
    if (text.contains(part))
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

testing::AssertionResult failsWith(const Result &result, int status, const std::string &message)
{
    if (result.status != status)
        return testing::AssertionFailure() << "status " << result.status << ", not " << status << ":\n" << result.err;
    return has(result.err, message);
}

std::string platformOf(const std::string &body)
{
    return "<?xml version=\"1.0\"?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n<platform "
           "version=\"4.1\">\n" +
           body + "\n</platform>\n";
}
