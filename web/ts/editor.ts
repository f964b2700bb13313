// CodeMirror, set up for Markdown. It shows what it is given: findings and shading come from core.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { defineLanguageFacet, Language, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, type Extension, type StateEffect, Transaction } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter, styleTags, tags } from "@lezer/highlight";
import { parser, Table } from "@lezer/markdown";
import { type Mark, marks, type Shade, setMarks, setShades, shades } from "./marks.ts";

const markdown = new Language(
  defineLanguageFacet(),
  parser.configure([Table, { props: [styleTags({ "InlineCode CodeText": tags.string })] }]),
);

/** Marks a change that came from the project, and so need not be saved to it. */
const loaded = Annotation.define<true>();

/** CodeMirror would turn every line ending into LF. Naming the file's own keeps them all. */
function lineEnding(text: string): string {
  if (!text.includes("\r")) return "\n";
  if (!text.includes("\n")) return "\r";
  return /(?<!\r)\n/.test(text) ? "\n" : "\r\n";
}

export class Editor {
  private readonly view: EditorView;
  private readonly extensions: Extension;
  /** The documents that are not on show, with their undo history. */
  private readonly parked = new Map<string, EditorState>();
  private path = "";
  /** Where marks wait while an edit is being reported. */
  private collected: StateEffect<Mark[]>[] | undefined;

  /** Without `edited` the text is read-only. */
  constructor(parent: HTMLElement, label: string, edited?: (text: string) => void) {
    this.extensions = [
      lineNumbers(),
      highlightSpecialChars(),
      history(),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      markdown,
      syntaxHighlighting(classHighlighter),
      marks,
      shades,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.clipboardInputFilter.of((text, state) => text.replace(/\r\n?|\n/g, state.lineBreak)),
      // A dropped file opens as a document of its own, instead of being pasted into this one.
      EditorView.domEventHandlers({ drop: (event) => (event.dataTransfer?.files.length ?? 0) > 0 }),
      EditorState.readOnly.of(!edited),
      edited ? placeholder("Write or paste an instruction file.") : [],
    ];
    this.view = new EditorView({ parent, dispatchTransactions: (changes) => this.apply(changes, edited) });
  }

  /** Reports an edit before drawing it, so that the text and its new marks are drawn once, together. */
  private apply(changes: readonly Transaction[], edited?: (text: string) => void): void {
    const state = changes.at(-1)?.state;
    if (!state || !changes.some((change) => change.docChanged && !change.annotation(loaded))) {
      this.view.update(changes);
      return;
    }
    const effects: StateEffect<Mark[]>[] = [];
    this.collected = effects;
    try {
      edited?.(state.sliceDoc());
    } finally {
      this.collected = undefined;
      this.view.update([...changes, state.update({ effects })]);
    }
  }

  /** Shows `text` as the document at `path`. */
  open(path: string, text: string): void {
    if (path !== this.path) this.parked.set(this.path, this.view.state);
    const known = path === this.path ? this.view.state : this.parked.get(path);
    const ending = lineEnding(text);
    this.path = path;
    if (known?.lineBreak !== ending) {
      const extensions = [this.extensions, EditorState.lineSeparator.of(ending)];
      this.view.setState(EditorState.create({ doc: text, extensions }));
      return;
    }
    if (known !== this.view.state) this.view.setState(known);
    if (known.sliceDoc() === text) return;
    const insert = known.toText(text);
    this.view.dispatch({
      changes: { from: 0, to: known.doc.length, insert },
      selection: { anchor: Math.min(known.selection.main.head, insert.length) },
      annotations: [loaded.of(true), Transaction.userEvent.of("load")],
    });
  }

  /** `json` is a list of {@link Mark}. */
  mark(json: string): void {
    const effects = setMarks.of(JSON.parse(json) as Mark[]);
    if (this.collected) this.collected.push(effects);
    else this.view.dispatch({ effects });
  }

  /** `json` is a list of {@link Shade}. */
  shade(json: string): void {
    this.view.dispatch({ effects: setShades.of(JSON.parse(json) as Shade[]) });
  }

  /** Scrolls to a line, and if `focus` puts the cursor there. */
  reveal(line: number, focus: boolean): void {
    const { doc } = this.view.state;
    const anchor = doc.line(Math.min(line, doc.lines)).from;
    const effects = EditorView.scrollIntoView(anchor, { y: "start", yMargin: 48 });
    this.view.dispatch({ selection: { anchor }, effects });
    if (focus) this.view.focus();
  }
}
