# Released declarations whose text has changed, each with the reason why no program breaks.
# A key is `Declaration`, `Declaration.member` or, for built-in kinds, `k8s/Declaration`. `*` stands for any text.
# The compiler still checks that today's declaration can stand in for the released one.
GenerateOptions.sources: Also takes pinned URLs.
GenerateOptions.emit: Also takes "cjs".
