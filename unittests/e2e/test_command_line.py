"""Options, help, and what the program says on a terminal."""

import os
import pty
import re
from pathlib import Path

import memprofdump
import pytest
from example import example, runs_in  # noqa: F401
from tools import PROFCONV, profconv, refusal, run

COMMANDS = ["convert", "show", "report", "diff", "symbolize", "help"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["-o", "out.prof", "-j", "2"],
        ["-oout.prof", "-j2"],
        ["-o=out.prof", "-j=2"],
        ["--o", "out.prof", "--j=2"],
        ["-output", "out.prof", "-num-threads", "2"],
        ["--output=out.prof", "--num-threads=2"],
        ["-o", "overridden", "-o", "out.prof", "--failure-mode=ALL", "--text=false"],
    ],
)
def test_an_option_can_be_spelled_in_each_usual_way(example, arguments):
    result = profconv("merge", example.raws[0], *arguments, "-profiled-binary", example.app)
    assert (result.stdout, result.stderr) == ("", "")
    assert os.listdir() == ["out.prof"] and runs_in("out.prof") == 1


def test_operands_keep_their_order_and_may_follow_two_dashes():
    words = ["a", "--dump-input-file-list", "o", "-", "--", "-o", "--help"]
    assert profconv("merge", *words).stdout.split() == ["1,a", "1,o", "1,-", "1,-o", "1,--help"]


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("--profile-binary=app", "--profiled-binary"),
        ("--profiled_binary", "--profiled-binary"),
        ("-ouptut", "--output"),
        ("-fromat=yaml", "--format"),
        ("--OUTPUT", "--output"),
        ("--profiled", "--profiled-binary"),
        ("--full-schema", "--memprof-full-schema"),
        ("-output-d", "--output-dir"),
    ],
)
def test_a_mistyped_or_shortened_option_gets_a_suggestion(typed, meant):
    assert refusal("merge", typed, "x").endswith(
        f"unknown option '{typed.split('=')[0]}'; did you mean '{meant}'?"
    )


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "no command"),
        (["mrege"], "did you mean 'merge'?"),
        (["a.raw"], "a command such as 'convert' comes first"),
        (["merge", "--zzzzzz"], "see 'profconv convert --help'"),
        (["merge", "--=x"], "unknown option"),
        (["merge", "---output"], "unknown option"),
        (["merge", "a", "-o"], "-o needs a value"),
        (["merge", "a", "--output="], "--output: its FILE is empty"),
        (["merge", "a"], "there is no output"),
        (["merge", "-o", "out"], "there is no input"),
        (["merge", "", "-o", "out"], "the name of an input is empty"),
        (["merge", "-", "-", "-o", "out"], "standard input is named twice"),
        (["merge", "-f", "-", "-", "-o", "out"], "standard input is named twice"),
        (["merge", "-j", "-1"], "'-1' is not a whole number"),
        (["merge", "-j", "4294967296"], "is not a whole number"),
        (["merge", "--memprof-version=1"], "'1' is not one of 0, 2, 3, 4"),
        (["merge", "--failure-mode=some"], "'some' is not one of any, all, warn"),
        (["merge", "--text=maybe"], "--text: 'maybe'"),
        (["merge", "--memprof-lifetime-access-density-cold-threshold=0,05"], "such as 0.05"),
        (["merge", "--memprof-lifetime-access-density-cold-threshold=nan"], "such as 0.05"),
        (["merge", "a", "-o", "out", "--output-dir", "dir"], "contradict"),
        (["merge", "a", "-o", "out", "--text", "--binary"], "contradict"),
        (["merge", "a", "-o", "out", "--instr", "--sample"], "contradict"),
        (["merge", "a", "-o", "out", "--text", "--format=html"], "give either"),
        (["merge", "a", "-o", "out", "--sample", "--binary"], "clang reads --extbinary"),
        (["merge", "a", "-o", "out", "--stats=./out"], "another output goes"),
        (["merge", "a", "-o", "out", "--stats=x", "--depfile=x"], "another output goes"),
        (["merge", "a", "--text", "--stats=-"], "another output goes"),
        (["merge", "a", "-o", "-", "--depfile=x"], "add --depfile-target"),
        (["merge", "a", "-o", "out", "--depfile-target=x"], "without --depfile"),
        (["merge", "--weighted-input=a", "-o", "out"], "has no weight"),
        (["merge", "--weighted-input=0,a", "-o", "out"], "the weight '0'"),
        (["help", "covert"], "did you mean 'convert'?"),
    ],
)
def test_a_wrong_command_line_gets_one_clear_error(arguments, words):
    assert words in refusal(*arguments)
    assert os.listdir() == []


def test_every_option_of_llvm_profdata_is_listed_or_refused_by_name():
    theirs = run("llvm-profdata-22", "merge", "--help-hidden").stdout
    names = set(re.findall(r"^ +--?([a-z][a-z0-9-]*)", theirs, re.M))
    assert len(names) > 45
    ours = profconv("merge", "--help").stdout
    listed = set(re.findall(r"(?:^  |, )--?([a-z][a-z0-9-]*)", ours, re.M))
    for name in sorted(names - listed):
        if name.startswith("help"):
            assert profconv("merge", f"--{name}").stdout == ours
        else:
            spelled = "remapping-file" if name == "r" else name
            assert refusal("merge", f"-{name}").startswith(f"profconv: error: --{spelled}: ")


@pytest.mark.parametrize(
    "options, container, section, field_count",
    [
        ([], 12, 3, 4),
        (["--instr", "--binary"], 12, 3, 4),
        (["--extbinary", "-memprof-version", "2"], 12, 2, 4),
        (["--write-prev-version"], 11, 3, 4),
        (["--memprof-full-schema"], 12, 3, 27),
    ],
)
def test_output_options_reach_the_file(example, options, container, section, field_count):
    profconv("merge", example.raws[0], example.binary, "-o", "out", *options)
    profile = memprofdump.decode_indexed(Path("out").read_bytes())
    assert (profile.container_version, profile.section_version) == (container, section)
    assert len(profile.schema) == field_count


@pytest.mark.parametrize(
    "source, options, purpose",
    [
        ("heap", ["--event=cycles"], "perf.data"),
        ("heap", ["--weight=bytes"], "--format=pprof"),
        ("heap", ["--memprof-version=4", "--format=html"], "--format=indexed"),
        ("perf", ["--memprof-full-schema"], "heap profiles"),
        ("perf", ["--memprof-use-hot-hints"], "heap profiles"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(example, source, options, purpose):
    Path("heap").write_bytes(example.raws[0].read_bytes())
    Path("perf").write_bytes(b"PERFILE2" + (16).to_bytes(8, "little"))
    line = refusal("merge", source, example.binary, "-o", "out", *options)
    assert f"{options[0].split('=')[0]}: this option is only for {purpose}" in line


def test_text_goes_to_standard_output_by_default(example):
    text = profconv("merge", example.raws[0], example.binary, "--text").stdout
    profconv("convert", example.raws[0], example.binary, "--format=YAML", "-o", "out")
    assert "HeapProfileRecords" in text and Path("out").read_text() == text


@pytest.mark.parametrize("option, victim", [("--stats", "raw"), ("--depfile", "app"), ("-o", "app")])
def test_an_option_that_took_an_input_for_its_value_does_not_destroy_it(example, option, victim):
    contents = {"raw": example.raws[0], "app": example.app}[victim].read_bytes()
    Path(victim).write_bytes(contents)
    line = refusal("merge", example.binary, "-o", "out", option, victim, example.raws[1])
    assert "would replace" in line and Path(victim).read_bytes() == contents


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_examples(command):
    text = profconv(command, "--help").stdout
    assert text.startswith(f"Usage: profconv {command} ")
    assert f"profconv {command}" in text.split("\nExamples:\n")[1]
    assert profconv("help", command).stdout == profconv(command, "-h").stdout == text
    assert f"\n  {command}" in profconv("--help").stdout
    assert max(len(line) for line in text.split("\nExamples:\n")[0].splitlines()) <= 80


def test_version():
    text = profconv("--version").stdout
    assert re.fullmatch(r"profconv \d+\.\d+\.\d+ \(built with LLVM [\d.]+\w*\)\n", text)
    assert profconv("merge", "-version").stdout == text


def on_terminal(*arguments, status=0, term="xterm"):
    """What a run writes to the terminal that is its standard output and error."""
    ours, theirs = pty.openpty()
    profconv(*arguments, status=status, stdout=theirs, stderr=theirs, env={"TERM": term})
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 4096):
            shown += chunk
    except OSError:  # That is how a terminal ends.
        pass
    os.close(ours)
    return shown.decode()


def left_on_screen(shown):
    return [line.rsplit("\r\033[K", 1)[-1] for line in shown.split("\r\n")]


def test_a_terminal_gets_a_bar_and_is_left_with_warnings_and_a_summary(example):
    arguments = ["merge", *example.raws, "absent", example.binary, "--failure-mode=all", "-o", "out"]
    shown = on_terminal(*arguments)
    assert re.search(r"\[[#-]+\] \d/4", shown)
    warning, summary, last = left_on_screen(shown)
    assert warning.startswith("profconv: warning: ") and "absent" in warning and last == ""
    assert summary.startswith("profconv: read 3 files, skipped 1; kept 6 of ")
    assert summary.endswith(f"wrote {os.path.getsize('out')} bytes in 1 file")
    assert on_terminal(*arguments, term="dumb").split("\r\n") == [warning, summary, ""]


def test_an_error_replaces_the_bar(example):
    shown = on_terminal("merge", *example.raws, "absent", example.binary, "-o", "out", status=1)
    error, last = left_on_screen(shown)
    assert error.startswith("profconv: error: absent: ") and last == ""


def test_binary_output_is_not_sent_to_a_terminal(example):
    shown = on_terminal("merge", example.raws[0], example.binary, "-o", "-", status=1)
    assert "standard output is a terminal" in shown


def test_the_manual_page_has_every_option_and_groff_has_no_complaint():
    page = profconv("help", "--format=man").stdout
    result = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", input=page)
    assert result.stderr == ""
    for command in COMMANDS:
        for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", profconv(command, "-h").stdout, re.M):
            assert option in result.stdout


@pytest.mark.parametrize(
    "words, expected",
    [
        (["me"], ["merge"]),
        (["merge", "--profiled"], ["--profiled-binary"]),
        (["convert", "--format", "sa"], ["sample", "sample-text"]),
        (["convert", "--failure-mode", "="], ["any", "all", "warn"]),
        (["convert", "--failure-mode", "=", "w"], ["warn"]),
        (["symbolize", "--output-s"], ["--output-style"]),
        (["convert", "-o", "fi"], []),
    ],
)
def test_bash_completes(words, expected):
    script = """source <("$0" help --format=bash)
        COMP_WORDS=(profconv "$@") COMP_CWORD=$#; _profconv; echo "${COMPREPLY[@]}" """
    assert run("bash", "-uc", script, PROFCONV, *words).stdout.split() == expected


ZSH_SESSION = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($PWD $fpath); autoload -U compinit; compinit -uD; profconv() { echo "<$*>" }'
for typed; zpty -w shell "profconv $typed"
zpty -w shell exit
zpty -r shell
"""


def test_zsh_completes():
    Path("_profconv").write_text(profconv("help", "--format=zsh").stdout)
    Path("folder").mkdir()
    Path("fool").touch()
    typed = {
        "mer\t": "merge",
        "merge --failure-m\tw\t": "merge --failure-mode=warn",
        "convert --binary-dir fo\t": "convert --binary-dir folder",
        "symbolize --pretty-p\t foo\t": "symbolize --pretty-print fool",
        "report --profiled-b\tfoo\t": "report --profiled-binary=fool",
    }
    shown = run("zsh", "-fc", ZSH_SESSION, "zsh", *typed, env={"TERM": "vt100"}, timeout=60).stdout
    for completed in typed.values():
        assert re.search(f"<{completed}/?>", shown), shown
