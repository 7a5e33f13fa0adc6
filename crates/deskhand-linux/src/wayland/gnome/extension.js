// deskhand's extension for GNOME Shell. It answers lines of JSON on a socket that only this user can open.

/** Of the requests and answers. `extension.rs` has the same number. */
const VERSION = 1;
const PART_BYTES = 128 * 1024;

/** One connection from deskhand. */
class Client {
  /** @param {Modules} modules @param {any} connection @param {Seat} seat */
  constructor(modules, connection, seat) {
    this.modules = modules;
    this.connection = connection;
    this.seat = seat;
    this.views = new Views(modules);
    this.lines = new modules.Gio.DataInputStream({ base_stream: connection.input_stream });
    this.cancellable = new modules.Gio.Cancellable();
    /** @type {Map<string, object>} */
    this.held = new Map();
    /** @type {number[]} */
    this.hotkeys = [];
    this.writing = Promise.resolve();
    this.hasNotice = false;
  }

  async serve() {
    try {
      for (let line = await this.read(); line; line = await this.read()) {
        const result = await this.answer(JSON.parse(line)).catch((error) => new Error(error));
        if (result instanceof Uint8Array) {
          this.write({ result: result.length });
          await this.writeBytes(result);
        } else {
          await this.write(result instanceof Error ? { error: result.message } : { result });
        }
      }
    } finally {
      this.close();
    }
  }

  close() {
    if (this.cancellable.is_cancelled()) return;
    this.cancellable.cancel();
    for (const release of [...this.held.values()].reverse()) this.seat.send(release, this.held);
    for (const action of this.hotkeys) shell.display.ungrab_accelerator(action);
    this.views.unwatch(this);
    this.connection.get_socket().close();
  }

  /** @param {any} request @returns {Promise<unknown>} */
  async answer(request) {
    const { GLib, Main } = this.modules;
    switch (request.method) {
      case "greet": {
        const variables = { DISPLAY: GLib.getenv("DISPLAY"), XAUTHORITY: GLib.getenv("XAUTHORITY") };
        return { version: VERSION, isStarting: Boolean(Main.layoutManager._startingUp), variables };
      }
      case "scene":
        return this.views.scene();
      case "pick":
        return this.views.pick(request.point);
      case "command":
        return this.views.perform(request.handle, request.command);
      case "watch":
        return this.views.watch(() => this.notify(), this);
      case "keyboard":
        return this.seat.state();
      case "input":
        return this.seat.sendAll(request.events, this.held);
      case "screenshot":
        return this.screenshot(request.area);
      case "hotkey":
        return this.grab(request.keys);
      default:
        throw new Error(`there is no request ${request.method}`);
    }
  }

  /** @param {any} area @returns {Promise<Uint8Array>} A PNG file. */
  screenshot({ x, y, width, height }) {
    const { Gio, Shell } = this.modules;
    const [camera, stream] = [new Shell.Screenshot(), Gio.MemoryOutputStream.new_resizable()];
    return Client.finished(
      (done) => camera.screenshot_area(x, y, width, height, stream, done),
      (result) => {
        camera.screenshot_area_finish(result);
        stream.close(null);
        return stream.steal_as_bytes().toArray();
      },
    );
  }

  /** @param {string} keys @returns {boolean} */
  grab(keys) {
    const { Main, Meta, Shell } = this.modules;
    const action = shell.display.grab_accelerator(keys, Meta.KeyBindingFlags.IGNORE_AUTOREPEAT);
    if (action === Meta.KeyBindingAction.NONE) return false;
    this.hotkeys.push(action);
    Main.wm.allowKeybinding(Meta.external_binding_name_for_action(action), Shell.ActionMode.ALL);
    const activated = (/** @type {any} */ _, /** @type {number} */ which) => which === action && this.notify();
    shell.display.connectObject("accelerator-activated", activated, this);
    return true;
  }

  /** Sends an empty line of JSON, unless one is still on its way. */
  notify() {
    if (this.hasNotice) return;
    this.hasNotice = true;
    this.writing = this.writing.then(() => {
      this.hasNotice = false;
    });
    this.write({}).catch(() => this.close());
  }

  /** @returns {Promise<string | null>} */
  read() {
    return Client.finished(
      (done) => this.lines.read_line_async(this.modules.GLib.PRIORITY_DEFAULT, this.cancellable, done),
      (result) => this.lines.read_line_finish_utf8(result)[0],
    );
  }

  /** @param {object} value @returns {Promise<void>} */
  write(value) {
    return this.writeBytes(new TextEncoder().encode(`${JSON.stringify(value)}\n`));
  }

  /** It never blocks, or a deskhand that has stopped reading would freeze the desktop. @param {Uint8Array} bytes */
  writeBytes(bytes) {
    const { GLib } = this.modules;
    const stream = this.connection.output_stream;
    this.writing = this.writing.then(async () => {
      for (let sent = 0; sent < bytes.length; ) {
        const part = new GLib.Bytes(bytes.subarray(sent, sent + PART_BYTES));
        sent += await Client.finished(
          (done) => stream.write_bytes_async(part, GLib.PRIORITY_DEFAULT, this.cancellable, done),
          (result) => stream.write_bytes_finish(result),
        );
      }
    });
    return this.writing;
  }

  /**
   * One of GIO's pairs of calls, as a promise.
   * @param {(done: (source: any, result: any) => void) => void} start @param {(result: any) => any} finish
   * @returns {Promise<any>}
   */
  static finished(start, finish) {
    return new Promise((resolve) => start((_, result) => resolve(result))).then(finish);
  }
}

/** @param {Modules} modules The class that GNOME Shell enables and disables. */
// biome-ignore lint/correctness/noUnusedVariables: deskhand appends the call.
function extensionWith(modules) {
  const { GLib, Gio, Meta } = modules;
  const path = `${GLib.get_user_runtime_dir()}/${GLib.getenv("WAYLAND_DISPLAY")}.deskhand`;
  return class {
    /** @type {Set<Client>} */
    clients = new Set();

    enable() {
      if (Meta.is_wayland_compositor?.() === false) return;
      const seat = new Seat(modules);
      this.seat = seat;
      this.service = new Gio.SocketService();
      GLib.unlink(path);
      this.service.add_address(Gio.UnixSocketAddress.new(path), Gio.SocketType.STREAM, Gio.SocketProtocol.DEFAULT, null);
      this.service.connect("incoming", (/** @type {any} */ _, /** @type {any} */ connection) => {
        const client = new Client(modules, connection, seat);
        const forget = () => this.clients.delete(client);
        this.clients.add(client);
        client.serve().then(forget, forget);
        return true;
      });
    }

    disable() {
      this.service?.stop();
      this.service?.close();
      GLib.unlink(path);
      for (const client of this.clients) client.close();
      this.seat?.unplug();
      this.service = this.seat = undefined;
    }
  };
}
