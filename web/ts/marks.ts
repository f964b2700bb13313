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
  title: string;
  reason: string;
}

export interface Shade {
  from: Place;
  /** The start of the first line that is not shaded. */
  to: Place;
  kind: string;
}

export const setMarks = StateEffect.define<Mark[]>();
export const setShades = StateEffect.define<Shade[]>();

/** CodeMirror counts a CRLF as one unit. */
export function offsetOf(state: EditorState, line: number, utf16Offset: number): number {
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
  const [lines, end] = [[] as Range<Decoration>[], offsetOf(state, ...shade.to)];
  for (let at = offsetOf(state, ...shade.from); at < end; at = state.doc.lineAt(at).to + 1) {
    lines.push(decoration.range(state.doc.lineAt(at).from));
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
    const { kind, title, reason } = spec.mark as Mark;
    cards.push(element("div", "", element("span", `badge ${kind}`, title), element("p", "", reason)));
    [start, end] = [Math.min(start, from), Math.max(end, to)];
  });
  if (cards.length === 0) return null;
  const dom = element("div", "reasons stack", ...cards);
  dom.role = "tooltip";
  return { pos: start, end, above: true, create: () => ({ dom }) };
});

export const marks = [underlines, reasons];
