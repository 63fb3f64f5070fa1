"""Situations that people meet when they convert raw heap profiles, each as a real program."""

import shutil
from pathlib import Path

from heap_content import (
    assert_same_as_llvm,
    call_site_count,
    content,
    contexts,
    convert,
    converted,
    llvm_convert,
    naming,
)
from heap_programs import LIBRARY_FUNCTIONS, PRELUDE, build_c, build_cpp, hints, library
from memprofdump import decode_raw, guid
from tools import DEBUG, MEMPROF, profconv, record, run

SHARED = ("-fPIC", "-shared")


def test_runs_are_summed_and_their_call_sites_united(library):
    profile = convert(*library.runs, library.binary)
    assert contexts(profile, LIBRARY_FUNCTIONS) == {
        "paper page archive visit main": (1, 8192),
        "paper page desk visit main": (3, 3 * 4096),
        "leaflet visit main": (4, 400),
    }
    assert call_site_count(profile, "visit") == 3


def test_runs_joined_with_cat_keep_their_own_addresses_and_stack_ids(library):
    Path("joined").write_bytes(b"".join(raw.read_bytes() for raw in library.runs))
    assert converted("joined", library.binary) == converted(*library.runs, library.binary)


def test_indexed_profiles_merge_with_raw_ones(library):
    first, second, third = library.runs
    llvm_convert(first, library.binary, output="first")
    llvm_convert(second, library.binary, "--memprof-version=4", output="second")
    mixed = converted("first", "second", third, library.binary)
    assert mixed == converted(*library.runs, library.binary)


def test_frames_are_dropped_by_the_base_name_of_a_runtime_file():
    source = """
#line 1 "memprof_malloc_linux.cpp"
APART void *bare(int size) { return malloc(size); }
#line 1 "some/where/sanitizer_common_interceptors.inc"
APART void *nested(int size) { return bare(size); }
__attribute__((constructor)) void nothing_left(void) { kept = nested(7); }
#line 1 "memprof/memprof_test_file.cpp"
APART void *neighbour(int size) { return nested(size); }
#line 1 "old_memprof_new_delete.cpp"
APART void *look_alike(int size) { return bare(size); }
#line 1 "app.c"
int main(void) { kept = neighbour(10); kept = look_alike(20); }
"""
    arguments = [record("raw", build_c("app", source)), *naming("app")]
    functions = "bare nested nothing_left neighbour look_alike main"
    assert contexts(convert(*arguments), functions) == {
        "neighbour main": (1, 10),
        "look_alike main": (1, 20),
    }
    profile = convert(*arguments, "--runtime-file=memprof_test_file.cpp")
    assert contexts(profile, functions) == {"main": (1, 10), "look_alike main": (1, 20)}


def test_each_forked_worker_counts():
    source = """
int fork(void), wait(int *);
APART void work(int size) { kept = malloc(size); }
int main(void) {
  for (volatile int i = 1; i <= 3; i++)
    if (fork() == 0) { work(i * 100); return 0; }
  while (wait(0) > 0) {}
  kept = malloc(5);
}
"""
    run(build_c("pool", source, "-no-pie").absolute())
    raws = list(Path().glob("memprof.profraw.*"))
    assert len(raws) == 4
    profile = convert(*raws, *naming("pool"))
    assert contexts(profile, "work main") == {"work main": (3, 600), "main": (1, 5)}


def test_one_source_position_at_several_addresses_is_one_context():
    source = """
int main(void) {
#pragma clang loop unroll(full)
  for (int i = 1; i <= 5; i++) kept = malloc(1000 + i);
}
"""
    raw = record("raw", build_c("rows", source))
    (dump,) = decode_raw(raw.read_bytes())
    assert sum(1000 < block.info["TotalSize"] <= 1005 for block in dump.blocks) == 5
    allocs = content(convert(raw, *naming("rows"))).allocs
    assert [totals[:2] for totals in allocs.values()] == [(5, 5015)]


def test_a_function_inlined_into_itself_counts_once():
    source = """
INLINED void *twice(void *(*step)()) { return step(); }
INLINED void *inner() { return malloc(48); }
INLINED void *outer() { return twice(inner); }
int main() { kept = twice(outer); }
"""
    arguments = [record("raw", build_cpp("nest", source)), *naming("nest")]
    theirs, ours = llvm_convert(*arguments), convert(*arguments)
    assert contexts(ours, "twice inner outer main") == {"inner twice outer twice main": (1, 48)}
    assert_same_as_llvm(ours, theirs)
    assert converted(theirs) == converted(ours) == ours.read_bytes()


def test_dumps_with_histograms_are_summed():
    source = """
int __memprof_profile_dump(void);
APART void phase(void) { volatile char *p = malloc(64); p[9] = 1; free((char *)p); }
int main(void) {
  for (volatile int i = 0; i < 3; i++) { phase(); __memprof_profile_dump(); }
}
"""
    raw = record("raw", build_c("phases", source, "-mllvm", "-memprof-histogram"))
    dumps = decode_raw(raw.read_bytes())
    assert len(dumps) == 4 and any(block.histogram for block in dumps[0].blocks)
    assert contexts(convert(raw, *naming("phases")), "phase main") == {"phase main": (3, 192)}


def test_stacks_cross_into_a_library_and_back():
    store = "APART void store(void (*back)()) { kept = new char[8192]; back(); }"
    shop = """
C_NAME void store(void (*)());
APART void receipt() { kept = new char[4096]; }
int main() { store(receipt); }
"""
    build_cpp("libstore.so", store, *SHARED, "-fuse-ld=lld-22")
    raw = record("raw", build_cpp("shop", shop, "./libstore.so"))
    profile = convert(raw, *naming("shop", "libstore.so"))
    assert contexts(profile, "store receipt main") == {
        "store main": (1, 8192),
        "receipt store main": (1, 4096),
    }
    assert hints("shop.cpp", profile) and hints("libstore.cpp", profile)

    without_library = convert(raw, *naming("shop"))
    assert contexts(without_library, "store receipt main") == {
        "main": (1, 8192),
        "receipt main": (1, 4096),
    }


def test_an_unloaded_plugin_is_named_and_the_rest_converted():
    host = """
void *dlopen(const char *, int), *dlsym(void *, const char *);
int dlclose(void *);
int main(void) {
  ((void (*)(void))dlsym(dlopen("./libstays.so", 2), "stays"))();
  void *plugin = dlopen("./libgoes.so", 2);
  ((void (*)(void))dlsym(plugin, "goes"))();
  dlclose(plugin);
}
"""
    for name, size in ("stays", 333), ("goes", 444):
        build_c(f"lib{name}.so", f"APART void {name}(void) {{ kept = malloc({size}); }}", *SHARED)
    raw = record("raw", build_c("host", host))
    result = profconv("merge", raw, *naming("host", "libstays.so", "libgoes.so"), "-o", "out")
    assert "warning" in result.stderr and "libgoes.so" in result.stderr
    assert "libstays.so" not in result.stderr
    assert contexts("out", "stays goes main")["stays main"] == (1, 333)


def test_each_profile_finds_its_program():
    for name, size, linker in ("pack", 11, "bfd"), ("unpack", 13, "gold"):
        source = f"APART void {name}(void) {{ kept = malloc({size}); }} int main() {{ {name}(); }}"
        build_c(name, source, f"-fuse-ld={linker}")
    raws = [record("a", "unpack"), record("b", "pack"), record("c", "unpack")]
    profile = convert(*raws, *naming("pack", "unpack"))
    assert contexts(profile, "pack unpack main") == {"pack main": (1, 11), "unpack main": (2, 26)}


def test_a_program_with_two_executable_segments():
    source = """
APART void near(void) { kept = malloc(31); }
APART __attribute__((section(".far"))) void far(void) { kept = malloc(47); near(); }
int main(void) { far(); }
"""
    raw = record("raw", build_c("split", source, "-Wl,--section-start=.far=0x4000000"))
    segments = decode_raw(raw.read_bytes())[0].segments
    assert segments[0].build_id == segments[1].build_id
    profile = convert(raw, *naming("split"))
    assert contexts(profile, "near far main") == {"far main": (1, 47), "near far main": (1, 31)}


def test_debug_info_of_discarded_code_claims_no_address():
    Path("dead.c").write_text("""
static volatile int state;
static inline void stir(int n) { state = state * 31 + n; }
__attribute__((visibility("hidden"))) void never_called(void) {
#pragma clang loop unroll(full)
  for (int i = 0; i < 1000; i++) stir(i);
}
""")
    run("clang-22", "-O2", *DEBUG, "-fPIC", "-ffunction-sections", "-c", "dead.c")
    mesh = "APART void mesh(void) { kept = malloc(72); }"
    flags = ["-ffunction-sections", "-fuse-ld=lld-22", "-Wl,--gc-sections"]
    build_c("libmesh.so", mesh, "dead.o", *SHARED, *flags)
    render = build_c("render", "void mesh(void); int main(void) { mesh(); }", "./libmesh.so")
    profile = convert(record("raw", render), *naming("render", "libmesh.so"))
    assert contexts(profile, "mesh main stir never_called") == {"mesh main": (1, 72)}


def test_thinlto_with_unique_names_and_large_pages():
    Path("arena.cpp").write_text(
        PRELUDE + "__attribute__((noinline)) static char *grow(int n) { return new char[n]; }\n"
        "void take(int size) { kept = grow(size); }\n"
    )
    unique = "-funique-internal-linkage-names"
    flags = ["-O2", "-flto=thin", unique, "-fuse-ld=lld-22", "-Wl,-z,max-page-size=0x200000"]
    source = "void take(int); int main() { take(8192); }"
    planner = build_cpp("planner", source, "arena.cpp", *flags)
    assert ".llvm." in run("nm", planner).stdout
    arguments = [record("raw", planner), *naming(planner)]
    profile = convert(*arguments)
    assert_same_as_llvm(profile, llvm_convert(*arguments))
    assert hints("arena.cpp", profile, "-O2", unique)


def test_c_allocators_and_the_deepest_stack():
    source = """
void *calloc(unsigned long, unsigned long), *realloc(void *, unsigned long);
int posix_memalign(void **, unsigned long, unsigned long);
char *strdup(const char *);
APART void descend(int depth) { if (depth) descend(depth - 1); else kept = malloc(9); }
int main(void) {
  void *aligned;
  kept = realloc(calloc(3, 5), 70);
  kept = posix_memalign(&aligned, 64, 128) ? 0 : aligned;
  kept = strdup("text");
  descend(240);
}
"""
    raw = record("raw", build_c("table", source, clang=19), options="malloc_context_size=255")
    profile = convert(raw, *naming("table"))
    assert_same_as_llvm(profile, llvm_convert(raw, *naming("table")))
    assert contexts(profile, "descend main")["descend " * 241 + "main"] == (1, 9)


def test_the_runtime_as_a_shared_object_and_folded_functions():
    source = """
APART void left(void) { kept = malloc(16); }
APART void right(void) { kept = malloc(16); }
int main(void) { left(); right(); }
"""
    runtime = run("clang-22", "-print-file-name=libclang_rt.memprof-x86_64.so").stdout.strip()
    flags = ["-shared-libsan", f"-Wl,-rpath,{Path(runtime).parent}", "-ffunction-sections"]
    program = build_c("twins", source, *flags, "-fuse-ld=lld-22", "-Wl,--icf=all")
    arguments = [record("raw", program), *naming(program)]
    assert_same_as_llvm(convert(*arguments), llvm_convert(*arguments))


def test_a_call_above_its_function_matches_in_clang():
    source = "#line 1000\nint main() {\n#line 990\n  kept = new char[8192];\n}\n"
    profile = convert(record("raw", build_cpp("above", source)), *naming("above"))
    assert [stack[0].line_offset for _, stack in content(profile).allocs if len(stack) == 1] == [
        0x10000 - 10
    ]
    assert hints("above.cpp", profile)


def test_a_file_with_only_line_tables_is_reported_with_the_flag_it_lacks():
    Path("image.cpp").write_text(
        PRELUDE + "static char *row() { return new char[5]; }\nvoid decode() { kept = row(); }\n"
    )
    run("clang++-22", *MEMPROF, "-gmlt", "-c", "image.cpp")
    source = "void decode(); int main() { decode(); kept = new char[6]; }"
    raw = record("raw", build_cpp("viewer", source, "image.o"))
    result = profconv("merge", raw, *naming("viewer"), "-o", "out")
    assert "warning" in result.stderr and "-fdebug-info-for-profiling" in result.stderr
    assert {function for function, _ in content("out").allocs} == {guid("main")}


def test_a_binary_is_known_by_its_build_id_not_its_name(library):
    shutil.copy(library.program, "renamed")
    raw = library.runs[0]
    assert converted(raw, *naming("renamed", library.program)) == converted(raw, library.binary)
