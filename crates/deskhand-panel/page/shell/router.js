// Shows the view that the address names. Only that view polls the server, and only while the tab is visible.

import { h, set } from "../ui/dom.js";

/** @import { View } from "../types.js" */

/** @param {{ name: string, title: string, create: () => View }[]} routes The first is the default. */
export function router(routes) {
  const pages = routes.map(({ name, title, create }) => {
    const view = create();
    view.element.prepend(h("h1", { class: "unseen" }, title));
    return { name, title, view, link: h("a", { href: `#${name}` }, title) };
  });
  let shown = new AbortController();

  const show = () => {
    const chosen = pages.find(({ name }) => location.hash === `#${name}`) ?? pages[0];
    shown.abort();
    shown = new AbortController();
    for (const page of pages) {
      page.view.element.hidden = page !== chosen;
      set(page.link, { "aria-current": page === chosen ? "page" : null });
    }
    document.title = `${chosen?.title} – deskhand`;
    if (!document.hidden) chosen?.view.show(shown.signal);
  };
  addEventListener("hashchange", show);
  document.addEventListener("visibilitychange", show);
  show();

  return {
    links: h("nav", { "aria-label": "Views" }, ...pages.map(({ link }) => link)),
    main: h("main", {}, ...pages.map(({ view }) => view.element)),
  };
}
