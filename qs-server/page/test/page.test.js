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

/** Makes a page, and gives its path. @param {string} name @param {string[]} args */
function view(name, ...args) {
  const path = join(folder, `${name}.html`);
  execFileSync(process.env.QS_CLI ?? built, ["view", "-o", path, ...args], {
    cwd: folder,
    stdio: "pipe",
  });
  return path;
}

/** @param {string} path */
async function open(path) {
  const [page, url] = [await browser.newPage(), pathToFileURL(path).href];
  page.on("pageerror", (error) => mishaps.push(String(error)));
  page.on("console", (message) => message.type() === "error" && mishaps.push(message.text()));
  page.on("dialog", (dialog) => (mishaps.push(dialog.message()), dialog.dismiss()));
  page.on("request", (request) => request.url() === url || mishaps.push(request.url()));
  await page.goto(url);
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
  // In the list, Home and End would choose an entity.
  await press(page, "Tab");
  for (const key of [".", ".", ",", "End"]) {
    await press(page, key);
    story.push(await text(page, "#verdict"));
  }
  assert.deepEqual(story, [
    "hidden: customizeentityforclient returned false",
    "hidden: outside the PVS",
    "held: in the PVS",
    "hidden: outside the PVS",
    "It does not exist at this time.",
  ]);

  await page.getByRole("slider").focus();
  await press(page, "Home", "Shift+ArrowRight", "ArrowLeft");
  assert.equal(await text(page, "#clock"), "0.913 s");
  await press(page, "Space", "Space");
  assert.ok(parseFloat(await text(page, "#clock")) > 0.913);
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
  const read = (/** @type {string} */ path) => readFileSync(new URL(path, import.meta.url));
  const files = {
    "progs.dat": read("../../tests/programs/flawed.dat"),
    [`maps/${map}.bsp`]: read("../../demo/maps/vault.bsp"),
    [`maps/${map}.ent`]: `{ classname worldspawn message "${hostile}" }
      { classname exit netname "${hostile}" model "${hostile}" }`,
  };
  mkdirSync(join(folder, "id1/maps"), { recursive: true });
  for (const [name, bytes] of Object.entries(files))
    writeFileSync(join(folder, "id1", name), bytes);
  writeFileSync(join(folder, "name.txt"), '0 1 cmd name "<b>bold</b>"');
  const page = await open(view("hostile", "+map", map, "--script", "name.txt", "--seconds", "1"));

  await page.getByRole("option", { name: "exit" }).click();
  assert.equal(await text(page, "h1"), `${map} ${hostile}`);
  assert.ok((await text(page, "#facts")).includes(`name${hostile}model${hostile}`));
  assert.ok((await text(page, "#chart")).includes(map));
  assert.equal(await text(page, "#player"), "1: <b>bold</b>");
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
