// Loads pictures from the server, and downloads files.

import { askRaw, problemOf } from "../api.js";
import { h } from "./dom.js";

/**
 * A stored picture. An image's own request would carry no token, so it is fetched.
 * @param {string} name
 * @param {unknown} args
 * @param {string} alt
 */
export function storedPicture(name, args, alt) {
  const image = h("img", { class: "stored", alt });
  const show = async (/** @type {Response} */ response) => {
    image.addEventListener("load", () => URL.revokeObjectURL(image.src));
    image.src = URL.createObjectURL(await response.blob());
  };
  askRaw(name, args)
    .then(show)
    .catch((error) => image.replaceWith(h("p", { class: "quiet" }, problemOf(error).errorMessage)));
  return image;
}

/**
 * @param {string} name
 * @param {BlobPart} content
 */
export function download(name, content) {
  // As plain bytes, so that no browser shows it with the panel's origin.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
