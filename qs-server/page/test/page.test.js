// Opens pages in headless Chromium. It needs a built `qs-cli`, and Debian's `nexuiz-data`.
//
// QS_CLI and CHROMIUM name the two programs, if they are not the debug build and the one on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Page } from "playwright-core" */

const built = fileURLToPath(new URL("../../../target/debug/qs-cli", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "qs-page-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
/** Errors, dialogs and requests, none of which a page may make. @type {string[]} */
const mishaps = [];

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(mishaps.splice(0), []);
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** @param {string[]} args */
function qs(...args) {
  return execFileSync(process.env.QS_CLI ?? built, args, { cwd: folder, stdio: "pipe" }).toString();
}

/** Makes a page, and gives its path. @param {string} name @param {string[]} args */
function view(name, ...args) {
  const path = join(folder, `${name}.html`);
  qs("view", "-o", path, ...args);
  return path;
}

/** A file of the repository. @param {string} path */
function read(path) {
  return readFileSync(new URL(`../../../${path}`, import.meta.url));
}

/** Makes a base folder, and gives its name. @param {string} base @param {Record<string, string | Buffer>} files */
function install(base, files) {
  mkdirSync(join(folder, base, "id1/maps"), { recursive: true });
  for (const [name, bytes] of Object.entries(files))
    writeFileSync(join(folder, base, "id1", name), bytes);
  return base;
}

/** @param {string} path @param {string} [hash] */
async function open(path, hash = "") {
  const [page, url] = [await browser.newPage(), pathToFileURL(path).href];
  page.on("pageerror", (error) => mishaps.push(String(error)));
  page.on("console", (message) => message.type() === "error" && mishaps.push(message.text()));
  page.on("dialog", (dialog) => (mishaps.push(dialog.message()), dialog.dismiss()));
  page.on("request", (request) => request.url() === url || mishaps.push(request.url()));
  await page.goto(url + hash);
  await page.locator("#clock:not(:empty)").waitFor();
  return page;
}

/** @param {Page} page */
function drawn(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}

/** @param {Page} page @param {string} selector */
async function text(page, selector) {
  await drawn(page);
  return (await page.locator(selector).textContent()) ?? "";
}

/** Changes the address as a reader would, and waits until the page has heard. @param {Page} page @param {string} hash */
function follow(page, hash) {
  return page.evaluate(
    (hash) =>
      new Promise((heard) => {
        addEventListener("hashchange", () => heard(null), { once: true });
        location.hash = hash;
      }),
    hash,
  );
}

/** @param {Page} page @param {string[]} keys */
async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await drawn(page);
  }
}

/**
 * Counts a canvas's pixels by their hue, and finds the middle of those that are pink.
 * @param {Page} page
 * @param {string} selector
 */
async function pixels(page, selector) {
  await drawn(page);
  return page.locator(selector).evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
    const { width, height } = canvas;
    const data = canvas.getContext("2d")?.getImageData(0, 0, width, height).data ?? [];
    const found = { all: 0, amber: 0, blue: 0, pink: 0, x: 0, y: 0 };
    for (let at = 0; at < width * height; at++) {
      const [red, green, blue, alpha] = [0, 1, 2, 3].map((channel) => data[at * 4 + channel]);
      if (alpha < 255) continue;
      found.all++;
      if (red > 2 * blue) found.amber++;
      if (blue > 2 * red) found.blue++;
      if (red < 250 || green > 130) continue;
      found.pink++;
      found.x += at % width;
      found.y += Math.floor(at / width);
    }
    return { ...found, x: found.x / found.pink, y: found.y / found.pink };
  });
}

const demo = view("demo");

test("the slider moves through the levels, and the PVS follows the chosen player", async () => {
  const page = await open(demo);
  await page.getByRole("slider").fill("4000");
  assert.equal(await text(page, "h1"), "atrium The Atrium");
  assert.equal(await text(page, "#counts"), "sees 6 and holds 6 of 25");
  const first = await pixels(page, "#floors");
  assert.ok(first.amber > 0 && first.blue > 0);

  await page.getByLabel("Player").first().selectOption("2");
  const second = await pixels(page, "#floors");
  assert.equal(second.all, first.all);
  assert.notEqual(second.amber, first.amber);

  await page.getByRole("slider").fill("12000");
  assert.equal(await text(page, "h1"), "vault The Vault");
  assert.match(await text(page, "#update-rate"), /^[1-9]\d* B\/s/);
  assert.ok((await page.locator("#chart .updates").boundingBox())?.height);
});

test("an entity's story can be followed by keyboard alone", async () => {
  const page = await open(demo);
  await press(page, "/", ..."ghost", "Tab", "Tab", "ArrowDown");
  assert.equal(await text(page, "#chosen"), "Entity 33: ghost");
  assert.equal(await page.getByRole("listbox").getAttribute("aria-activedescendant"), "entity-33");
  const story = [await text(page, "#verdict")];
  for (const key of [".", ".", ","]) {
    await press(page, key);
    story.push(await text(page, "#verdict"));
  }
  assert.deepEqual(story, [
    "hidden: customizeentityforclient returned false",
    "hidden: outside the PVS",
    "held: in the PVS",
    "hidden: outside the PVS",
  ]);

  await page.getByRole("slider").focus();
  await press(page, "Home", "Shift+ArrowRight", "ArrowLeft");
  assert.equal(await text(page, "#clock"), "0.923 s");
  await press(page, "Space", "Space");
  assert.ok(parseFloat(await text(page, "#clock")) > 0.923);
  assert.equal(await text(page, "#play"), "Play");
});

test("a click on the map gives an entity's reason, wherever the camera is", async () => {
  const page = await open(demo);
  await page.getByRole("slider").fill("4000");
  await drawn(page);
  await page.getByRole("option", { name: "ghost" }).click();
  const fitted = await pixels(page, "#entities");
  await press(page, "-", "d");
  const { x, y } = await pixels(page, "#entities");
  assert.ok(x < fitted.x);

  await press(page, "Escape");
  assert.equal(await text(page, "#chosen"), "No entity is chosen");
  await page.locator("#entities").click({ position: { x, y } });
  assert.equal(await text(page, "#chosen"), "Entity 33: ghost");
  assert.equal(await text(page, "#verdict"), "hidden: outside the PVS");
});

test("a game's names stay text", async () => {
  const hostile = "</script><!--<img src=x onerror=alert(1)>&amp;']]>";
  const map = "<i onclick=alert(2)>";
  const base = install("hostile", {
    "progs.dat": read("qs-server/tests/programs/flawed.dat"),
    [`maps/${map}.bsp`]: read("qs-server/demo/maps/vault.bsp"),
    [`maps/${map}.ent`]: `{ classname worldspawn message "${hostile}" }
      { classname exit netname "${hostile}" model "${hostile}" }`,
  });
  writeFileSync(join(folder, "name.txt"), '0 1 cmd name "<b>bold</b>"');
  const game = ["-basedir", base, "+map", map, "--script", "name.txt", "--seconds", "1"];
  const page = await open(view("hostile", ...game));

  await page.getByRole("option", { name: "exit" }).click();
  assert.equal(await text(page, "h1"), `${map} ${hostile}`);
  assert.ok((await text(page, "#facts")).includes(`name${hostile}model${hostile}`));
  assert.ok((await text(page, "#chart")).includes(map));
  assert.equal(await text(page, "#player"), "1: <b>bold</b>");
  const find = `${hostile}?`;
  await follow(page, `${new URLSearchParams({ find, [find]: "" })}x`);
  await page.locator("#no-match:not(:empty)").waitFor();
  assert.ok((await text(page, "#no-match")).includes(hostile));
  assert.ok((await text(page, "#notice")).includes(hostile));
  assert.equal(await page.locator("img, i, b").count(), 0);
  assert.equal(await page.locator("script").count(), 2);
});

test("a Quake 3 map has floors and a PVS, and a long list has few elements", async () => {
  const game = ["-basedir", "/usr/share/games/nexuiz", "+map", "stormkeep", "--seconds", "0.5"];
  const page = await open(view("nexuiz", ...game));
  await press(page, "End");
  const roofed = await pixels(page, "#floors");
  assert.ok(roofed.amber > 1000 && roofed.all > roofed.amber);
  await page.getByLabel("Hide floors above").check();
  assert.ok((await pixels(page, "#floors")).all < roofed.all);

  await page.getByLabel("Which entities").selectOption("all");
  await page.getByRole("listbox").focus();
  await drawn(page);
  await press(page, "End");
  const last = page.locator(".row[aria-selected=true]");
  assert.ok(Number(await last.getAttribute("aria-posinset")) > 100);
  assert.ok((await page.locator(".row").count()) < 30);
});

/** Three lamps, 33 to 35, and three players, who all start in one place. */
const lamps = (() => {
  const base = install("lamps", {
    "progs.dat": read("qs-server/tests/programs/sight.dat"),
    "maps/rooms.bsp": read("conformance/maps/rooms.bsp"),
  });
  const script = [
    "0.5 server sv 35 cell 3; sv 33 origin 0; sv 33 tag_entity 35",
    "1 server sv 34 classname <b>flare</b>",
    "40.02 server sv 34 length 200; sv 34 SendFlags 1",
  ];
  writeFileSync(join(folder, "lamps.txt"), script.join("\n"));
  return view(
    "lamps",
    "-basedir",
    base,
    "+map",
    "rooms",
    "--players",
    "3",
    "--script",
    "lamps.txt",
  );
})();

test("a spike in the chart leads to its class and entity, at one rate in any window", async () => {
  for (const width of [1400, 420]) {
    const page = await open(lamps);
    await page.setViewportSize({ width, height: 800 });
    await drawn(page);
    const chart = page.locator("#chart");
    const x = ((await chart.boundingBox())?.width ?? 0) * (40.06 / 60);
    await chart.click({ position: { x, y: 50 } });
    assert.equal(await text(page, "#span"), "200 bytes from 40.000 to 40.100 s");
    assert.equal(await text(page, "#update-rate"), "2000 B/s of updates");
    assert.equal(await text(page, "#senders"), "200<b>flare</b>#34 200 B");
    await page.getByRole("button", { name: "Entity 34, 200 bytes" }).click();
    assert.equal(await text(page, "#chosen"), "Entity 34: <b>flare</b>");
    assert.ok((await page.locator("#chart .own").boundingBox())?.height);
  }
});

test("the peaks come highest first, and their classes add up", async () => {
  const page = await open(demo, "#t=5");
  const totals = [];
  for (let peak = 0; peak < 4; peak++) {
    await press(page, "p");
    const parts = (await page.locator("#senders .bytes").allTextContents()).map(Number);
    totals.push(parts.reduce((sum, it) => sum + it));
    assert.ok((await text(page, "#span")).startsWith(`${totals[peak].toLocaleString("en")} bytes`));
  }
  assert.deepEqual(
    totals,
    totals.toSorted((a, b) => b - a),
  );
  assert.ok(totals[0] > totals[3]);
  await press(page, "Home");
  assert.match(await text(page, "#senders"), /\dsvc_\w+messages/);
});

test("a reload and a link keep the time, the player, the entity and the place", async () => {
  const page = await open(demo);
  await page.getByLabel("Player").first().selectOption("2");
  await page.getByRole("slider").fill("12000");
  await drawn(page);
  await page.getByRole("option", { name: "ghost" }).click();
  await press(page, "+", "a", "a", "a", "s");
  await page.getByLabel("Find").fill("gho");
  await page.waitForURL(/find=gho/);
  const look = async (/** @type {Page} */ it) => {
    const { x, y } = await pixels(it, "#entities");
    const texts = [await text(it, "#clock"), await text(it, "#details"), await text(it, "#rows")];
    return [Math.round(x), Math.round(y), ...texts];
  };
  const before = await look(page);
  assert.match(before.join(), /^\d+,\d+,12\.012 s,.*--player 2 --entity 33/s);
  assert.deepEqual(await look(await open(demo, new URL(page.url()).hash)), before);
  await page.reload();
  await page.locator("#clock:not(:empty)").waitFor();
  assert.deepEqual(await look(page), before);
});

test("the page does not write over an address that it has yet to hear of", async () => {
  const page = await open(demo);
  // A timer that is set later ends later than the page's pause between writes.
  await page.evaluate(() => new Promise((done) => setTimeout(done, 400)));
  await page.getByLabel("Find").evaluate(
    (/** @type {HTMLInputElement} */ find) =>
      new Promise((heard) => {
        addEventListener("hashchange", () => heard(null), { once: true });
        location.hash = "t=4";
        // This key draws at once, and so has an address to write.
        find.value = "ghost";
        find.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
      }),
  );
  assert.equal(await text(page, "#clock"), "4.004 s");
});

test("what an address has wrong is named, and the rest is used", async () => {
  const page = await open(demo, "#t=4&player=9&entity=5000&x=NaN&zoom=-1");
  assert.equal(await text(page, "#clock"), "4.004 s");
  assert.match(await text(page, "#notice"), /: player, entity, x, zoom\.$/);
  assert.ok((await pixels(page, "#floors")).amber > 0);
});

test("the chosen slot is followed into the next level, and as it is reused", async () => {
  const page = await open(demo, "#t=9&entity=33");
  await page.getByRole("slider").fill("10000");
  assert.equal(await text(page, "#chosen"), "Entity 33: ghost");
  assert.equal(await text(page, "#verdict"), "held: in the PVS");
  await press(page, ",", ",");
  assert.equal(await text(page, "#clock"), "4.511 s");

  const ember = await open(demo, "#t=0&entity=50");
  await ember.getByRole("slider").fill("2800");
  assert.equal(await text(ember, "#verdict"), "Its slot is free at this time.");
  assert.match(await text(ember, "#facts"), /nextember on atrium, from 2\.860 s/);
  await press(ember, ".");
  assert.equal(await text(ember, "#chosen"), "Entity 50: ember");
  assert.match(await text(ember, "#facts"), /slotentity 2 of \d+ in it, from 2\.860 s/);
});

test("an attached entity is drawn at what it hangs on", async () => {
  const [child, parent] = [
    await open(lamps, "#t=1&entity=33"),
    await open(lamps, "#t=1&entity=35"),
  ];
  assert.match(await text(child, "#facts"), /attachedto entity 35place896 128 24/);
  const [a, b] = [await pixels(child, "#entities"), await pixels(parent, "#entities")];
  assert.ok(Math.hypot(a.x - b.x, a.y - b.y) < 1);
});

test("no name covers another, on the map or in the chart", async () => {
  const page = await open(lamps, "#t=2");
  const written = await page.evaluateHandle(() => {
    /** @type {DOMRect[]} */
    const boxes = [];
    const { prototype } = CanvasRenderingContext2D;
    prototype.fillText = function (text, x, y) {
      boxes.push(new DOMRect(x, y, this.measureText(text).width, 12));
    };
    return boxes;
  });
  await page.getByRole("option", { name: "flare" }).click();
  await drawn(page);
  const names = await written.evaluate((boxes) => boxes.slice(-4).map((it) => it.toJSON()));

  writeFileSync(join(folder, "hops.txt"), "0.3 server map vault\n0.6 server map atrium");
  const hops = await open(view("hops", "--script", "hops.txt", "--seconds", "9"));
  const levels = await hops.locator("#chart text").evaluateAll((all) =>
    all.map((it) => {
      const [box, room] = [
        it.getBoundingClientRect(),
        Number(it.parentElement?.getAttribute("width")),
      ];
      return { ...box.toJSON(), right: box.left + Math.min(box.width, room || Infinity) };
    }),
  );
  assert.deepEqual([names.length, levels.length], [4, 3]);
  for (const boxes of [names, levels]) {
    for (const a of boxes) {
      const covers = boxes.filter(
        (b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom,
      );
      assert.deepEqual(covers, [a]);
    }
  }
});

test("the map keeps its place when the layout changes, and over a visit to another level", async () => {
  const page = await open(demo, "#t=4&entity=33");
  await press(page, "+", "w");
  const fromMiddle = async () => {
    const { x, y } = await pixels(page, "#entities");
    const { width = NaN, height = NaN } = (await page.locator("#entities").boundingBox()) ?? {};
    return [x - width / 2, y - height / 2];
  };
  const [x, y] = await fromMiddle();
  for (const size of [
    { width: 1600, height: 1000 },
    { width: 700, height: 1100 },
  ]) {
    await page.setViewportSize(size);
    await press(page, "PageDown", "PageUp");
    const [newX, newY] = await fromMiddle();
    assert.ok(Math.hypot(newX - x, newY - y) < 1.5, `${[x, y]} became ${[newX, newY]}`);
  }
});

test("the page and explain agree on each side of a change", async () => {
  const page = await open(demo);
  const reasons = new Set();
  for (const at of ["2.275", "2.276", "2.287", "4.498", "4.5"]) {
    await follow(page, `t=${at}&entity=33`);
    const [span] = JSON.parse(qs("explain", "--entity", "33", "--at", at, "--json")).entities[0]
      .spans;
    assert.ok((await text(page, "#verdict")).endsWith(`: ${span.reason}`), at);
    assert.equal(await text(page, "#clock"), `${span.from.toFixed(3)} s`);
    assert.ok((await text(page, "#facts")).endsWith(`--at ${span.from.toFixed(3)}`));
    reasons.add(span.reason);
  }
  assert.equal(reasons.size, 3);
});

test("a search with no match says so, and where else there is one", async () => {
  const page = await open(demo);
  await page.getByLabel("Find").fill("dragon");
  assert.equal(await text(page, "#no-match"), "No sendable entity matches “dragon” at this time.");
  await page.getByLabel("Find").fill("demo_stop");
  assert.match(await text(page, "#no-match"), /“All” has \d+ others?\.$/);
  await page.getByLabel("Which entities").selectOption("all");
  assert.equal(await text(page, "#no-match"), "");
});

test("no control traps the keyboard", async () => {
  const page = await open(demo, "#t=4");
  const focus = () => page.evaluate(() => document.activeElement?.id);
  await press(page, "/", ..."ghost", "Enter");
  assert.deepEqual([await focus(), await text(page, "#chosen")], ["list", "Entity 33: ghost"]);
  await press(page, "?", "Escape");
  assert.equal(await text(page, "#chosen"), "Entity 33: ghost");
  await press(page, "/", "Escape", "ArrowRight");
  assert.equal(await text(page, "#clock"), "4.108 s");
  assert.equal(await page.getByLabel("Find").inputValue(), "");

  for (const id of ["player", "which", "speed", "list", "cut-away", "later", "senders", "time"]) {
    const control = page.locator(`#${id}`);
    const value = () => control.evaluate((it) => (it instanceof HTMLSelectElement ? it.value : ""));
    const [clock, chosen] = [await text(page, "#clock"), await value()];
    await control.focus();
    await press(page, "ArrowRight");
    assert.notEqual(await text(page, "#clock"), clock, id);
    assert.equal(await value(), chosen, id);
    await press(page, "Escape");
    assert.equal(await focus(), "", id);
  }

  await page.getByRole("slider").fill("4004");
  await press(page, "ArrowDown", "ArrowDown", "ArrowUp");
  assert.equal(await text(page, "#clock"), "3.991 s");
});
