// Elements are only ever made here, from text nodes, so nothing that a shader says can become markup.

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Shows a line at the top of the page, or with no arguments takes it away. */
export function notify(...content: (Node | string)[]): void {
  byId("notice").replaceChildren(...content);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
