"""The languages that have no grammar. They are listed here so that detection needs no Pygments.

An entry is a name, then `:lexer` where Pygments' lexer has another name or is that of a similar
language, then extensions, file names and `!interpreters`. Prose and data are left out on purpose.
"""

from collections.abc import Iterator
from typing import NamedTuple


class LexedLanguage(NamedTuple):
    name: str
    lexer: str
    # Whether copies may rename variables and change literals. In a configuration they may not.
    is_code: bool
    patterns: list[str]


# The built-in format whose lexer gives a language its hashes and tokens. For others it is `text`.
HASHED_AS = {
    **{name: name for name in ("css", "sql", "yaml")},
    "json5": "json",
    "jupyter": "json",
    "xslt": "xml",
}

_CODE = """
abap .abap; actionscript .as; ada .ada .adb .ads; agda .agda; alloy .als
apex:java .cls .trigger .apex; apl .apl .aplf .aplo .apln .aplc .dyalog; arturo .art
applescript .applescript !osascript; arduino .ino .pde; aspectj .aj; asymptote .asy
autohotkey .ahk .ahkl; autoit .au3; awk .awk !awk !gawk !mawk; basic:qbasic .bas; batch .bat .cmd
berry .be; blitzmax .bmx; boo .boo; boogie .bpl; bqn .bqn; brainfuck .bf .b; cairo:rust .cairo
carbon .carbon; ceylon .ceylon; cfscript:cfs .cfc; chaiscript .chai; chapel .chpl; clean .icl .dcl
clojure .clj .cljc .cljs .cljx !bb; cobol .cob .cpy; cobolfree .cbl; codeql .ql .qll
coffeescript .coffee; commonlisp:common-lisp .lisp .lsp .cl .asd !sbcl; coq .coq; cryptol .cry
crystal .cr !crystal; cuda .cu .cuh; cython .pyx .pxd .pxi; d .d .di; dart .dart !dart
dylan .dylan .dyl .intr; ecl .ecl; eiffel .e; elisp:emacs-lisp .el; elixir .ex .exs !elixir
elm .elm; erlang .erl .hrl .escript !escript; factor .factor; fantom:fan .fan; fennel .fnl .fnlm
fish .fish !fish; forth .forth .fth .4th .frt; fortran .f90 .f95 .f03 .f08; foxpro .prg
fortranfixed .f .for .f77; fsharp .fs .fsi .fsx; fstar .fst .fsti; futhark .fut; gap .gap .gi
gdscript .gd; gleam .gleam; glsl .glsl .vert .frag .geom .comp .tesc .tese; gnuplot .plt .gnuplot
golo .golo; gosu .gsx; groovy .groovy .gradle .gvy jenkinsfile !groovy; hack:php .hack; hare .ha
haskell .hs .hsc !runghc !runhaskell; haxe .hx; hlsl .hlsl .hlsli .fx .shader .cginc; hy:hylang .hy
idris .idr; igor .ipf; inform7 .ni .i7x; io .io; isabelle .thy; j .ijs; janet .janet
jsonnet .jsonnet .libsonnet; julia .jl !julia; koka .kk; lasso .lasso; lean:lean4 .lean
literateagda:literate-agda .lagda; literatehaskell:literate-haskell .lhs; livescript .ls
logtalk .lgt; lsl .lsl; lua .lua .wlua .rockspec !lua !luajit; luau .luau; macaulay2 .m2
maple .mpl; mathematica .wl .wls; matlab !octave; maxima .mac; metal:cpp .metal; modelica .mo
mojo .mojo; moonscript .moon; move:rust .move; mql .mq4 .mq5 .mqh; nemerle .n; nesc .nc
nim .nim .nims .nimble; nix .nix; nsis .nsi .nsh; nushell:fish .nu !nu; objectivec:objective-c .m
objectivecpp:objective-c++ .mm; ocaml .ml .mli .mll .mly !ocaml; odin:go .odin; openscad .scad
openqasm:c .qasm; oz:prolog .oz; pascal .pas .dpr .lpr .p; pawn .pwn; pig .pig; pike .pike .pmod
perl .pl .pm .t .perl .psgi !perl; pony .pony; powerquery:fsharp .pq; praat .praat
powershell .ps1 .psm1 .psd1 !pwsh; prolog .pro .prolog !swipl; promela .pml; purescript .purs
q .q; qml .qml .qbs; qsharp:csharp .qs; r:splus .r .rprofile !Rscript; racket .rkt .rktl !racket
raku .raku .rakumod .rakutest .p6 .pm6 !raku; reason:reasonml .re .rei; rebol .reb .r3
red .red .reds; rego .rego; rescript:reasonml .res .resi; rexx .rexx .rex; sas .sas; savi .savi
scheme .scm .ss .sld !guile; scilab .sci .sce; shen .shen; smalltalk .st; sml .sml; solidity .sol
sourcepawn:sp .sp; squirrel:javascript .nut; stan .stan; stata .do .ado; supercollider .scd
starlark:python .bzl .star .bazel build buck workspace tiltfile; swig .swg; tact .tact
systemverilog .sv .svh; tcl .tcl .tk .exp !tclsh !wish !expect; tcsh .tcsh .csh !tcsh !csh
typst .typ; unicon .icn; unrealscript:java .uc; vala .vala .vapi; vbscript .vbs; verilog .v .vh
vhdl .vhd .vhdl; vim .vim .vimrc .gvimrc vimrc; visualbasic:vb.net .vb .vba .frm; vyper .vy
wgsl .wgsl; wren .wren; x10 .x10; xquery .xq .xql .xqm .xqy .xquery; xtend .xtend; yacas:c .ys
zeek .zeek .bro; zephir .zep; zig .zig; zsh .zsh .zshrc .zshenv .zprofile zshrc !zsh
"""

# Configurations, schemas, queries, templates and styles. Assembly is here too: with its registers
# and numbers blinded, any routine looks like any other.
_VERBATIM = """
abnf .abnf; antlr .g4; apacheconf .htaccess apache2.conf httpd.conf; asn1 .asn1; bnf .bnf
aspx:aspx-cs .aspx .ascx .asax .ashx .asmx; assembly:nasm .asm .nasm .z80; bicep:javascript .bicep
bitbake .bb .bbclass .bbappend; blueprint .blp; caddyfile caddyfile; capnp .capnp; cddl .cddl
cfml:cfm .cfm .cfml; cmake .cmake cmakelists.txt; cql:sql .cql; cue:go .cue; cypher .cypher .cyp
dax .dax; devicetree .dts .dtsi; dhall:haskell .dhall; dot:graphviz .dot .gv; ebnf .ebnf
dockerfile:docker .dockerfile .containerfile dockerfile containerfile; ejs:html .ejs; gas .s
eex:html .eex .heex .leex; erb:rhtml .erb .rhtml; freemarker:html .ftl .ftlh; gherkin .feature
gotemplate:html .tmpl .gohtml .gotmpl; graphql .graphql .graphqls .gql; haml .haml; idl:omg-idl .idl
handlebars:html+handlebars .hbs .handlebars .mustache; hcl:terraform .tf .tfvars .hcl .nomad
jcl .jcl; jinja:html+django .j2 .jinja .jinja2 .njk; jsp .jsp; kconfig kconfig; kql .kql .kusto
less .less; lilypond .ly; linkerscript:c .ld .lds; liquid .liquid; llvm .ll; mako .mako .mao
make .mk .mak .am makefile gnumakefile justfile !make; meson meson.build meson.options; mips .mips
mscgen .msc .mscgen; nginx nginx.conf; peg .peg .pegjs; plantuml:text .puml .plantuml
plsql:sql .pls .plb; prisma:javascript .prisma; promql .promql; protobuf .proto; prql .prql
pug .pug .jade; puppet .pp; razor:html .cshtml .razor; robotframework .robot; rpmspec:spec .spec
sass .sass; scss .scss .pcss .postcss; sed .sed !sed; sieve .sieve .siv; slim .slim; smali .smali
smarty:html+smarty .tpl; smithy .smithy; soy:html .soy; sparql .rq .sparql; stylus:less .styl
tablegen .td; templatetoolkit:html .tt .tt2; thrift .thrift; toml .toml pipfile; vcl .vcl
ttcn:java .ttcn .ttcn3 .ttcnpp; twig:html+twig .twig; velocity .vm .vtl; webassembly:wast .wat .wast
webidl .webidl; yang .yang; yara .yar .yara
ini .ini .cfg; properties .properties; tex .tex .ltx .sty; turtle .ttl
css; json5 .json5; sql; xslt .xsl .xslt; yaml:yaml+jinja
"""

# These have their code cut out of them. The lexer is for what is left, which `text` leaves out.
_HOSTS = """
astro:html .astro; html .html .htm; svelte:html .svelte; vue:html .vue; jupyter:text .ipynb
markdown:text .md .markdown .mkd .mdx .rmd .qmd
"""


def lexed_languages() -> Iterator[LexedLanguage]:
    for table in (_CODE, _VERBATIM, _HOSTS):
        for entry in table.strip().replace("\n", ";").split(";"):
            head, *patterns = entry.split()
            name, _, lexer = head.partition(":")
            yield LexedLanguage(name, lexer or name, table is not _VERBATIM, patterns)
