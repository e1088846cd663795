import type { Commands } from "./commands.js";
import { Mailbox } from "./mailbox.js";
import type { Notice } from "./notices.js";

/** Hands the server's notices to the game, in order, each once the frame that it is about is in view. */
export class Inbox {
  /** Notices since the last welcome that was not resumed. */
  heard = 0;
  /** True up to the first view, before which the game can have no handlers. */
  joining = true;

  readonly #commands: Commands;
  readonly #mailboxes = new Map<string, Mailbox>();
  readonly #early: { notices: Notice[]; after: number }[] = [];

  constructor(commands: Commands) {
    this.#commands = commands;
  }

  mailbox(name: string): Mailbox {
    const mailbox = this.#mailboxes.get(name) ?? new Mailbox();
    this.#mailboxes.set(name, mailbox);
    return mailbox;
  }

  add(notices: Notice[], after = 0): void {
    this.heard += notices.length;
    if (notices.length) this.#early.push({ notices, after });
  }

  /** Delivers what waited for the view to reach a tick, or all if its frames will never come. */
  release(tick = Infinity): void {
    while (this.#early[0] && this.#early[0].after <= tick) {
      for (const notice of this.#early.shift()?.notices ?? []) {
        if ("name" in notice) this.mailbox(notice.name).deliver([notice.value, notice.from], this.joining);
        else this.#commands.settle(notice.command, notice.error);
      }
    }
  }
}
