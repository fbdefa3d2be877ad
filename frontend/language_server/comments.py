"""How each language writes a one-line comment."""

_LANGUAGES = {
    "// {}": """c cpp csharp go java javascript kotlin php rust scala swift tsx typescript
                cuda d dart fsharp gleam glsl groovy haxe hlsl less objectivec objectivecpp
                pascal scss solidity systemverilog vala verilog wgsl zig""",
    "# {}": """bash python ruby yaml awk cmake coffeescript crystal cython elixir fish gdscript
               julia mojo nim nix perl powershell r raku starlark tcl zsh""",
    "-- {}": "ada elm haskell lua luau purescript sql vhdl",
    "; {}": "clojure commonlisp elisp fennel racket scheme",
    "% {}": "erlang matlab prolog",
    "! {}": "fortran",
    "' {}": "vbscript visualbasic",
    "/* {} */": "css",
    "(* {} *)": "ocaml sml",
    "<!-- {} -->": "html",
}
COMMENT_FORMS = {name: form for form, names in _LANGUAGES.items() for name in names.split()}
