/** Why each rule matters, and what to do about it. `config.schema.json` lists these names too. */
export const RULES = {
  "not-stored": {
    consequence:
      "With no conversion webhook, a server accepts the value and then drops it, or stores it with a type that makes applies fail. Objects from before the stored version changed lose it too.",
    cure: "Give every served version the same fields and types, or add a conversion webhook. If kustomize or Helm adds one, lint what it renders.",
  },
  "erased-by-version": {
    consequence:
      "With no conversion webhook, any write through the other version drops the value, even one that sets only a label. A value of another type makes applies fail.",
    cure: "Add the field to the other version, stop serving that version, or add a conversion webhook. If kustomize or Helm adds one, lint what it renders.",
  },
  "unquoted-word": {
    consequence:
      "kubectl reads y, n, yes, no, on and off as booleans, and 010 as 8. The installed CRD and its builders get that, and not the word.",
    cure: "Put the word in quotes.",
  },
  "unkeyed-list": {
    consequence:
      "The list is owned and replaced whole, so two managers cannot each keep an item: they conflict, or overwrite each other.",
    cure: "Add x-kubernetes-list-type: map and x-kubernetes-list-map-keys, or x-kubernetes-list-type: atomic if one manager should own it all.",
  },
  "default-in-atomic": {
    consequence:
      "An apply that omits the field never equals what is stored. Managers that send the same value conflict, and older servers (1.29) write on every apply, which wakes the controller again.",
    cure: "Remove the default, or make the value around it granular.",
  },
  "status-without-subresource": {
    consequence:
      "Status is written with the spec: whoever may apply the object may overwrite it, and each change to it raises metadata.generation.",
    cure: "Add subresources: { status: {} } to the version.",
  },
  "optional-list-key": {
    consequence: "An item without its key cannot be merged, so a server refuses the CRD.",
    cure: "Make the key required, or give it a default, and do not make it nullable.",
  },
  "set-of-objects": {
    consequence:
      "A server cannot merge such a set: an apply that holds an item fails with a 500, and an object that is created with one gets no managedFields. It refuses the CRD unless the items are atomic.",
    cure: "Use x-kubernetes-list-type: map with keys, or x-kubernetes-list-type: atomic.",
  },
  "not-structural": {
    consequence: "A server refuses the CRD, so it cannot be installed or upgraded.",
    cure: "Give every field a type, keep allOf, anyOf, oneOf and not to restrictions on values, and use only the keywords that a CRD may have.",
  },
} as const;

export type RuleName = keyof typeof RULES;
