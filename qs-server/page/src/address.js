// Keeps what the reader has chosen in the page's address, so that a reload or a link restores it.

/** In milliseconds. A browser stops heeding a page that changes its address more often. */
const LEAST_PAUSE = 350;

export class Address {
  /** What the address is to have after its `#`. */
  #wanted = location.hash.slice(1);
  /** The address as the page last read or wrote it. */
  #known = location.hash;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #pause;

  /** @param {(values: URLSearchParams) => void} restore Called now, and when the reader changes it. */
  constructor(restore) {
    const read = () => {
      this.#known = location.hash;
      this.#wanted = location.hash.slice(1);
      restore(new URLSearchParams(this.#wanted));
    };
    addEventListener("hashchange", read);
    read();
  }

  /** @param {Record<string, string | number | undefined>} values Empty ones are left out. */
  keep(values) {
    const pairs = Object.entries(values).map(([name, value]) => [name, String(value ?? "")]);
    const wanted = String(new URLSearchParams(pairs.filter(([, value]) => value !== "")));
    if (wanted === this.#wanted) return;
    this.#wanted = wanted;
    if (this.#pause === undefined) this.#write();
  }

  #write() {
    // The reader has changed it, and the event that says so is on its way.
    if (location.hash !== this.#known) return;
    const written = this.#wanted;
    history.replaceState(null, "", `#${written}`);
    this.#known = location.hash;
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      if (this.#wanted !== written) this.#write();
    }, LEAST_PAUSE);
  }
}
