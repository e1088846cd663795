import type { Delve } from "../delve";
import { attempt, find, setText } from "./dom";

/** Opens each page that the server sends, for reading and for writing in. */
export function showBooks(client: Delve): void {
  const panel = find<HTMLDialogElement>("#book");
  const [title, text] = [find<HTMLInputElement>("#book input"), find<HTMLTextAreaElement>("#book textarea")];
  client.onMessage("page", (page) => {
    title.value = page.title;
    text.value = page.text;
    setText("#book cite", page.author && `by ${page.author}`);
    find("#write").onclick = () => {
      const writing = client.command("write", { book: page.book, title: title.value, text: text.value });
      attempt(writing.then(() => panel.close()));
    };
    panel.show();
  });
  // In another world the book has another id.
  client.onEnter(({ cause }) => cause === "newWorld" && panel.close());
}
