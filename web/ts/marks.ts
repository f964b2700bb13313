// Underlines with their hover cards, and shaded runs of text.

import { type EditorState, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, hoverTooltip } from "@codemirror/view";

/** A line, from 1, and an offset into the whole file in UTF-16 units. */
type Place = [line: number, utf16Offset: number];

export interface Mark {
  from: Place;
  to: Place;
  /** Classes of `write.css`. */
  kind: string;
  group: string;
  title: string;
  reason: string;
  help: string;
}

export interface Shade {
  line: number;
  end_line: number;
  kind: string;
}

export const setMarks = StateEffect.define<Mark[]>();
export const setShades = StateEffect.define<Shade[]>();

/** CodeMirror counts a CRLF as one unit. */
function offsetOf(state: EditorState, line: number, utf16Offset: number): number {
  const offset = utf16Offset - (line - 1) * (state.lineBreak.length - 1);
  return Math.max(0, Math.min(offset, state.doc.length));
}

/** Decorations that follow edits until `replace` brings new ones. */
function decorations<T>(
  replace: ReturnType<typeof StateEffect.define<T[]>>,
  draw: (item: T, state: EditorState) => Range<Decoration>[],
): StateField<DecorationSet> {
  return StateField.define({
    create: () => Decoration.none,
    update(shown, change) {
      const items = change.effects.find((effect) => effect.is(replace))?.value as T[] | undefined;
      if (!items) return shown.map(change.changes);
      return Decoration.set(
        items.flatMap((item) => draw(item, change.state)),
        true,
      );
    },
    provide: (field) => EditorView.decorations.from(field),
  });
}

const underlines = decorations(setMarks, (mark, state) => {
  const [from, to] = [offsetOf(state, ...mark.from), offsetOf(state, ...mark.to)];
  return from < to ? [Decoration.mark({ class: `finding ${mark.kind}`, mark }).range(from, to)] : [];
});

export const shades = decorations(setShades, (shade, state) => {
  const decoration = Decoration.line({ class: `shade ${shade.kind}` });
  const lines: Range<Decoration>[] = [];
  for (let line = shade.line; line <= Math.min(shade.end_line, state.doc.lines); line++) {
    lines.push(decoration.range(state.doc.line(line).from));
  }
  return lines;
});

function element(tag: string, className: string, ...content: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

const reasons = hoverTooltip((view, position) => {
  const cards: HTMLElement[] = [];
  let [start, end] = [position, position];
  view.state.field(underlines).between(position, position, (from, to, { spec }) => {
    const { kind, group, title, reason, help } = spec.mark as Mark;
    const heading = element("strong", "", element("span", `badge ${kind}`, group), " ", title);
    cards.push(element("div", "", heading, element("p", "", reason), element("p", "muted", help)));
    [start, end] = [Math.min(start, from), Math.max(end, to)];
  });
  if (cards.length === 0) return null;
  const dom = element("div", "reasons stack", ...cards);
  dom.role = "tooltip";
  return { pos: start, end, above: true, create: () => ({ dom }) };
});

export const marks = [underlines, reasons];
