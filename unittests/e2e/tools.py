"""Running profconv and the real toolchain. A missing tool fails the test that needs it."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PROFCONV_BUILD", ROOT / "build")).resolve()
PROFCONV = BUILD / "profconv"
# Set for a build with sanitizers, which cannot run under a cap on address space.
SANITIZED = bool(os.environ.get("PROFCONV_SANITIZED"))

DEBUG = ["-g", "-fdebug-info-for-profiling"]
MEMPROF = [
    "-O1",
    "-fmemory-profile",
    "-fno-omit-frame-pointer",
    "-mno-omit-leaf-frame-pointer",
    "-fno-optimize-sibling-calls",
    "-Wl,--build-id",
]


def run(*command, status=0, env=None, text=True, timeout=300, **options):
    """Runs a command and checks its exit status, unless `status` is None."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **(env or {})},
        errors="surrogateescape" if text else None,
        timeout=timeout,
        **options,
    )
    assert status in (None, result.returncode), f"{command}: {result.returncode}\n{result.stderr}"
    return result


def profconv(*arguments, **options):
    return run(PROFCONV, *arguments, **options)


def refusal(*arguments, **options):
    """The one error line of a run that must fail."""
    lines = profconv(*arguments, status=1, **options).stderr.splitlines()
    errors = [line for line in lines if not line.startswith("profconv: warning: ")]
    assert len(errors) == 1 and errors[0].startswith("profconv: error: "), lines
    return errors[0]


def build(output, source, *flags, clang=22, debug=DEBUG, suffix=".cpp"):
    """Compiles `source`, a text, into a program or library that records a heap profile."""
    path = Path(output).with_suffix(suffix)
    path.write_text(source)
    driver = "clang" if suffix == ".c" else "clang++"
    run(f"{driver}-{clang}", *MEMPROF, *debug, path, *flags, "-o", output)
    return Path(output)


def record(output, program, *arguments, options=""):
    """Runs a program from `build`, and leaves its one raw profile at `output`."""
    output = Path(output).absolute()
    run(Path(program).absolute(), *arguments, env={"MEMPROF_OPTIONS": f"log_path={output}:{options}"})
    (written,) = output.parent.glob(f"{output.name}.[0-9]*")
    return written.rename(output)
