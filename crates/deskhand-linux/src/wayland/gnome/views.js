// GNOME Shell's windows, for deskhand.

/**
 * The Shell's libraries and modules.
 * @typedef {Record<"Clutter" | "GLib" | "Gio" | "Meta" | "Shell" | "Main" | "Keyboards", any>} Modules
 */

/** @type {any} */
const shell = Reflect.get(globalThis, "global");

// biome-ignore lint/correctness/noUnusedVariables: the folder's scripts are joined into one.
class Views {
  /** @param {Modules} modules */
  constructor(modules) {
    this.modules = modules;
  }

  /** Whether the Shell itself has the keyboard and the pointer, as in the overview or a password dialog. */
  get isShellInFront() {
    return this.modules.Main.modalCount > 0 || this.modules.Main.overview.visible;
  }

  /** @returns {any[]} Topmost first. */
  all() {
    const actors = shell.get_window_actors().filter((/** @type {any} */ actor) => !actor.is_destroyed());
    const windows = actors.map((/** @type {any} */ actor) => actor.meta_window);
    return windows.filter((/** @type {any} */ own) => own?.get_frame_rect().width > 0 && !own.is_override_redirect()).reverse();
  }

  /** @returns {object} */
  scene() {
    const workspace = shell.workspace_manager.get_active_workspace();
    const monitors = this.modules.Main.layoutManager.monitors.map((/** @type {any} */ monitor) => ({
      bounds: Views.plain(monitor),
      work_area: Views.plain(workspace.get_work_area_for_monitor(monitor.index)),
      primary: monitor.index === shell.display.get_primary_monitor(),
    }));
    const [x, y] = shell.get_pointer();
    return { views: this.all().map((own) => this.describe(own, workspace)), monitors, pointer: { x, y } };
  }

  /** @param {any} own @param {any} workspace @returns {object} */
  describe(own, workspace) {
    const bounds = Views.plain(own.get_frame_rect());
    const isOfX11 = own.get_client_type() === this.modules.Meta.WindowClientType.X11;
    const window = {
      id: own.get_id(),
      title: own.get_title() ?? "",
      pid: Math.max(own.get_pid(), 0),
      appName: own.get_wm_class() ?? "",
      kind: this.kindOf(own),
      owner: own.get_transient_for()?.get_id(),
      bounds,
      client: bounds,
      minimized: !own.showing_on_its_workspace() || !own.located_on_workspace(workspace),
      maximized: own.fullscreen || (own.maximized_horizontally && own.maximized_vertically),
      modal: own.get_window_type() === this.modules.Meta.WindowType.MODAL_DIALOG,
    };
    return {
      handle: own.get_id(),
      window,
      buffer: Views.plain(own.get_buffer_rect()),
      isFocused: own === shell.display.focus_window && !this.isShellInFront,
      xWindow: isOfX11 ? Number.parseInt(own.get_description(), 16) : null,
    };
  }

  /** @param {any} own @returns {string} */
  kindOf(own) {
    const types = this.modules.Meta.WindowType;
    const type = own.get_window_type();
    if ([types.TOOLTIP, types.DND].includes(type)) return "tooltip";
    if ([types.DESKTOP, types.DOCK].includes(type)) return "shell";
    const popups = [types.DROPDOWN_MENU, types.POPUP_MENU, types.COMBO, types.OVERRIDE_OTHER, types.SPLASHSCREEN];
    if (popups.includes(type)) return this.takesPointer(own) ? "popup" : "tooltip";
    return own.get_transient_for() || [types.DIALOG, types.MODAL_DIALOG].includes(type) ? "dialog" : "normal";
  }

  /** Wayland has no tool tips as such. GTK's let the pointer through to their window. @param {any} own */
  takesPointer(own) {
    const { x, y, width, height } = own.get_frame_rect();
    const hit = this.pick({ x: x + width / 2, y: y + height / 2 });
    return hit === null || hit !== own.get_transient_for()?.get_id();
  }

  /**
   * The window that a click would reach. One that is being animated is not yet where it says.
   * @param {{x: number, y: number}} point @returns {number | null}
   */
  pick({ x, y }) {
    if (this.isShellInFront) return null;
    let actor = shell.stage.get_actor_at_pos(this.modules.Clutter.PickMode.REACTIVE, x + 0.5, y + 0.5);
    while (actor && !actor.meta_window) actor = actor.get_parent();
    const isStill = actor?.scale_x === 1 && actor.scale_y === 1 && !actor.translation_x && !actor.translation_y;
    return isStill ? actor.meta_window.get_id() : null;
  }

  /** @param {number} handle @param {any} command */
  perform(handle, command) {
    const own = this.all().find((it) => it.get_id() === handle);
    if (!own) return;
    const time = shell.display.get_current_time_roundtrip();
    // GNOME 49 dropped this argument.
    const both = own.maximize.length ? [this.modules.Meta.MaximizeFlags.BOTH] : [];
    if (command.name === "close") own.delete(time);
    else if (command.name === "minimize") own.minimize();
    else if (command.name === "activate" || own.minimized) this.modules.Main.activateWindow(own, time);
    else if (command.name === "place") own.move_resize_frame(true, command.x, command.y, command.width, command.height);
    else if (command.name === "maximize") own.maximize(...both);
    else if (own.fullscreen) own.unmake_fullscreen();
    else own.unmaximize(...both);
  }

  /** Calls `changed` for each change, until `owner` is disconnected. @param {() => void} changed @param {object} owner */
  watch(changed, owner) {
    /** @param {any} own */
    const follow = (own) => {
      const signals = ["position-changed", "size-changed", "notify::title", "notify::minimized", "unmanaged"];
      own.connectObject(...signals.flatMap((name) => [name, changed]), owner);
      own.connectObject("unmanaged", () => own.disconnectObject(owner), owner);
    };
    shell.display.list_all_windows().forEach(follow);
    const created = (/** @type {any} */ _, /** @type {any} */ own) => follow(own);
    shell.display.connectObject("window-created", created, "restacked", changed, "notify::focus-window", changed, owner);
  }

  /** @param {object} owner */
  unwatch(owner) {
    for (const source of [shell.display, ...shell.display.list_all_windows()]) source.disconnectObject(owner);
  }

  /** @param {any} area @returns {object} */
  static plain({ x, y, width, height }) {
    return { x, y, width, height };
  }
}
