#include "formats/model/function_guid.h"
#include "unittests/test.h"

TEST(guid_is_the_start_of_the_md5) {
  ck_assert_uint_eq(function_guid("main"), UINT64_C(0xdb956436e78dd5fa));
  ck_assert_uint_eq(function_guid("_Z2mki.llvm.77"), UINT64_C(0x061ec63b8eea6d90));
}

TEST(only_final_llvm_and_part_suffixes_are_cut) {
  static const char *const stems[][2] = {
      {"f.llvm.123", "f"},
      {"f.llvm.", "f"},
      {"f.part.0", "f"},
      {"f.part.1.llvm.2", "f"},
      {"f.llvm.2.part.1", "f.llvm.2"},
      {"f.__uniq.4.llvm.7", "f.__uniq.4"},
      {"f.llvm.1.cold", "f.llvm.1.cold"},
      {"f.isra.0", "f.isra.0"},
      {"llvm.1", "llvm.1"},
      {"", ""},
  };
  for (size_t i = 0; i < COUNT_OF(stems); i++)
    ck_assert_uint_eq(function_stem_length(stems[i][0]), strlen(stems[i][1]));
}
