"""kiln_library: a cc_library of compiled MLIR modules. It runs the kiln that is on PATH."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def _kiln_compile(ctx):
    arguments = ctx.actions.args()
    arguments.add("compile", ctx.file.src)
    arguments.add("-o", ctx.outputs.object)
    arguments.add_joined("--cpu", ctx.attr.cpus, join_with = ",")
    arguments.add_all(ctx.attr.options)
    ctx.actions.run(
        executable = "kiln",
        arguments = [arguments],
        inputs = [ctx.file.src],
        outputs = [ctx.outputs.object, ctx.outputs.header],
        mnemonic = "KilnCompile",
        progress_message = "Compiling MLIR module %{input}",
        use_default_shell_env = True,
        # A sandbox would hide the private server and its cache.
        execution_requirements = {"no-sandbox": ""},
    )

kiln_compile = rule(
    implementation = _kiln_compile,
    attrs = {
        "src": attr.label(mandatory = True, allow_single_file = True),
        "cpus": attr.string_list(mandatory = True, allow_empty = False),
        "options": attr.string_list(),
        "object": attr.output(mandatory = True),
        "header": attr.output(mandatory = True),
    },
)

def kiln_library(name, srcs, cpus, options = [], **kwargs):
    """What depends on this library can include STEM.h for each STEM.mlir.

    Args:
      name: The library's name.
      srcs: The names of MLIR files in this package.
      cpus: The oldest CPU that the program must run on, and any others to choose from at run time.
      options: More flags for `kiln compile`.
      **kwargs: Attributes of the cc_library.
    """
    stems = [src.rpartition(".")[0] for src in srcs]
    for src, stem in zip(srcs, stems):
        kiln_compile(
            name = name + "_" + stem,
            src = src,
            cpus = cpus,
            options = options,
            object = stem + ".o",
            header = stem + ".h",
        )
    cc_library(
        name = name,
        srcs = [stem + ".o" for stem in stems],
        hdrs = [stem + ".h" for stem in stems],
        strip_include_prefix = "/" + native.package_name(),
        linkopts = ["-lm"],
        **kwargs
    )
