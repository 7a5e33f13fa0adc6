// Runs inside KWin 5.27 or 6, and answers deskhand's requests about windows.

/** @type {any} KWin's globals. */
const kwin = this;
/** D-Bus gives up on a call after 25 seconds. */
const RENEW_MS = 15000;
const isPlasma6 = !kwin.workspace.clientList;

/** @returns {any[]} Topmost first. */
function windows() {
  const all = Array.from(isPlasma6 ? kwin.workspace.windowList() : kwin.workspace.clientList());
  return all.filter((it) => !it.deleted && !it.outline).sort((one, other) => other.stackingOrder - one.stackingOrder);
}

/** @param {any} own @returns {number} */
function handleOf(own) {
  return Number.parseInt(String(own.internalId).replace(/[^0-9a-f]/g, "").slice(0, 12), 16);
}

/** @param {any} area @returns {{x: number, y: number, width: number, height: number}} */
function rounded(area) {
  return { x: Math.round(area.x), y: Math.round(area.y), width: Math.round(area.width), height: Math.round(area.height) };
}

/** @param {any} own @returns {string} */
function kindOf(own) {
  if (own.tooltip || own.dndIcon) return "tooltip";
  if (own.desktopWindow || own.dock || own.notification || own.criticalNotification || own.onScreenDisplay) return "shell";
  if (own.popupWindow || own.splash) return "popup";
  return own.dialog || own.transientFor ? "dialog" : "normal";
}

/** @param {any} own @returns {boolean} */
function isAway(own) {
  const { currentDesktop, currentActivity } = kwin.workspace;
  const isHere = isPlasma6 ? Array.from(own.desktops).includes(currentDesktop) : own.desktop === currentDesktop;
  const activities = Array.from(own.activities || []);
  const isActive = activities.length === 0 || activities.includes(currentActivity);
  return Boolean(own.minimized || own.hidden || !(own.onAllDesktops || isHere) || !isActive);
}

/** @param {any} own @returns {object} */
function viewOf(own) {
  const bounds = rounded(own.frameGeometry);
  const buffer = rounded(own.bufferGeometry);
  // The frame has KWin's title bar, and the buffer has the program's shadow.
  const [x, y] = [Math.max(bounds.x, buffer.x), Math.max(bounds.y, buffer.y)];
  const width = Math.min(bounds.x + bounds.width, buffer.x + buffer.width) - x;
  const height = Math.min(bounds.y + bounds.height, buffer.y + buffer.height) - y;
  const room = rounded(kwin.workspace.clientArea(kwin.KWin.MaximizeArea, own));
  const handle = handleOf(own);
  const window = {
    id: handle,
    title: own.caption,
    pid: Math.max(own.pid, 0),
    appName: String(own.resourceClass),
    kind: kindOf(own),
    owner: own.transientFor ? handleOf(own.transientFor) : null,
    bounds,
    client: { x, y, width, height },
    minimized: kindOf(own) !== "popup" && isAway(own),
    maximized: own.fullScreen || JSON.stringify(room) === JSON.stringify(bounds),
    modal: own.modal,
  };
  return { handle, window, buffer, isFocused: own.active, xWindow: own.windowId || null };
}

/** @returns {object} */
function scene() {
  const { workspace, KWin } = kwin;
  const screens = isPlasma6 ? Array.from(workspace.screens) : Array.from(new Array(workspace.numScreens).keys());
  const monitors = screens.map((screen, index) => ({
    bounds: rounded(workspace.clientArea(KWin.ScreenArea, screen, workspace.currentDesktop)),
    work_area: rounded(workspace.clientArea(KWin.MaximizeArea, screen, workspace.currentDesktop)),
    primary: index === 0,
  }));
  const pointer = { x: Math.floor(workspace.cursorPos.x), y: Math.floor(workspace.cursorPos.y) };
  return { views: windows().map(viewOf), monitors, pointer };
}

/** @param {any} own @param {any} command */
function perform(own, command) {
  if (command.name === "close") {
    own.closeWindow();
  } else if (command.name === "minimize") {
    own.minimized = true;
  } else if (command.name === "activate" || own.minimized) {
    own.minimized = false;
    kwin.workspace[isPlasma6 ? "activeWindow" : "activeClient"] = own;
  } else if (command.name === "place") {
    own.frameGeometry = rounded(command);
  } else {
    own.fullScreen = false;
    own.setMaximize(command.name === "maximize", command.name === "maximize");
  }
}

/** @param {any} request @returns {object} */
function answer(request) {
  try {
    if (request.method === "scene") return { number: request.number, result: scene() };
    const own = windows().find((it) => handleOf(it) === request.handle);
    if (own) perform(own, request.command);
    return { number: request.number };
  } catch (error) {
    return { number: request.number, error: String(error) };
  }
}

/** @param {() => void} changed */
function watch(changed) {
  const { workspace } = kwin;
  /** @param {any} own */
  const follow = (own) => {
    for (const signal of [own.frameGeometryChanged, own.captionChanged, own.minimizedChanged]) signal.connect(changed);
  };
  const prefix = isPlasma6 ? "window" : "client";
  windows().forEach(follow);
  workspace[`${prefix}Added`].connect(follow);
  for (const name of ["Added", "Removed", "Activated"]) workspace[prefix + name].connect(changed);
  workspace.currentDesktopChanged.connect(changed);
}

/** @param {string} peer deskhand's name on the bus. @param {string} name This script's. */
// biome-ignore lint/correctness/noUnusedVariables: deskhand appends the call.
function serve(peer, name) {
  const [renewal, notice] = [new kwin.QTimer(), new kwin.QTimer()];
  /** @param {object} result */
  const next = (result) => {
    /** @param {string} request */
    const handle = (request) => next(answer(JSON.parse(request)));
    kwin.callDBus(peer, "/", "org.deskhand.Script", "Next", JSON.stringify(result), handle);
    renewal.start();
  };
  /** @param {boolean} isThere */
  const renew = (isThere) =>
    isThere ? next({}) : kwin.callDBus("org.kde.KWin", "/Scripting", "org.kde.kwin.Scripting", "unloadScript", name);
  renewal.interval = RENEW_MS;
  renewal.timeout.connect(() => kwin.callDBus("org.freedesktop.DBus", "/", "org.freedesktop.DBus", "NameHasOwner", peer, renew));
  // A window that is being dragged changes with every frame.
  notice.interval = 5;
  notice.singleShot = true;
  notice.timeout.connect(() => kwin.callDBus(peer, "/", "org.deskhand.Script", "Changed"));
  watch(() => notice.active || notice.start());
  next({});
}
