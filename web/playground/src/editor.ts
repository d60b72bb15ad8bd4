// The two CodeMirror views: the source, with its problems underlined, and the output.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { Diagnostic } from "hachure";
import { make } from "./dom.js";

/** One grammar colours all the languages, which are much alike. */
const KEYWORDS = `if else for while do switch case default break continue continuing loop return discard struct const in out
  inout uniform varying attribute buffer shared layout precision highp mediump lowp flat readonly writeonly fn let var
  override static cbuffer register using namespace constant device thread fragment vertex kernel`;
const TYPES =
  /^(void|shader|colorFilter|blender|array|[iuf](16|32)|(bool|u?int|half|float|double|[biud]?vec|d?mat)[1-4]?(x[2-4])?[fiuh]?|[iu]?(sampler|image|Texture|texture_)\w*)$/;

const shaderLanguage = StreamLanguage.define(
  clike({
    name: "shader",
    keywords: Object.fromEntries(KEYWORDS.split(/\s+/).map((word) => [word, true])),
    types: ((word: string) => TYPES.test(word) && word !== "image") as unknown as Record<string, boolean>,
    atoms: { true: true, false: true },
    hooks: {
      "#": (stream: { skipToEnd(): void }) => (stream.skipToEnd(), "meta"),
      "@": (stream: { eatWhile(pattern: RegExp): void }) => (stream.eatWhile(/\w/), "meta"),
    },
  }),
);

function shared(label: string): Extension {
  const attributes = EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" });
  return [lineNumbers(), shaderLanguage, syntaxHighlighting(classHighlighter), keymap.of(searchKeymap), attributes];
}

export function setText(view: EditorView, text: string): void {
  if (text !== view.state.doc.toString()) view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
}

export function makeViewer(parent: HTMLElement): EditorView {
  return new EditorView({ parent, extensions: [shared("Output code"), EditorState.readOnly.of(true)] });
}

export class Editor {
  readonly #view: EditorView;
  readonly #extensions: Extension;

  /** Tab is left to the browser, so that the keyboard can leave the editor. */
  constructor(
    parent: HTMLElement,
    private readonly problems: HTMLElement,
    onEdit: (code: string) => void,
  ) {
    const keys = [...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...lintKeymap];
    this.#extensions = [
      shared("Source code"),
      [history(), indentOnInput(), indentUnit.of("    "), bracketMatching(), closeBrackets(), highlightActiveLine()],
      EditorView.lineWrapping,
      placeholder("Paste a shader here."),
      keymap.of(keys.filter(({ key }) => key !== "Mod-Enter")),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) onEdit(update.state.doc.toString());
      }),
    ];
    this.#view = new EditorView({ parent });
  }

  /** Starts afresh with some text. That counts as no edit, and cannot be undone into text that was not allowed to run. */
  open(code: string): void {
    this.#view.setState(EditorState.create({ doc: code, extensions: this.#extensions }));
  }

  /** Underlines the diagnostics, and lists them as buttons that lead to their places. */
  show(diagnostics: Diagnostic[]): void {
    const marks = diagnostics.map((each) => ({
      range: rangeOf(this.#view.state.doc, each),
      line: each.position?.line,
      severity: each.severity,
      message: each.help ? `${each.message}: ${each.help}` : each.message,
    }));
    const placed = marks.flatMap(({ range, severity, message }) => (range ? [{ ...range, severity, message }] : []));
    this.#view.dispatch(setDiagnostics(this.#view.state, placed));
    const items = marks.map(({ range, line, severity, message }) => {
      const onclick = () => {
        if (range) this.#view.dispatch({ selection: { anchor: range.from, head: range.to }, scrollIntoView: true });
        this.#view.focus();
      };
      const title = make("b", {}, range ? `Line ${line}: ${severity}` : severity);
      return make("li", { className: severity }, make("button", { onclick }, title, " ", message));
    });
    this.problems.replaceChildren(...items);
  }
}

/** hachure counts columns in code points and ranges in UTF-8, while the editor counts in UTF-16. */
function rangeOf(doc: Text, { position, excerpt, source }: Diagnostic): { from: number; to: number } | undefined {
  if (position?.file !== source || position.line < 1) return undefined;
  const line = doc.line(Math.min(position.line, doc.lines));
  const from = line.from + Array.from(line.text).slice(0, Math.max(position.column - 1, 0)).join("").length;
  const bytes = excerpt && new TextEncoder().encode(excerpt.text).subarray(excerpt.range.start, excerpt.range.end);
  return { from, to: Math.min(from + (new TextDecoder().decode(bytes).length || 1), line.to) };
}
