// Shares the keyboard between the page's shortcuts and the control that has the focus.

const MENU_KEYS = [" ", "Enter", "ArrowUp", "ArrowDown"];

/** A control keeps only the keys that it cannot do without. @param {KeyboardEvent} event */
function isTaken({ target, key }) {
  if (target instanceof HTMLSelectElement) return MENU_KEYS.includes(key);
  if (target instanceof HTMLInputElement && target.type === "search") return true;
  const isBox = target instanceof HTMLInputElement && target.type === "checkbox";
  return key === " " && (isBox || target instanceof HTMLButtonElement);
}

/** @param {Record<string, ((event: KeyboardEvent) => void) | undefined>} actions By key. */
export function onShortcuts(actions) {
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    const isOthers = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    if (!action || isOthers || isTaken(event)) return;
    event.preventDefault();
    action(event);
  });
}

/**
 * Takes some keys while an element has the focus.
 * @param {HTMLElement} element
 * @param {Record<string, (() => void) | undefined>} actions By key.
 */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.isComposing) return;
    event.preventDefault();
    action();
  });
}
