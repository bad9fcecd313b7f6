"""What hits the cache and what misses, as the command sees it."""

from modules import DOUBLE, LAYER

SHAPING_FLAGS = [
    ["--cpu", "x86-64-v2"],
    ["--features", "+lzcnt"],
    ["--triple", "x86_64-unknown-linux-musl"],
    ["--stack-limit", "1MiB"],
    ["--code-size-limit", "1MiB"],
    ["--zero-fill-elided"],
    ["--no-data-tiling"],
    ["--no-microkernels"],
    ["-O0"],
    ["--fp", "strict"],
    ["--emit", "so"],
    ["--stop-after", "graph"],
    ["--prefix", "other_"],
]


def origin(kiln, *words):
    first_line = kiln("compile", *words, "--time-report").stderr.partition("\n")[0]
    return first_line.removeprefix("cache: ").partition(",")[0]


def test_a_hit_survives_a_move_and_a_restart(lone_kiln):
    kiln = lone_kiln
    for folder in "here", "there":
        kiln.write(f"{folder}/a.mlir", LAYER)
    assert origin(kiln, "here/a.mlir", "-o", "first.o") == "miss"
    assert origin(kiln, "there/a.mlir", "-o", "moved.o") == "hit"
    kiln("shutdown")
    assert origin(kiln, "here/a.mlir", "-o", "restarted.o") == "hit"
    assert origin(kiln, "here/a.mlir", "-o", "uncached.o", "--no-cache") == "not used"
    assert kiln("cache", "clear").stdout.startswith("removed ")
    assert " 0 items" in kiln("cache", "stats").stdout
    assert origin(kiln, "here/a.mlir", "-o", "cold.o") == "miss"
    for name in "moved", "restarted", "uncached", "cold":
        assert kiln.read(f"{name}.o") == kiln.read("first.o")
        assert kiln.read(f"{name}.h") == kiln.read("first.h")


def test_each_option_that_shapes_output_misses(lone_kiln):
    lone_kiln.write("a.mlir", DOUBLE)
    for flags in [[], *SHAPING_FLAGS]:
        cpu = [] if "--cpu" in flags else ["--cpu", "x86-64"]
        origins = [origin(lone_kiln, "a.mlir", "-o", "a.o", *cpu, *flags) for _ in range(2)]
        assert origins == ["miss", "hit"], flags


def test_explain_says_what_changed(kiln):
    kiln.write("changing.mlir", DOUBLE)
    kiln("compile", "changing.mlir", "--cpu", "x86-64")
    text = kiln("explain", "changing.mlir", "--cpu", "haswell").stdout
    assert 'cpus changed from "x86-64" to "haswell"' in text
    kiln.write("changing.mlir", DOUBLE + "\n")
    kiln("compile", "changing.mlir", "--cpu", "haswell")
    text = kiln("explain", "changing.mlir", "--cpu", "haswell").stdout
    assert "when the key was last new, the module's bytes changed" in text
