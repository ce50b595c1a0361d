#include "base/error.hpp"
#include "base/files.hpp"
#include "opencl/tuning/tuning_file.hpp"
#include "runtime/counters.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/kernel.hpp"
#include "support/environment.hpp"

#include <csignal>
#include <opencv2/oclnet/device.hpp>
#include <set>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cv::oclnet::test {
namespace {

using namespace runtime;
namespace fs = std::filesystem;

constexpr uid_t nobody = 65534;

/// A process that runs `body`, which must not touch OpenCL.
class Child
{
public:
    explicit Child(const std::function<bool()>& body) : id_(fork())
    {
        if (id_ == 0)
            _exit(body() ? 0 : 1);
    }

    /// Waits for it.
    bool succeeds() const
    {
        int status = -1;
        return waitpid(id_, &status, 0) == id_ && status == 0;
    }

private:
    pid_t id_;
};

class DiskCache : public testing::Test
{
protected:
    void SetUp() override { setCacheDirectory(folder.u8string()); }
    void TearDown() override { setCacheDirectory(""); }

    std::set<fs::path> files() const { return {fs::directory_iterator(folder), fs::directory_iterator()}; }
    fs::path fileOf(const std::string& key) const { return folder / (checksum(key) + ".program"); }
    static void age(const fs::path& file, int hours)
    {
        fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(hours));
    }

    /// What a new process would do for a kernel, on this driver or one that calls itself otherwise.
    static Counters start(const std::string& driverSuffix = "")
    {
        const auto device = Device::current();
        DeviceFacts facts = device->facts();
        facts.driver += driverSuffix;
        const Counters before = counters();
        ProgramCache programs(device->context(), facts);
        const Kernel kernel(programs.get(ProgramSpec("ops/idle.cl")), "idle");
        return counters() - before;
    }

    ScratchFolder scratch;
    const fs::path folder = scratch.path() / "home" / "cache";
};

TEST_F(DiskCache, GivesBackWhatWasStoredUnderTheSameKey)
{
    storeCachedProgram("key", "binary");
    EXPECT_EQ(loadCachedProgram("key"), "binary");
    EXPECT_EQ(loadCachedProgram("other key"), std::nullopt);
}

TEST_F(DiskCache, TakesAFileThatIsCutOrChangedAnywhereForMissing)
{
    storeCachedProgram("key", "binary");
    const std::string good = tryReadFile(fileOf("key")).value_or("");
    ASSERT_FALSE(good.empty());
    for (size_t at = 0; at < good.size(); ++at)
    {
        std::string changed = good;
        changed[at] ^= 1;
        for (const std::string& content : {good.substr(0, at), changed, good + good.substr(at)})
        {
            ASSERT_TRUE(replaceFile(fileOf("key"), content));
            EXPECT_EQ(loadCachedProgram("key"), std::nullopt) << "at " << at;
        }
    }
}

TEST_F(DiskCache, TakesAnythingElseUnderAProgramsNameForMissing)
{
    storeCachedProgram("key", "binary");
    fs::copy(fileOf("key"), fileOf("another's"));
    fs::create_directory(fileOf("folder"));
    ASSERT_EQ(mkfifo(fileOf("pipe").c_str(), S_IRWXU), 0);
    fs::resize_file(fileOf("key"), uintmax_t{1} << 40);
    for (const char* key : {"another's", "folder", "pipe", "key"})
        EXPECT_EQ(loadCachedProgram(key), std::nullopt) << key;
}

TEST_F(DiskCache, BuildsAgainAndMendsADamagedProgram)
{
    EXPECT_EQ(start().compilations, 1);
    EXPECT_EQ(start().compilations, 0);
    for (const fs::path& file : files())
        fs::resize_file(file, fs::file_size(file) / 2);
    EXPECT_EQ(start().compilations, 1);
    EXPECT_EQ(start().compilations, 0);
}

TEST_F(DiskCache, KeepsTheProgramsOfEachDriverApart)
{
    start();
    EXPECT_EQ(start(".1").cacheLoads, 0);
    EXPECT_EQ(start(".1").cacheLoads, 1);
    EXPECT_EQ(start().cacheLoads, 1);
}

TEST_F(DiskCache, InAPlaceThatCannotBeAFolderIsHarmless)
{
    setCacheDirectory(scratch.write("a file", "") + "/cache");
    EXPECT_EQ(start().compilations, 1);
    EXPECT_EQ(start().compilations, 1);
}

TEST_F(DiskCache, ThatIsReadOnlyStillGivesWhatItHas)
{
    storeCachedProgram("old", "binary");
    for (const fs::path& path : {fileOf("old"), folder, folder.parent_path(), scratch.path()})
        fs::permissions(path, fs::perms(0555));
    EXPECT_TRUE(Child([] {
                    if (geteuid() == 0 && seteuid(nobody) != 0) // root may write anywhere
                        return false;
                    storeCachedProgram("new", "binary");
                    return loadCachedProgram("old") == "binary" && !loadCachedProgram("new");
                }).succeeds());
    for (const fs::path& path : {folder, folder.parent_path(), scratch.path()})
        fs::permissions(path, fs::perms::owner_all);
}

TEST_F(DiskCache, OnAFullDiskLeavesNoPartOfAFile)
{
    storeCachedProgram("key", "old");
    EXPECT_TRUE(Child([] {
                    const rlimit room{1000, 1000};
                    std::signal(SIGXFSZ, SIG_IGN);
                    // The one fails when the file is closed, the other while it is written.
                    for (const size_t size : {2000, 200000})
                        if (setrlimit(RLIMIT_FSIZE, &room) == 0)
                            storeCachedProgram("key", std::string(size, 'x'));
                    return true;
                }).succeeds());
    EXPECT_EQ(loadCachedProgram("key"), "old");
    EXPECT_EQ(files().size(), 1U);
}

TEST_F(DiskCache, GivesWholeProgramsWhileTwoProcessesWrite)
{
    const std::string first(100000, 'a'), second(150000, 'b');
    storeCachedProgram("key", first);
    const auto writing = [&](const std::string& binary) {
        return Child([&] {
            for (int round = 0; round < 100; ++round)
            {
                storeCachedProgram("key", binary);
                if (const auto read = loadCachedProgram("key"); read != first && read != second)
                    return false;
            }
            return true;
        });
    };
    for (const Child& child : {writing(first), writing(second)})
        EXPECT_TRUE(child.succeeds());
    EXPECT_EQ(files().size(), 1U);
}

TEST_F(DiskCache, KeepsAllThatTwoProcessesTune)
{
    const DeviceFacts device;
    const auto tuning = [&](const char* name) {
        return Child([&] {
            for (int layer = 0; layer < 100; ++layer)
                opencl::storeTuning(device, {{text(name, layer), "choice"}});
            return true;
        });
    };
    for (const Child& child : {tuning("first"), tuning("second")})
        EXPECT_TRUE(child.succeeds());
    EXPECT_EQ(opencl::loadTuning(device).size(), 200U);
}

TEST_F(DiskCache, IsPrivateWhateverTheUmask)
{
    const mode_t before = umask(0);
    storeCachedProgram("key", "binary");
    umask(before);
    for (const fs::path& path : {fileOf("key"), folder, folder.parent_path()})
        EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all, fs::perms::none) << path;
}

TEST_F(DiskCache, TakesNoProgramThatAnotherUserCouldHaveWritten)
{
    for (const fs::perms right : {fs::perms::group_write, fs::perms::others_write})
    {
        storeCachedProgram("key", "binary");
        fs::permissions(fileOf("key"), right, fs::perm_options::add);
        EXPECT_EQ(loadCachedProgram("key"), std::nullopt);
    }
    storeCachedProgram("key", "binary");
    if (chown(fileOf("key").c_str(), nobody, nobody) != 0 || geteuid() == nobody)
        GTEST_SKIP() << "only root can give a file to another user";
    EXPECT_EQ(loadCachedProgram("key"), std::nullopt);
}

TEST_F(DiskCache, DropsWhatWasUsedLongestAgoToStayInItsBound)
{
    for (const char* key : {"used", "unused", "large"})
        storeCachedProgram(key, std::string(1000, 'x'));
    fs::resize_file(fileOf("large"), maxCacheBytes - 2500);
    age(fileOf("used"), 3);
    age(fileOf("unused"), 2);
    age(fileOf("large"), 1);
    EXPECT_TRUE(loadCachedProgram("used"));
    storeCachedProgram("new", std::string(1000, 'x'));
    EXPECT_EQ(files(), (std::set{fileOf("used"), fileOf("large"), fileOf("new")}));
}

TEST_F(DiskCache, RemovesWhatAKilledWriterLeftAndNothingOfAnyoneElses)
{
    const fs::path abandoned = fileOf("a") += ".1.partial", underWay = fileOf("b") += ".2.partial";
    const fs::path foreign = folder / "film.partial", large = folder / "my.program";
    for (const fs::path& path : {abandoned, underWay, foreign, large})
    {
        ASSERT_TRUE(replaceFile(path, "x"));
        fs::resize_file(path, 2 * maxCacheBytes);
        age(path, path == underWay ? 0 : 2);
    }
    storeCachedProgram("key", "binary");
    EXPECT_EQ(files(), (std::set{fileOf("key"), underWay, foreign, large}));
}

} // namespace
} // namespace cv::oclnet::test
