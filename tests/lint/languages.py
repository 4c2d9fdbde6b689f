"""For each linter: a small project, the changes of the contract, and its own cold command line.

In each project `lib` defines `total`, `app` uses it, and `old` has a finding from the start.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.lint.support import TOOLS, WEB, node_modules, web_modules
from tests.support import BIN, require

GCC = r"^(?:vet: )?(?:{ws}/|\./)?(?P<path>[\w/.]+):(?P<line>\d+):(?P<column>\d+)"
PYTHON = {
    "files": {
        "lib.py": "def total() -> int:\n    return 1\n",
        "app.py": "from lib import total\n\nprint(total())\n",
        "old.py": "print(before)\n",
    },
    "rename": {"lib.py": "def amount() -> int:\n    return 1\n"},
    "new": {"new.py": "print('😀😀', nope)\n"},
}
TYPESCRIPT = {
    "files": {
        "tsconfig.json": '{"compilerOptions": {"strict": true, "types": [], "lib": ["es5"]}}',
        "lib.ts": "export function total() { const spare = 1; return 1 }\n",
        "app.ts": 'import { total } from "./lib"\ntotal()\n',
        "old.ts": "export const a = before\n",
    },
    "rename": {"lib.ts": "export function amount() { return 1 }\n"},
    "new": {"new.ts": 'export const b = ["😀😀", nope]\n'},
    "config": {"tsconfig.json": '{"compilerOptions": {"noUnusedLocals": true, "lib": ["es5"]}}'},
    "pattern": r"^(?P<path>[\w/.]+)\((?P<line>\d+),(?P<column>\d+)\)",
}
GO = {
    "files": {
        "go.mod": "module example.invalid/m\n\ngo 1.22\n",
        "lib/lib.go": "package lib\n\nfunc Total() int { return 1 }\n",
        "lib/loop.go": "package lib\n\nfunc Loop() {\n\tfor range 3 {\n\t}\n}\n",
        "app/app.go": 'package app\n\nimport "example.invalid/m/lib"\n\nvar A = lib.Total()\n',
        "old/old.go": "package old\n\nfunc F(a int) {\n\ta = a\n}\n",
    },
    "rename": {"lib/lib.go": "package lib\n\nfunc Amount() int { return 1 }\n"},
    "new": {"new/new.go": 'package new\n\nvar B = []string{"😀😀", nope}\n'},
    "config": {"go.mod": "module example.invalid/m\n\ngo 1.21\n"},
}
MANIFEST = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n[workspace]\n'


@dataclass
class Language:
    name: str
    files: dict
    new: dict
    """A new file, in which `nope` is at fault, after two emoji."""
    config: dict
    cold: str
    """A shell command."""
    rename: dict | None = None
    """None where it sees one file at a time."""
    pattern: str = GCC
    needs: tuple = ()
    install: Callable = lambda ws: None
    extra: dict = field(default_factory=dict)
    """Goes with the new file."""

    def set_up(self, ws):
        for program in self.needs:
            require(program)
        self.install(ws)


def typescript(package):
    def install(ws):
        node_modules(ws, typescript=package)

    cold = f"{TOOLS}/{package}/bin/tsc --noEmit --pretty false"
    return Language("tsc", **TYPESCRIPT, cold=cold, needs=("node",), install=install)


def eslint_rules(*names):
    return f"export default [{{rules: {json.dumps(dict.fromkeys(names, 'error'))}}}]\n"


def oxlint_rules(*names):
    rules = dict.fromkeys(names, "error")
    return json.dumps({"categories": {"correctness": "off"}, "rules": rules})


def biome_rules(**more):
    rules = {"recommended": False, "correctness": {"noUndeclaredVariables": "error", **more}}
    return json.dumps({"linter": {"rules": rules}})


def components(kind, checker):
    """Only a component uses `total`."""
    options = {"strict": True, "types": [], "skipLibCheck": True, "noEmit": True}
    options |= {"module": "esnext", "moduleResolution": "bundler", "target": "esnext"}
    script = '<script setup lang="ts">' if kind == "vue" else '<script lang="ts">'
    markup = "<template><p /></template>" if kind == "vue" else "<p></p>"

    def component(code):
        return f"{script}\n{code}\n</script>\n{markup}\n"

    def config(**more):
        return json.dumps({"compilerOptions": options | more, "include": ["*.ts", f"*.{kind}"]})

    files = {name: TYPESCRIPT["files"][name] for name in ("lib.ts", "old.ts")}
    files["package.json"] = json.dumps({"devDependencies": {kind: "*", checker: "*"}})
    files |= {"tsconfig.json": config(), f"app.{kind}": component(TYPESCRIPT["files"]["app.ts"])}
    return {
        "files": files,
        "rename": TYPESCRIPT["rename"],
        "new": {f"new.{kind}": component('Array.of("😀😀", nope)')},
        "config": {"tsconfig.json": config(noUnusedLocals=True)},
    }


def changed(parts, **files):
    return parts | {
        "files": parts["files"] | {name.replace("_", "."): text for name, text in files.items()}
    }


LANGUAGES = {
    "ruff": Language(
        "ruff",
        **changed(PYTHON, ruff_toml="lint.select = ['F']\n") | {"rename": None},
        config={"ruff.toml": "lint.select = ['F', 'T20']\n"},
        cold=f"{BIN}/ruff check --no-cache --output-format concise",
    ),
    "ty": Language(
        "ty",
        **changed(PYTHON, ty_toml="rules.division-by-zero = 'ignore'\n", zero_py="print(1 / 0)\n"),
        config={"ty.toml": "rules.division-by-zero = 'error'\n"},
        cold=f"{BIN}/ty check --output-format concise",
    ),
    "mypy": Language(
        "mypy",
        **changed(
            PYTHON,
            mypy_ini="[mypy]\n",
            bare_py="def f(a): ...\n",
            _shadowd_toml=f"python = '{sys.prefix}'",
        ),
        config={"mypy.ini": "[mypy]\ndisallow_untyped_defs = True\n"},
        cold=f"{BIN}/mypy --show-column-numbers --cache-dir /dev/null .",
        pattern=GCC + ": error",
    ),
    "pyright": Language(
        "pyright",
        **changed(PYTHON, pyrightconfig_json="{}", bare_py="import os\n"),
        config={"pyrightconfig.json": '{"reportUnusedImport": "error"}'},
        cold=f"node {TOOLS}/pyright/index.js",
        pattern=GCC.replace("^", "^ *"),
        needs=("node",),
        install=lambda ws: node_modules(ws, pyright="pyright"),
    ),
    "typescript 7": typescript("typescript"),
    "typescript 5": typescript("typescript-5"),
    "eslint": Language(
        "eslint",
        {"eslint.config.mjs": eslint_rules("no-undef"), "lib.js": "var a\n", "old.js": "before\n"},
        {"new.js": '["😀😀", nope]\n'},
        {"eslint.config.mjs": eslint_rules("no-undef", "no-var")},
        f'{TOOLS}/eslint/bin/eslint.js --format json | {sys.executable} -c "import json, sys; '
        "[print(f['filePath'], m['line'], m['column'], sep=':') "
        "for f in json.load(sys.stdin) for m in f['messages']]\"",
        needs=("node",),
        install=lambda ws: node_modules(ws, eslint="eslint"),
    ),
    "oxlint": Language(
        "oxlint",
        {".oxlintrc.json": oxlint_rules("no-undef"), "lib.js": "var a\n", "old.js": "before\n"},
        {"new.js": '["😀😀", nope]\n'},
        {".oxlintrc.json": oxlint_rules("no-undef", "no-var")},
        f"{TOOLS}/oxlint/bin/oxlint --format unix",
        needs=("node",),
        install=lambda ws: node_modules(ws, oxlint="oxlint"),
    ),
    "biome": Language(
        "biome",
        {"biome.json": biome_rules(), "lib.js": "var a\n", "old.js": "before\n"},
        {"new.js": '["😀😀", nope]\n'},
        {"biome.json": biome_rules(noUnusedVariables="error")},
        f"{TOOLS}/@biomejs/biome/bin/biome lint --colors=off",
        pattern=GCC + " (lint|deserialize)",
        needs=("node",),
        install=lambda ws: node_modules(ws, **{"@biomejs/biome": "@biomejs/biome"}),
    ),
    "vue-tsc": Language(
        "vue-tsc",
        **components("vue", "vue-tsc"),
        cold=f"node {TOOLS}/{WEB}/vue-tsc/bin/vue-tsc.js --noEmit --pretty false",
        pattern=TYPESCRIPT["pattern"],
        needs=("node",),
        install=lambda ws: web_modules(ws, "vue", "vue-tsc", "typescript"),
    ),
    "svelte-check": Language(
        "svelte-check",
        **components("svelte", "svelte-check"),
        cold=f"node {TOOLS}/{WEB}/svelte-check/bin/svelte-check --output machine",
        pattern=r'^\d+ ERROR "(?P<path>[\w/.]+)" (?P<line>\d+):',
        needs=("node",),
        install=lambda ws: web_modules(ws, "svelte", "svelte-check", "typescript"),
    ),
    "gopls": Language("gopls", **GO, cold="gopls check */*.go", needs=("go", "gopls")),
    "go vet": Language(
        "vet",
        **changed(GO, _shadowd_toml="linters.gopls.enabled = false"),
        cold="go vet ./...",
        needs=("go",),
    ),
    "cargo": Language(
        "cargo",
        {
            "Cargo.toml": MANIFEST,
            "src/lib.rs": "pub mod app;\npub mod old;\npub mod sum;\n",
            "src/sum.rs": "pub fn total() -> u8 { unsafe { std::mem::zeroed() } }\n",
            "src/app.rs": "pub fn a() -> u8 { crate::sum::total() }\n",
            "src/old.rs": "pub fn f() { let before = 1; }\n",
        },
        {"src/new.rs": 'pub const B: [&str; 2] = ["😀😀", nope];\n'},
        {"Cargo.toml": MANIFEST + '[lints.rust]\nunsafe_code = "warn"\n'},
        "cargo check --message-format short",
        {"src/sum.rs": "pub fn amount() -> u8 { 1 }\n"},
        needs=("cargo",),
        extra={"src/lib.rs": "pub mod app;\npub mod old;\npub mod sum;\npub mod new;\n"},
    ),
    "shellcheck": Language(
        "shellcheck",
        {
            "lib.sh": "#!/bin/sh\ncd a\n",
            "old.sh": "#!/bin/sh\nbefore=1\n",
            ".shellcheckrc": "disable=SC2164",
        },
        {"new.sh": "#!/bin/sh\necho '😀😀'; nope=1\n"},
        {".shellcheckrc": ""},
        "LANG=C.UTF-8 shellcheck --format gcc *.sh",
        needs=("shellcheck",),
    ),
    "yamllint": Language(
        "yamllint",
        {
            "lib.yml": "a: yes\n",
            "old.yml": "a: 1\na: 2\n",
            ".yamllint": "rules: {key-duplicates: enable}",
        },
        {"new.yml": "{😀😀: 1, nope: 2, nope: 3}\n"},
        {".yamllint": "rules: {key-duplicates: enable, truthy: enable}"},
        "yamllint --format parsable *.yml",
        needs=("yamllint",),
    ),
    "clangd": Language(
        "clangd",
        {
            ".shadowd.toml": '[linters.clangd]\nfiles = ["*.c", "*.h"]\nserver = ["clangd"]\n'
            'config_files = ["compile_flags.txt"]\n',
            "compile_flags.txt": "-xc\n",
            "lib.h": "extern int total;\n",
            "app.c": '#include "lib.h"\nint a(void) { return total; }\n',
            "bare.c": "void f(void) { int spare; }\n",
            "old.c": "int o = before;\n",
        },
        {"new.c": 'char *b[] = {"😀😀", nope};\n'},
        {"compile_flags.txt": "-xc\n-Werror=unused-variable\n"},
        "for f in *.c; do clangd --check=$f 2>&1 "
        r'| sed -n "s/^E.* Line \([0-9]*\):.*/$f:\1:1/p"; done',
        rename={"lib.h": "extern int amount;\n"},
        needs=("clangd",),
    ),
}
