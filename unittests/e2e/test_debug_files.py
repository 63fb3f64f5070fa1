"""However a binary was stripped, split or packed, it gives the frames of its plain twin."""

import lzma
import os
import shutil
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import pytest
from symbolizing import ask, ask_llvm, build_shapes, code_range, without_symbols
from tools import build, profconv, record, refusal, run

HEAP_PROGRAM = """
char *volatile kept;
template <class T> static inline __attribute__((always_inline)) T *make(int n) { return new T[n]; }
struct pool { __attribute__((noinline)) static void fill(int n); };
void pool::fill(int n) { kept = make<char>(n); }
int main() { pool::fill(10); kept = (char *)make<int>(3); }
"""


def build_id(binary):
    return run("readelf", "-n", binary).stdout.split("Build ID: ")[1].split()[0]


def move_debug_info(binary, debug_file):
    Path(debug_file).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", binary, debug_file)
    run("objcopy", "--strip-debug", binary)


def linked(place):
    def variant(binary):
        debug_file = Path(place.format(folder=binary.parent.resolve()))
        move_debug_info(binary, debug_file)
        run("objcopy", f"--add-gnu-debuglink={debug_file}", binary)
        return ["--debug-file-directory=root"]

    return variant


def build_id_path(binary):
    hex_id = build_id(binary)
    return Path(f"root/.build-id/{hex_id[:2]}/{hex_id[2:]}.debug")


def by_build_id(binary):
    move_debug_info(binary, build_id_path(binary))
    return ["--debug-file-directory=nowhere", "--debug-file-directory=root"]


def in_place(*flags):
    def variant(binary):
        run("objcopy", *flags, binary)
        return []

    return variant


VARIANTS = {
    "link beside it": linked("{folder}/app.debug"),
    "link in .debug": linked("{folder}/.debug/app.debug"),
    "link under a root": linked("root{folder}/app.debug"),
    "build id": by_build_id,
    "debug file alone": in_place("--only-keep-debug"),
    "zlib": in_place("--compress-debug-sections=zlib"),
    "zstd": in_place("--compress-debug-sections=zstd"),
    "zdebug": in_place("--compress-debug-sections=zlib-gnu"),
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return build_shapes(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def heap(tmp_path_factory):
    """A program, its raw profile, and what that converts to."""
    folder = tmp_path_factory.mktemp("heap")
    app = build(folder / "app", HEAP_PROGRAM)
    raw = record(folder / "run", app)
    return app, raw, converted(raw, app)


def converted(raw, binary, *flags):
    """Its frames and sizes. The other figures differ from run to run."""
    result = profconv("convert", raw, "--profiled-binary", binary, "--format=yaml", "-o-", *flags)
    assert not result.stderr and "IsInlineFrame: true" in result.stdout
    return [line for line in result.stdout.splitlines() if "Lifetime" not in line]


def copy_of(binary):
    Path("bin").mkdir(exist_ok=True)
    return Path(shutil.copy(binary, "bin/app"))


def frames(binary, *flags, **options):
    """Of every byte of code, with no warning."""
    answers, warnings = ask(binary, code_range(binary), *flags, **options)
    assert not warnings and any(len(chain) > 2 for chain in answers)
    return answers


def miss(binary, *flags, **options):
    """The one warning about a binary whose inlined frames are lost."""
    answers, warnings = ask(binary, code_range(binary), *flags, **options)
    assert all(len(chain) == 1 for chain in answers)
    (warning,) = warnings.splitlines()
    return warning


@pytest.mark.parametrize("variant", VARIANTS)
def test_same_frames_as_the_plain_twin(plain, variant):
    app = copy_of(plain)
    assert frames(app, *VARIANTS[variant](app)) == frames(plain)


@pytest.mark.parametrize("variant", VARIANTS)
def test_same_profile_as_the_plain_twin(heap, variant):
    plain_app, raw, wanted = heap
    app = copy_of(plain_app)
    assert converted(raw, app, *VARIANTS[variant](app)) == wanted


@pytest.mark.parametrize("packaged", [False, True])
def test_same_profile_from_split_dwarf(heap, packaged):
    app = build(Path("app").absolute(), HEAP_PROGRAM, "-gsplit-dwarf")
    if packaged:
        package(app, "app.dwp")
    assert converted(record("run", app), app) == heap[2]


def test_llvm_does_not_read_zdebug_sections(plain):
    app = copy_of(plain)
    VARIANTS["zdebug"](app)
    assert ask_llvm(app, code_range(app)) != frames(plain)


def test_link_is_followed_from_a_symbolic_link(plain):
    app = copy_of(plain)
    VARIANTS["link beside it"](app)
    Path("alias").symlink_to(app)
    assert frames("alias") == frames(plain)


def test_without_build_ids_the_checksum_decides():
    app = build_shapes("bin", link="-fuse-ld=lld -Wl,--build-id=none")
    wanted = frames(app)
    VARIANTS["link beside it"](app)
    assert frames(app) == wanted
    with open("bin/app.debug", "ab") as debug_file:
        debug_file.write(b"\0")
    assert "bin/app.debug (from another build)" in miss(app)


def test_a_stale_file_is_never_used_and_the_miss_names_each_place(plain):
    app = copy_of(plain)
    flags = VARIANTS["link beside it"](app)
    other = build_shapes("other", flags="-O1")
    for stale in ("bin/app.debug", build_id_path(app)):
        move_debug_info(shutil.copy(other, "copy"), stale)
    warning = miss(app, *flags)
    assert f"{build_id_path(app)} (from another build)" in warning
    assert "bin/app.debug (from another build)" in warning
    assert "bin/.debug/app.debug" in warning and f"root{Path.cwd()}/bin/app.debug" in warning


def test_a_pipe_that_a_file_names_is_not_opened(plain):
    app = copy_of(plain)
    VARIANTS["link beside it"](app)
    os.remove("bin/app.debug")
    os.mkfifo("bin/app.debug")
    assert "bin/app.debug (not a readable" in miss(app, timeout=20)


def package(app, output, tool="llvm-dwp-22"):
    parts = list(app.parent.glob("*.dwo"))
    run(tool, *parts, "-o", output)
    for part in parts:
        part.unlink()


@pytest.mark.parametrize(
    "compiler, version, tool",
    [
        ("clang++-22", 5, "llvm-dwp-22"),
        ("clang++-22", 4, "llvm-dwp-22"),
        ("clang++-22", 4, "dwp"),
        ("g++", 4, "dwp"),
    ],
)
def test_split_units_and_their_package(compiler, version, tool):
    flags = f"-gdwarf-{version} -ffunction-sections"
    wanted = frames(build_shapes("plain", compiler, flags))
    app = build_shapes("split", compiler, f"{flags} -gsplit-dwarf")
    assert frames(app) == wanted
    package(app, "split/app.dwp", tool)
    assert frames(app) == wanted
    os.rename("split/app.dwp", "elsewhere.dwp")
    assert frames(app, "--dwp=elsewhere.dwp") == wanted


def test_a_package_is_found_through_a_link_to_its_binary(plain):
    app = build_shapes("real", flags="-gsplit-dwarf")
    run("llvm-dwp-22", "-e", app, "-o", f"{app}.dwp", cwd="real")
    for dwo in Path("real").glob("*.dwo"):
        dwo.unlink()
    os.symlink(app, "link")
    assert frames("link") == frames(plain)
    os.remove(f"{app}.dwp")
    assert "link.dwp" in ask("link", code_range(app))[1]


def test_gcc_split_units_with_type_units():
    wanted = frames(build_shapes("plain", "g++"))
    assert frames(build_shapes("split", "g++", "-gsplit-dwarf -fdebug-types-section")) == wanted


def test_split_units_are_found_beside_a_binary_that_moved(plain):
    build_shapes("split", flags="-gsplit-dwarf")
    os.rename("split", "moved")
    assert frames("moved/app") == frames(plain)


def test_missing_and_stale_split_units_keep_their_lines(plain):
    app = build_shapes("split", flags="-gsplit-dwarf")
    build_shapes("other", flags="-gsplit-dwarf -O1")
    os.replace("other/main.dwo", "split/main.dwo")
    os.remove("split/measure.dwo")
    assert "split/main.dwo (damaged, or from another build)" in miss(app)
    answers, _ = ask(app, code_range(app))
    assert [chain[0][1:4] for chain in answers] == [chain[0][1:4] for chain in frames(plain)]


def test_a_package_that_cannot_be_read_is_named(plain):
    _, warning = ask(plain, [0], f"--dwp={plain}")
    assert "not a DWARF package" in warning


@pytest.mark.parametrize("dwz_flags", [[], ["--dwarf-5"]])
def test_what_dwz_moved_to_a_shared_file(dwz_flags):
    app = without_symbols(build_shapes("bin", "g++", link="-fuse-ld=bfd"))
    wanted = frames(app)
    run("dwz", *dwz_flags, "-m", "common.debug", "-M", "../common.debug", app, shutil.copy(app, "b"))
    assert frames(app) == wanted
    assert ask_llvm(app, code_range(app)) != wanted

    os.rename("common.debug", "gone")
    answers, warning = ask(app, code_range(app))
    assert "../common.debug" in warning and answers != wanted
    assert [chain[0][1:4] for chain in answers] == [chain[0][1:4] for chain in wanted]


def test_mini_debug_info_names_functions(plain):
    run("objcopy", "--strip-debug", plain, "symbols")
    run("objcopy", "--only-keep-debug", "symbols", "mini")
    Path("mini.xz").write_bytes(lzma.compress(Path("mini").read_bytes()))
    run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", plain, "app")
    code = code_range(plain)
    names = [chain[-1][0] for chain in frames(plain)]
    assert [chain[0][0] for chain in ask("app", code)[0]] == names
    assert [chain[0][0] for chain in ask_llvm("app", code)] != names


def test_symbols_never_name_frames_for_the_compiler(heap):
    app = copy_of(heap[0])
    run("objcopy", "--strip-debug", app)
    assert "no debug info" in refusal("convert", heap[1], "--profiled-binary", app, "-o", "out")


@pytest.fixture
def server(plain, tmp_path):
    """A debuginfod server for the plain program, and the environment that leads to it.

    elfutils' server cannot be kept to the loopback address, and Debian builds LLVM's without HTTP.
    """
    folder = tmp_path / "served/buildid" / build_id(plain)
    folder.mkdir(parents=True)
    shutil.copy(plain, folder / "debuginfo")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as http:
        Thread(target=http.serve_forever, args=[0.01]).start()
        yield {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{http.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
            "no_proxy": "127.0.0.1",
        }
        http.shutdown()


def test_debuginfod_is_asked_only_on_request(plain, server):
    app = copy_of(plain)
    run("objcopy", "--strip-debug", app)
    assert "debuginfod" not in miss(app, env=server).replace(str(Path.cwd()), "")
    assert not Path("cache").exists()
    assert "DEBUGINFOD_URLS is not set" in miss(app, "--debuginfod", env={"DEBUGINFOD_URLS": ""})
    assert frames(app, "--debuginfod", env=server) == frames(plain)

    unknown = build_shapes("other", flags="-g0 -O1")
    assert "debuginfod (no server has it)" in miss(unknown, "--debuginfod", env=server)
