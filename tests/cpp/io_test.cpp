// Round trips and damaged files. The Python tests compare the formats with NumPy's.
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "support.hpp"

namespace ndfuse::test {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  Files() { fs::create_directories(folder); }
  ~Files() override { fs::remove_all(folder); }

  fs::path written(const std::string& name, const std::string& contents) const {
    std::ofstream(folder / name, std::ios::binary) << contents;
    return folder / name;
  }

  std::string saved(const Array& x) const {
    save(folder / "saved.npy", x);
    std::ostringstream contents;
    contents << std::ifstream(folder / "saved.npy", std::ios::binary).rdbuf();
    return contents.str();
  }

  fs::path folder = fs::path(testing::TempDir()) / ("ndfuse-" + std::to_string(getpid()));
};

TEST_F(Files, NpyKeepsEveryBit) {
  Random random(1);
  for (int round = 0; round < 100; ++round) {
    const Array x = random.array(random.shape(2000), random.dtype(), true);
    if (x.dtype() == bfloat16) continue;
    save(folder / "x.npy", x);
    EXPECT_TRUE(same_bits(load(folder / "x.npy"), x));
  }
}

TEST_F(Files, EveryTruncationIsAFormatError) {
  const std::string whole = saved(ones({2, 3}));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_ERROR(FormatError, load(written("cut.npy", whole.substr(0, size))), "cut.npy");
  }
}

TEST_F(Files, RandomDamageIsReadOrRefused) {
  Random random(2);
  const std::string symbols = std::string("0123456789,;\t\"'()-e.\n\r #{}:") + '\0' + '\xff';
  for (const auto& [name, whole] : {std::pair("x.npy", saved(ones({2, 3}))),
                                    {"x.csv", "title\na,b,c\n1.5,\"2\",3\n4,,6e3\n7,NA,9\n"}}) {
    int refused = 0;
    for (int round = 0; round < rounds(1000); ++round) {
      std::string damaged = whole;
      do {
        damaged[random.below(std::ssize(damaged))] = symbols[random.below(std::ssize(symbols))];
      } while (!random.one_in(3));
      try {
        EXPECT_LE(load(written(name, damaged)).size(), std::ssize(whole));
      } catch (const FormatError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
  }
}

TEST_F(Files, AFailedSaveLeavesTheOldFile) {
  save(folder / "x.npy", arange(3));
  EXPECT_ERROR(DTypeError, save(folder / "x.npy", ones({2}, {.dtype = bfloat16})), "bfloat16");
  EXPECT_ERROR(FileError, save(folder / "missing" / "x.npy", arange(3)), "missing");
  EXPECT_ERROR(FileError, load(folder), "directory");
  EXPECT_TRUE(same_bits(load(folder / "x.npy"), arange(3)));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Files, AnArchiveIsNotSavedWithoutItsRefusedMembers) {
  Archive archive = {{"x", arange(3)}};
  archive.set_metadata({{"format", "pt"}});
  save(folder / "x.safetensors", archive);
  archive.refuse("labels", "it holds strings");
  EXPECT_ERROR(FormatError, save(folder / "x.safetensors", archive), "labels");
  EXPECT_ERROR(FormatError, save(folder / "x.npz", archive), "labels");
  EXPECT_EQ(load_archive(folder / "x.safetensors").metadata(), archive.metadata());
}

}  // namespace
}  // namespace ndfuse::test
