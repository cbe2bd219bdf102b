/** One line of a story. It is worded only if it is told, and by then every Secret of the run is known. */
export interface Entry {
  readonly step: number;
  readonly type: "step" | "fault" | "event";
  readonly text: () => string;
}

/** What has happened in a run. */
export class Journal {
  readonly entries: Entry[] = [];
  /** The step that has come last, or 0. */
  step = 0;

  add(type: Entry["type"], text: string | Entry["text"]): void {
    this.entries.push({ step: this.step, type, text: typeof text === "string" ? () => text : text });
  }
}
