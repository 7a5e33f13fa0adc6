// The desktop that the inspector shows and flows run on: the panel's own, or one of `deskhand desktop start`.

import { changeDetector, fill, h } from "../ui/dom.js";
import { onStatus } from "./status.js";

const CHOICE = "deskhand-desktop";
const changes = new EventTarget();

/** A named desktop stays chosen after it has ended, so that nothing meant for it reaches the person's own screen. */
export const chosenDesktop = () => sessionStorage.getItem(CHOICE) || null;

/** @param {() => void} listener */
export const onDesktopChange = (listener) => changes.addEventListener("change", listener);

/** A list that is shown only if there is a choice. All such lists show the same one. */
export function desktopPicker() {
  const select = h("select", { class: "desktop", "aria-label": "Desktop", hidden: true });
  const hasChanged = changeDetector();
  /** @type {{ ownDesktop: string | null, desktops: string[] }} */
  let known = { ownDesktop: null, desktops: [] };

  function draw() {
    const [{ ownDesktop, desktops }, chosen] = [known, chosenDesktop()];
    const others = desktops.filter((name) => name !== ownDesktop);
    const ended = chosen !== null && !others.includes(chosen) && chosen;
    if (hasChanged([ownDesktop, others, ended])) {
      fill(
        select,
        h("option", { value: "" }, ownDesktop ? `Desktop ${ownDesktop}` : "This desktop"),
        ...others.map((name) => h("option", { value: name }, `Desktop ${name}`)),
        ended && h("option", { value: ended }, `Desktop ${ended} (ended)`),
      );
    }
    select.value = chosen ?? "";
    select.hidden = select.length === 1 && !ownDesktop;
  }

  select.addEventListener("change", () => {
    sessionStorage.setItem(CHOICE, select.value);
    changes.dispatchEvent(new Event("change"));
  });
  onDesktopChange(draw);
  onStatus((status) => {
    known = status;
    draw();
  });
  return select;
}
