export const CODE_RULES = {
  "discarded-builder": {
    consequence:
      "Builders are immutable, so the call changes nothing. The apply leaves those fields out, and deletes them if it had set them.",
    cure: "Use the result, as in web = web.withLabels(labels). If the call is made for its other effects, put void before it.",
  },
} as const;

export interface CodeFinding {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly rule: keyof typeof CODE_RULES;
  readonly message: string;
}
