# Released declarations whose text has changed, each with the reason why no program breaks.
# A key is `Declaration`, `Declaration.member` or, for built-in kinds, `k8s/Declaration`. `*` stands for any text.
# The compiler still checks that today's declaration can stand in for the released one.
GenerateOptions.sources: Also takes pinned URLs.
GenerateOptions.emit: Also takes "cjs".
Builder: Gains a type parameter, with a default, for what merge takes.
ResourceBuilder: Gains the same type parameter.
NestedItem: The same union, spelled so that the compiler names a missing key.
MetadataSetters.withFinalizers: Also takes an array, and passes over false.
MetadataSetters.withOwnerReferences: Also takes an array, and passes over false.
createFakeCluster: Only the name of its parameter differs.
FakeCluster.delete: Also takes a propagation policy.
Identity: The same members, two of them now inherited.
createApplier: Only the name of its parameter differs.
Applier.applyAll: Also passes over undefined and false.
ApplyAllOptions: Takes the new createOnly and recreate as predicates too.
DiffOptions: Also takes createOnly and recreate.
